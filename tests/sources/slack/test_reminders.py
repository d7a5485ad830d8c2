from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from contextsite.changes.models import Filing
from contextsite.dates import clock
from contextsite.jobs.models import Notification
from inbox.models import Update
from scheduling import reminders
from sources.crm.models import Reminder
from tests.fakes.slack import DANA, OWNER
from tests.support import run_jobs, use


@pytest.fixture
def item(slack, owner, env):
    """A reminder that has just reached the queue. Its notification has not been tried yet."""
    env(OWNER_TIMEZONE="Asia/Tokyo")
    with time_machine.travel(timezone.now() - timedelta(minutes=11)):
        use(owner, "update_crm", changes=[{"op": "save_reminder", "title": "Call <Ana>", "due": "in 10 minutes"}])
    return reminders.queue_due()[0]


@pytest.fixture
def card(slack, item):
    run_jobs()
    return slack.posted[0]


def test_it_is_in_the_queue_at_once_and_delivered_only_after_slack_accepts_it(slack, item):
    slack.fail_next(500, times=2, path="chat.postMessage")
    for _ in range(2):
        run_jobs(without_waiting=True)
        assert (Update.objects.waiting().count(), Notification.objects.get().delivered_at) == (1, None)
    run_jobs(without_waiting=True)
    assert Notification.objects.get().delivered_by == "slack"
    (said,) = slack.texts(slack.dm_id(OWNER))
    assert "Call &lt;Ana&gt;" in said


def test_done_is_for_the_owner_alone(slack, send, card):
    send(slack.pressing("Done", user=DANA))
    assert Reminder.objects.get().status == "pending"
    send(slack.pressing("Done"))
    assert (Reminder.objects.get().status, Update.objects.waiting().count()) == ("done", 0)
    assert slack.controls(card) == {} and "Call &lt;Ana&gt;" in card["blocks"][0]["text"]["text"]


def test_a_snooze_acts_once_though_doubled_and_retried(slack, send, card):
    slack.fail_next(500, path="chat.update")
    filings = Filing.objects.count()
    send(slack.pressing("Snooze 1 hour"), slack.pressing("Snooze 1 hour"))
    run_jobs(without_waiting=True)
    assert abs(Update.objects.get().snoozed_until - timezone.now() - timedelta(hours=1)) < timedelta(minutes=2)
    assert Filing.objects.count() == filings + 1 and slack.controls(card) == {}


def test_tomorrow_is_the_owners_morning(slack, send, card):
    send(slack.pressing("Tomorrow"))
    until = clock.local(Update.objects.get().snoozed_until)
    assert (until.date(), until.hour) == (clock.local().date() + timedelta(days=1), 9)


def test_the_picker_reschedules_and_can_be_corrected(slack, send, card):
    day = (timezone.now() + timedelta(days=3)).replace(second=0, microsecond=0)
    for moment in (day, day + timedelta(hours=2)):
        send(slack.pressing("picker", selected_date_time=int(moment.timestamp())))
        assert Reminder.objects.get().due_at == moment
    assert slack.controls(card)["picker"]["initial_date_time"] == int(moment.timestamp())


def test_a_button_for_something_gone_says_so(slack, send, card):
    Update.objects.all().delete()
    send(slack.pressing("Done"))
    assert [whisper["user"] for whisper in slack.whispered] == [OWNER]
    assert Reminder.objects.get().status == "pending"
