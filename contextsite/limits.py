"""Rate limits, counted in the database so that every process shares them."""

import math
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from contextsite.errors import TooFast
from contextsite.models import RateWindow
from contextsite.parsers import Rate


def consume(key: str, rate: Rate) -> None:
    """Count one use, or raise `TooFast`."""
    now = timezone.now()
    if RateWindow.objects.filter(key=key, ends_at__gt=now, count__lt=rate.count).update(count=F("count") + 1):
        return
    with transaction.atomic():
        window, _ = RateWindow.objects.select_for_update().get_or_create(key=key, defaults={"count": 0, "ends_at": now})
        if window.ends_at <= now:
            window.count, window.ends_at = 0, now + timedelta(seconds=rate.seconds)
        if window.count >= rate.count:
            wait = min(math.ceil((window.ends_at - now).total_seconds()), rate.seconds)
            raise TooFast(f"Too many at once. Try again in {wait} s.", retry_after=wait)
        window.count += 1
        window.save()
