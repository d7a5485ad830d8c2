from contextsite.web.slots import SettingsSection, settings_sections
from sources.web import options, parallel


def _try_a_search() -> str:
    parallel.search("Django web framework", 1)
    return "Web search works."


settings_sections.add(
    SettingsSection(
        "web",
        "Web",
        "Searches go to Parallel, and so does the address of a page that cannot be read directly.",
        [options.API_KEY],
        test=_try_a_search,
    ),
    order=55,
)
