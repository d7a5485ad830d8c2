import uuid

from django.db import models
from django.utils import timezone


class Marked(models.Model):
    """A record that can hold text that the owner did not write or vouch for."""

    untrusted = models.BooleanField(default=False, editable=False)

    class Meta:
        abstract = True


class Filing(models.Model):
    """Everything that one request changed. It has one receipt and one undo."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    door = models.CharField(max_length=30)
    # What caused it, when the door does not say enough: a token's name, a playbook, a file.
    cause = models.CharField(max_length=300, blank=True)
    words = models.TextField(blank=True)
    untrusted = models.BooleanField(default=False)
    run_id = models.UUIDField(null=True, db_index=True)
    undone_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"Filing {self.pk}"


class Change(models.Model):
    """One record before and after. `before` is null for a creation, `after` for a deletion."""

    class Action(models.TextChoices):
        CREATED = "created"
        UPDATED = "updated"
        DELETED = "deleted"

    filing = models.ForeignKey(Filing, models.CASCADE, related_name="changes")
    kind = models.CharField(max_length=30)
    object_id = models.CharField(max_length=500)
    action = models.CharField(max_length=10, choices=Action)
    before = models.JSONField(null=True)
    after = models.JSONField(null=True)
    title = models.CharField(max_length=300)
    detail = models.CharField(max_length=300, blank=True)
    # It only lost a link to something deleted: undone with the rest, but left off the receipt.
    incidental = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["kind", "object_id"], name="changes_by_record"),
            models.Index(fields=["filing", "id", "incidental"], name="changes_by_filing"),
        ]

    def __str__(self) -> str:
        return f"{self.action} {self.kind} {self.object_id}"
