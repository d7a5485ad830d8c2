from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.dispatch import receiver
from django.urls import reverse

from contextsite.changes import trackers
from contextsite.changes.log import records_changed
from contextsite.changes.rows import RowTracker
from contextsite.changes.trackers import State
from contextsite.dates import clock
from contextsite.jobs import live
from inbox.entries import entries
from inbox.models import AckStatus, Block, Kind, Update
from inbox.services import filing
from sources.search import searchables


def _describe(state: State) -> tuple[str, str]:
    if state["snoozed_until"]:
        status = f"snoozed until {clock.describe(datetime.fromisoformat(state['snoozed_until']))}"
    elif state["is_open"]:
        status = "open"
    else:
        status = "acknowledged" if state["ack_status"] == AckStatus.ACKNOWLEDGED else "closed"
    return state["title"], f"#{state['id']}, {status}"


trackers.register(
    RowTracker(
        "update",
        Update,
        describe=_describe,
        url=lambda number: f"{reverse('queue')}?item={number}",
        routine_fields=["ack_status", "acknowledged_at", "is_open", "snoozed_until"],
    )
)
trackers.register(
    RowTracker(
        "block", Block, describe=lambda state: (state["label"], ""), url=lambda _: reverse("settings", args=["guests"])
    )
)
searchables.register(
    searchables.Searchable(
        "update",
        "queue",
        entries,
        lambda: map(str, Update.objects.filter(kind=Kind.UPDATE).values_list("pk", flat=True)),
    )
)


@receiver(records_changed)
def _follow(kind: str, ids: Sequence[str], **_: Any) -> None:
    if kind == "update":
        live.publish("queue")
    elif kind == "reminder":
        filing.follow_reminders(ids)
