import tempfile

from contextsite import text
from contextsite.errors import Unavailable
from contextsite.web.bodies import larger_limits
from contextsite.web.slots import NavItem, Panel, SettingsSection, navigation, panels, settings_sections
from sources.knowledge import backends, folder, importing, options, scan
from sources.knowledge.models import pages


def _test() -> str:
    try:
        folder.root().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder.root(), prefix=".").close()
    except OSError as error:
        raise Unavailable(f"The folder cannot be written to ({error.strerror}).") from None
    scan.scan()
    answers = [backends.load(name).check() for name in backends.connected()]
    backends.request_sync()
    return " ".join([f"The folder holds {text.plural(pages().count(), 'page')}.", *answers])


larger_limits["/knowledge/import/"] = importing.MOST_UPLOAD_BYTES
navigation.add(NavItem("Knowledge", "knowledge", "book", group="Records"), order=50)
settings_sections.add(
    SettingsSection(
        "knowledge",
        "Knowledge base",
        "Where your pages are kept. Git and Notion are optional, and sync both ways.",
        [
            options.PATH,
            options.REPO_URL,
            options.BRANCH,
            options.GITHUB_TOKEN,
            options.NOTION_TOKEN,
            options.NOTION_PARENT,
        ],
        test=_test,
    ),
    order=50,
)
panels["settings.knowledge"].add(
    Panel("knowledge/sync_panel.html", lambda request, **given: {"statuses": backends.statuses()})
)
