from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from contextsite import options
from contextsite.errors import Unavailable
from contextsite.identity import adapters
from contextsite.web.slots import Panel, SettingsSection, panels, settings_sections
from sources import registry
from sources.google import connection, views
from sources.google.options import GOOGLE_REFRESH_TOKEN
from sources.google.provider import GoogleProvider
from sources.google.scopes import Ability


def _test() -> str:
    connection.access_token(fresh=True)
    for provider in registry.enabled():
        if isinstance(provider, GoogleProvider) and not (status := provider.status()).ok:
            raise Unavailable(f"{provider.name}: {status.detail}")
    return "Gmail and Calendar both answer."


def _connection(request: HttpRequest, **given: Any) -> dict[str, Any]:
    grant = connection.grant() if connection.is_connected() else None
    return {
        "grant": grant,
        "abilities": [(each.wording, not grant.lacks(each)) for each in Ability] if grant and grant.scopes else [],
        "has_client": connection.has_client(),
        "from_environment": GOOGLE_REFRESH_TOKEN.from_environment,
        "callback": request.build_absolute_uri(reverse("google_callback")),
    }


def _banner(request: HttpRequest, **given: Any) -> dict[str, Any] | None:
    if not connection.is_connected():
        return None
    grant = connection.grant()
    return {"problem": grant.problem} if grant.problem not in ("", grant.dismissed) else None


adapters.connectors["google"] = views.connected
settings_sections.add(
    SettingsSection(
        "google",
        "Google",
        "Search Gmail, write drafts, and keep your calendar. Context never sends mail from your account.",
        [options.GOOGLE_CLIENT_ID, options.GOOGLE_CLIENT_SECRET, GOOGLE_REFRESH_TOKEN],
        test=_test,
        is_set_up=connection.is_connected,
    ),
    order=30,
)
panels["settings.google"].add(Panel("google/connection.html", _connection))
panels["today.top"].add(Panel("google/banner.html", _banner))
