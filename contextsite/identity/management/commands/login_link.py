from typing import Any

from contextsite.identity import links
from contextsite.management.base import ReadyCommand


class Command(ReadyCommand):
    help = "Print a new one-time sign-in link for the owner."

    def handle(self, *args: Any, **options: Any) -> str:
        return links.owner_link()
