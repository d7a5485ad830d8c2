from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from contextsite.agent.mcp import levels
from contextsite.agent.mcp.connect import clients
from contextsite.identity.models import Token
from contextsite.web.slots import Panel, SettingsSection, panels, settings_sections


def _tokens() -> QuerySet[Token]:
    """Every token that the owner's server admits."""
    return Token.objects.filter(revoked_at=None, account__is_owner=True)


def _context(request: HttpRequest) -> dict[str, Any]:
    url = clients.server_url()
    return {
        "tokens": _tokens().select_related("grant"),
        "url": url,
        "is_public": url.startswith("https:"),
        "snippets": [(client, client.snippet("TOKEN")) for client in clients.CLIENTS],
        "levels": levels.LEVELS,
        "trusted": levels.TRUSTED,
    }


settings_sections.add(
    SettingsSection(
        "mcp",
        "AI tools",
        "Let Claude, Codex, Cursor and ChatGPT read and file through your context.",
        is_set_up=lambda: _tokens().exists(),
    ),
    order=45,
)
panels["settings.mcp"].add(Panel("mcp/panel.html", _context))
