from typing import Any

from django.core.management.base import BaseCommand

from contextsite.process import startup


class Command(BaseCommand):
    help = "Migrate, check the settings and create the owner's account, without starting anything."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> str:
        startup.prepare()
        return "The database is ready."
