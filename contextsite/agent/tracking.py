from django.urls import reverse

from contextsite.agent.models import Memory
from contextsite.changes import trackers
from contextsite.changes.rows import RowTracker

trackers.register(
    RowTracker(
        "memory",
        Memory,
        describe=lambda state: (state["text"], state["topic"]),
        url=lambda _: reverse("settings", args=["memory"]),
    )
)
