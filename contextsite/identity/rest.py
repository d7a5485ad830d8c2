"""Authentication and permissions for REST. `request.auth` is the `Caller`."""

from typing import TYPE_CHECKING, Any

from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import SAFE_METHODS, BasePermission

from contextsite.identity import tokens
from contextsite.identity.access import session_caller
from contextsite.identity.caller import Caller

if TYPE_CHECKING:
    from rest_framework.request import Request
    from rest_framework.views import APIView


def api_caller(request: "Request") -> Caller:
    if not isinstance(request.auth, Caller):
        raise PermissionDenied
    return request.auth


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: "Request") -> tuple[None, Caller] | None:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").strip().partition(" ")
        if scheme.lower() != "bearer":
            return None
        if caller := tokens.resolve(secret.strip(), "rest"):
            return None, caller
        raise AuthenticationFailed("This token is unknown or has been revoked.")

    def authenticate_header(self, request: "Request") -> str:
        return "Bearer"


class BrowserAuthentication(SessionAuthentication):
    def authenticate(self, request: "Request") -> tuple[Any, Caller | None] | None:
        found = super().authenticate(request)
        return (found[0], session_caller(found[0])) if found else None


class IsVerified(BasePermission):
    """The owner or a guest.

    A token that is read-only or untrusted may write only through a view that sets `gated = True`,
    which promises that its writes go through the gate.
    """

    def has_permission(self, request: "Request", view: "APIView") -> bool:
        caller = request.auth
        if not isinstance(caller, Caller):
            return False
        if request.method in SAFE_METHODS or getattr(view, "gated", False):
            return True
        if caller.read_only:
            raise PermissionDenied("This token is read-only.")
        if caller.is_owner and not caller.trusted:
            raise PermissionDenied("This needs a token that the owner trusts.")
        return True


class IsOwner(IsVerified):
    message = "Only the owner can do that."

    def has_permission(self, request: "Request", view: "APIView") -> bool:
        return isinstance(request.auth, Caller) and request.auth.is_owner and super().has_permission(request, view)
