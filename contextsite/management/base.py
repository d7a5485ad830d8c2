from typing import Any

from django.core.management.base import BaseCommand

from contextsite import database


class ReadyCommand(BaseCommand):
    """A command that works on a data folder that has never been used."""

    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        database.migrate()
        return super().execute(*args, **options)
