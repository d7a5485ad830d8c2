from typing import Any

from django.http import HttpRequest

from contextsite import options
from contextsite.identity.models import Token
from contextsite.web.slots import Panel, SettingsSection, panels, settings_sections


def _tokens(*, owners: bool) -> Any:
    def context(request: HttpRequest) -> dict[str, Any]:
        return {"tokens": Token.objects.filter(revoked_at=None, account__is_owner=owners).select_related("account")}

    return context


settings_sections.add(
    SettingsSection("guests", "Guests", "Who may write to your context.", [options.GUEST_SIGN_IN, options.GUEST_RATE]),
    order=50,
)
panels["settings.guests"].add(Panel("identity/guests_panel.html", _tokens(owners=False)), order=10)
settings_sections.add(SettingsSection("tokens", "Tokens", "Programs that act as you."), order=60)
panels["settings.tokens"].add(Panel("identity/tokens_panel.html", _tokens(owners=True)))
