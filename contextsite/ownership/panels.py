from typing import Any

from django.http import HttpRequest

from contextsite.identity.access import caller_of
from contextsite.ownership import automatic, options, people, tasks
from contextsite.web.pages import paginate
from contextsite.web.slots import Panel, SettingsSection, panels, settings_sections


def _failure(request: HttpRequest, **_: Any) -> dict[str, Any] | None:
    failure = tasks.last_failure()
    return {"failure": failure} if failure and options.BACKUPS.get() else None


def _your_data(request: HttpRequest) -> dict[str, Any]:
    return {
        "backups": automatic.stored(),
        "folder": automatic.folder(),
        "page": paginate(request, people.guests(caller_of(request))),
    }


settings_sections.add(
    SettingsSection("data", "Your data", "Take it with you, keep it safe, or erase someone.", [options.BACKUPS]),
    order=90,
)
for _slot in ("settings.data", "today.top"):
    panels[_slot].add(Panel("ownership/failure.html", _failure), order=10)
panels["settings.data"].add(Panel("ownership/your_data.html", _your_data))
panels["crm.contact.actions"].add(
    Panel("ownership/erase_button.html", lambda request, contact: {"contact": contact}), order=90
)
