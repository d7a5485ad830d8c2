from typing import Any

from django.http import HttpRequest

from contextsite.web.slots import NavItem, Panel, navigation, panels
from skills.models import LatestResult


def _briefs(request: HttpRequest) -> dict[str, Any]:
    return {"latest": LatestResult.objects.filter(playbook__in=["daily-rundown", "week-plan"]).order_by("-at").first()}


navigation.add(NavItem("Today", "today", "today"), order=0)
navigation.add(NavItem("Playbooks", "playbooks", "play", group="System"), order=65)
panels["today.side"].add(Panel("skills/today_panel.html", _briefs))
