from django.db import models
from django.urls import reverse


class LatestResult(models.Model):
    """What a playbook last said. The next run replaces it."""

    playbook = models.CharField(max_length=64, unique=True)
    title = models.CharField(max_length=300)
    text = models.TextField(help_text="Markdown, with other people's text already escaped.")
    # Whatever it filed has this too.
    run_id = models.UUIDField()
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("playbook", args=[self.playbook])
