"""What the tests of Gmail, Calendar and booking share."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine

from contextsite.jobs import notify
from contextsite.jobs.models import Notification
from tests.fakes.google import google

__all__ = ["google", "monday", "told"]
PACIFIC = ZoneInfo("America/Los_Angeles")


@pytest.fixture
def monday(google, env):
    """It is 06:00 on Monday 12 July 2027 in Los Angeles, where the owner lives."""
    env(OWNER_TIMEZONE=PACIFIC.key)
    google.zone = PACIFIC
    with time_machine.travel(datetime(2027, 7, 12, 6, tzinfo=PACIFIC).timestamp()) as traveller:
        yield traveller


class _ReachesEveryone:
    name = "test"

    def reaches(self, notification):
        return True

    def deliver(self, notification):
        pass


@pytest.fixture
def told():
    """told("google") lists the notifications of that kind."""
    notifier = notify.notifiers.add(_ReachesEveryone())
    yield lambda kind: list(Notification.objects.filter(kind=kind))
    notify.notifiers.remove(notifier)
