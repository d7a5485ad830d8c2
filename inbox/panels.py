from typing import Any

from django.http import HttpRequest

from contextsite.agent.run import Run
from contextsite.web.slots import NavItem, Panel, navigation, panels
from inbox import access
from inbox.models import Block, Update
from sources.crm import timeline


def _blocked(request: HttpRequest) -> dict[str, Any] | None:
    return {"blocks": blocks} if (blocks := list(Block.objects.order_by("-id"))) else None


def _their_updates(run: Run, subject: timeline.Subject, limit: int) -> list[timeline.Entry]:
    """Only verified ones: a name that a visitor typed ties an update to nobody."""
    theirs = access.visible(run.caller).filter(sender__email__in=subject.emails).order_by("-id")[:limit]
    return [
        timeline.Entry("Update", one.title, one.created_at, one.get_absolute_url(), one.body, one.untrusted)
        for one in theirs
    ]


timeline.feeds.add(timeline.Feed("Updates", _their_updates))
navigation.add(NavItem("Queue", "queue", "inbox", count=lambda: Update.objects.waiting().count()), order=5)
panels["settings.guests"].add(Panel("inbox/blocks_panel.html", _blocked), order=20)
