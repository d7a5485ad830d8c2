from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest

from contextsite.errors import ContextError


class ServiceAdmin(admin.ModelAdmin):
    """Rows are read-only here. Its actions call the same services as every other door."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def attempt(self, request: HttpRequest, service: Callable[[], object], success: str) -> None:
        try:
            service()
        except ContextError as error:
            self.message_user(request, error.message, messages.ERROR)
        else:
            self.message_user(request, success)
