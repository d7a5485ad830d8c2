from django.db import models


class StoredOption(models.Model):
    """A setting entered on the Settings page. Secret ones are encrypted."""

    name = models.CharField(primary_key=True, max_length=100)
    value = models.TextField()

    def __str__(self) -> str:
        return self.name


class RateWindow(models.Model):
    key = models.CharField(primary_key=True, max_length=200)
    count = models.PositiveIntegerField()
    ends_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.key
