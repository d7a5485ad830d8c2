from django.db.models import F

from contextsite.ownership import export
from contextsite.ownership.export import Export
from scheduling.booking.models import MeetingRequest


@export.exporters.add
def _export(done: Export) -> None:
    rows = MeetingRequest.objects.annotate(sender=F("guest__label"))
    done.table("meeting_requests", rows, "sender", "topic", "start", "end", "timezone", "status", "created_at")
