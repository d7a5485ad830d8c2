"""The OpenAPI description of what all routes have in common."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema

_PROBLEM = {"type": "object", "properties": {"detail": {"type": "string"}}}


class Schema(AutoSchema):
    def _get_response_bodies(self, direction: Any = "response") -> dict[str, Any]:
        content = {"application/json": {"schema": _PROBLEM}}
        return {
            **super()._get_response_bodies(direction),
            "4XX": {
                "description": "Refused. `detail` says why, and bad input also names its field.",
                "content": content,
            },
            "503": {"description": "The database or a source is unavailable. Try again.", "content": content},
        }


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "contextsite.identity.rest.BearerAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class BrowserScheme(OpenApiAuthenticationExtension):
    target_class = "contextsite.identity.rest.BrowserAuthentication"
    name = "session"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "apiKey", "in": "cookie", "name": "sessionid"}
