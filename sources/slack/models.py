from django.conf import settings
from django.db import models
from django.utils import timezone

from contextsite.jobs.models import Job


class Event(models.Model):
    """A message or a button press. Once it is handled, only what recognises a repeat is kept."""

    key = models.CharField(max_length=250, unique=True)
    channel = models.CharField(max_length=40)
    thread = models.CharField(max_length=40, blank=True)
    sender = models.CharField(max_length=40)
    payload = models.JSONField(default=dict)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    received_at = models.DateTimeField(default=timezone.now, db_index=True)
    handled_at = models.DateTimeField(null=True)
    # For a bot's message: a keyed hash of what was filed, and whether it took one of the thread's replies.
    digest = models.CharField(max_length=64, blank=True)
    replied = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["channel", "sender"], name="slack_events_by_sender")]

    def __str__(self) -> str:
        return self.key


class Post(models.Model):
    """A message of ours that must appear once. Without `ts`, it was tried and may or may not have arrived."""

    key = models.CharField(max_length=300, unique=True)
    channel = models.CharField(max_length=40)
    ts = models.CharField(max_length=40, blank=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.key


class Member(models.Model):
    """Where someone who has written to the bot can be reached. It proves nothing: each use is checked again."""

    user_id = models.CharField(primary_key=True, max_length=40)
    account = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return self.user_id
