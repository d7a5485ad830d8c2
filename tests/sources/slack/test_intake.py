from datetime import timedelta

import pytest
import time_machine
from django.db import OperationalError
from django.test import Client
from django.utils import timezone

from contextsite.agent.models import Message
from contextsite.jobs import runner
from contextsite.jobs.models import Job
from contextsite.jobs.queue import JobKind
from inbox.models import Update
from sources.slack import tasks
from sources.slack.models import Event, Post
from tests.fakes.openai import calls, says
from tests.fakes.slack import BOT, DANA, GENERAL, OWNER
from tests.support import run_jobs


def test_an_event_is_stored_with_its_job_and_no_call_to_slack(slack):
    assert slack.deliver(slack.dm("hello")).status_code == 200
    assert Event.objects.get().job == Job.objects.get()
    assert slack.requests == []


@pytest.mark.parametrize("signing", [{"secret": "another"}, {"secret": ""}, {"age": 400}, {"age": -400}])
def test_a_bad_signature_is_refused(slack, signing):
    event = slack.dm("hello")
    assert (slack.deliver(event, **signing).status_code, Event.objects.count()) == (401, 0)
    assert (slack.deliver(event).status_code, Event.objects.count()) == (200, 1)


def test_with_no_secret_nothing_is_accepted(slack, env):
    env(SLACK_SIGNING_SECRET="")
    assert slack.deliver(slack.dm("hello"), secret="").status_code == 401


@pytest.mark.parametrize("body", [b"", b"{", b"\xff", b"payload=[1]", b'{"event": 3, "authorizations": [1]}'])
@pytest.mark.parametrize("path", ["/slack/events", "/slack/interactions"])
def test_rubbish_is_refused(slack, path, body):
    assert Client().generic("POST", path, body).status_code in (400, 401)


def test_slack_can_verify_the_address(slack):
    assert slack.deliver({"type": "url_verification", "challenge": "abc"}).json() == {"challenge": "abc"}


def test_sign_in_credentials_in_the_environment_change_nothing(slack, env, send):
    env(SLACK_CLIENT_ID="1.2", SLACK_CLIENT_SECRET="secret")
    send(slack.dm("The draft is ready", user=DANA))
    assert len(slack.posted) == 1


def test_what_is_not_for_us_is_acknowledged_and_not_kept(slack, send):
    between_people = slack.event(slack.plant("private", channel=slack.dm_id(DANA, OWNER)), channel_type="im")
    between_people["authorizations"] = [{"user_id": OWNER, "is_bot": False}]
    send(
        slack.event({"type": "reaction_added"}),
        slack.event(slack.plant("chatter"), channel_type="channel"),
        slack.event(slack.plant("our own", user=BOT, channel=slack.dm_id(OWNER)), channel_type="im"),
        slack.mention("an old message", ts="1500000000.000001", edited={"user": DANA}),
        between_people,
    )
    assert not Event.objects.exists()


def test_an_event_that_cannot_be_stored_is_not_acknowledged_and_its_retry_is_taken(slack, monkeypatch):
    def fail(*args, **kwargs):
        raise OperationalError

    event = slack.dm("The draft is ready", user=DANA)
    with monkeypatch.context() as patch:
        patch.setattr(JobKind, "enqueue", fail)
        assert (slack.deliver(event).status_code, Event.objects.count()) == (500, 0)
    assert slack.deliver(event, retry=1).status_code == 200
    run_jobs()
    assert Update.objects.count() == 1


def test_one_post_with_a_link_makes_one_item_and_one_reply(slack, llm, send):
    mention = slack.mention("The draft is at <https://docs.example/draft>")
    message = {**mention["event"], "type": "message", "channel_type": "channel"}
    changed = {"type": "message", "subtype": "message_changed", "channel": GENERAL, "ts": slack.next_ts()}
    repeats = [
        slack.event({**changed, "message": message}),
        slack.event(mention["event"], edited={"user": DANA}),
        mention,
    ]
    statuses = []

    def while_the_turn_runs(prompt):
        statuses.extend(slack.deliver(repeat, retry=1).status_code for repeat in repeats)
        return calls("submit_update", title="The draft is ready")

    llm.script(while_the_turn_runs, says("Passed on."))
    send(slack.event(message), mention)
    send(*repeats)
    assert statuses == [200, 200, 200]
    assert (Update.objects.count(), slack.texts()) == (1, ["Passed on."])


@pytest.mark.parametrize("in_thread", [False, True])
@pytest.mark.parametrize("arrived", [False, True])
def test_a_reply_whose_answer_is_lost_appears_once(slack, send, arrived, in_thread):
    slack.drop_next(after=arrived, path="chat.postMessage")
    send(slack.mention("The draft is ready") if in_thread else slack.dm("The draft is ready", user=DANA))
    run_jobs(without_waiting=True)
    assert (Update.objects.count(), len(slack.posted)) == (1, 1)
    assert Event.objects.get().handled_at


def test_where_history_is_closed_a_reply_errs_towards_twice(slack, send):
    slack.drop_next(after=True, path="chat.postMessage")
    slack.refuse_next("conversations.history", "missing_scope")
    send(slack.dm("The draft is ready", user=DANA))
    run_jobs(without_waiting=True)
    assert (Update.objects.count(), len(slack.posted)) == (1, 2)


def test_one_persons_messages_are_taken_in_order(slack):
    for words in ("first", "second"):
        slack.deliver(slack.dm(words, user=DANA))
    runner.run(Job.objects.latest("pk").pk)
    assert not Message.objects.exists()
    run_jobs()
    assert [message.text for message in Message.objects.filter(role="user")] == ["first", "second"]


def test_text_goes_once_handled_and_keys_after_a_week(slack, send):
    send(slack.dm("The draft is ready", user=DANA))
    slack.deliver(slack.dm("Not yet handled", user=DANA))
    assert Event.objects.earliest("pk").payload == {}
    for days, events, posts in ((6, 2, 1), (8, 1, 1), (31, 0, 0)):
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            tasks.prune_slack()
        assert (Event.objects.count(), Post.objects.count()) == (events, posts)
