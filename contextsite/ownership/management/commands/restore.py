from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from contextsite.ownership import contents, restore


class Command(BaseCommand):
    help = "Restore a backup into an empty data folder and database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--other-key", action="store_true", help="Go on without the backup's secret key, losing its saved secrets."
        )

    def handle(self, *args: Any, file: Path, other_key: bool, **options: Any) -> None:
        manifest = restore.restore(file.expanduser(), other_key=other_key)
        made = f"{manifest.started_at:%Y-%m-%d %H:%M} UTC"
        self.stdout.write(f"Restored {manifest.summary} from {made} into {settings.CONTEXT_HOME}.")
        for tree in contents.trees:
            if tree.option:
                self.stdout.write(f"The {tree.name} folder is {tree.source()}.")
