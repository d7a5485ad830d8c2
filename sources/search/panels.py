from contextsite.errors import Unavailable
from contextsite.web.slots import Panel, SettingsSection, panels, settings_sections
from sources.search.meaning import background
from sources.search.options import EMBEDDINGS


def _check() -> str:
    status = background.status()
    if not status.ok:
        raise Unavailable(status.detail)
    return status.detail


panels["sidebar.top"].add(Panel("search/link.html"), order=0)
panels["page.end"].add(Panel("search/palette.html"))
panels["usage.sources"].add(Panel("search/progress.html", lambda request: {"remark": background.remark()}))
settings_sections.add(
    SettingsSection("search", "Search", "The model that finds records by meaning.", [EMBEDDINGS], test=_check), order=60
)
