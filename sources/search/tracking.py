from collections.abc import Iterable
from typing import Any

from django.dispatch import receiver

from contextsite.changes.log import records_changed
from sources.search import index


@receiver(records_changed)
def _follow_changes(kind: str, ids: Iterable[str], **_: Any) -> None:
    index.refresh(kind, ids)
