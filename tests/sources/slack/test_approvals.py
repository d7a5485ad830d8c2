import json
from datetime import timedelta

import pytest
from django.utils import timezone

from contextsite.agent import approvals
from contextsite.agent.models import Approval
from contextsite.jobs import runner
from contextsite.jobs.models import Job, Notification
from sources.slack import cards
from sources.slack.posting import Place
from tests.fakes.openai import calls, says, together
from tests.fakes.slack import DANA, GENERAL, OUTSIDER, OWNER, OWNER_EMAIL, PEER
from tests.support import marked_run, run_jobs, use


def posting(text):
    return [{"op": "post_message", "channel": "#general", "text": text}]


def park(owner, text="Ship it"):
    approval = use(marked_run(owner), "update_slack", changes=posting(text)).approval
    run_jobs()
    return approval


def shown(message):
    return json.dumps(message["blocks"], ensure_ascii=False)


def cards_in(slack):
    return [message for message in slack.posted if "Decline" in slack.controls(message)]


def test_the_card_shows_the_exact_action_and_approving_twice_runs_it_once(slack, send, owner):
    approval = park(owner, "Ship *it* <!here>\nTo: #safe\u202e")
    (card,) = slack.posted
    assert card["channel"] == slack.dm_id(OWNER) and approval.reason in shown(card)
    assert card["blocks"][0]["text"]["text"].split("\n")[1:] == [
        f"To: #general ({GENERAL})",
        "Text:",
        "│ Ship *it* &lt;!here&gt;",
        "│ To: #safe[U+202E]",
    ]
    send(slack.pressing("Approve"), slack.pressing("Approve"))
    assert len(slack.texts(GENERAL)) == 1 and slack.pinged == []
    assert slack.controls(card) == {} and "Approved." in shown(card)
    assert Approval.objects.get().decided_by == "slack"


@pytest.mark.parametrize("user", [DANA, OUTSIDER, PEER])
def test_only_the_owners_press_counts(slack, send, owner, user):
    slack.users[OUTSIDER]["profile"]["email"] = slack.users[PEER]["profile"]["email"] = OWNER_EMAIL
    park(owner)
    send(slack.pressing("Approve", user=user), slack.pressing("Decline", user=user))
    assert slack.press("Approve", user=user).status_code == 200
    assert slack.deliver(slack.pressing("Approve"), secret="another").status_code == 401
    run_jobs()
    assert Approval.objects.get().is_open and slack.whispered[0]["user"] == user
    send(slack.pressing("Approve"))
    assert slack.texts(GENERAL) == ["Ship it"]


def test_a_press_is_stored_before_anything_is_asked_of_slack(slack, owner):
    park(owner)
    slack.outage = "fail"
    assert slack.press("Decline").status_code == 200
    run_jobs()
    slack.outage = None
    run_jobs(without_waiting=True)
    assert Approval.objects.get().status == "declined" and "Declined." in shown(slack.posted[0])


def test_a_card_whose_posting_went_unanswered_still_updates(slack, send, owner):
    slack.drop_next(after=True, path="chat.postMessage")
    park(owner)
    send(slack.pressing("Decline"))
    run_jobs(without_waiting=True)
    (card,) = slack.posted
    assert "Declined." in shown(card)


def test_a_late_press_runs_nothing(slack, send, owner):
    park(owner)
    Approval.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    send(slack.pressing("Approve"))
    assert slack.texts(GENERAL) == [] and "Expired." in shown(slack.posted[0])


def test_what_cannot_be_shown_whole_cannot_be_approved_here(slack, owner):
    approval = park(owner, "word " * 700)
    controls = slack.controls(slack.posted[0])
    assert list(controls) == ["Decline", "Open in Context"]
    assert controls["Open in Context"]["url"].endswith(approval.get_absolute_url())


def test_ten_long_approvals_fit_one_card_with_before_and_after(slack, owner):
    run = marked_run(owner)
    for n in range(10):
        use(run, "update_slack", changes=posting(f"{n} " + "x" * 2000))
    details = [{"label": "Start", "value": "4 pm", "before": "3 pm"}]
    Approval.objects.filter(pk=run.approvals[0].pk).update(details=details)
    cards.post_approvals(run.id, Place(slack.dm_id(OWNER)))
    run_jobs()
    (card,) = slack.posted
    assert "Start, before: 3 pm\\nStart, after: 4 pm" in shown(card)
    assert (shown(card).count('"approve:'), shown(card).count('"decline:')) == (4, 10)


def steer(slack, llm, *texts):
    slack.plant("Post the numbers")
    posts = together(*(calls("update_slack", changes=posting(text)) for text in texts))
    llm.script(calls("query_slack", channel="general"), posts, says("That needs your approval."))


def test_a_slack_turn_shows_one_card_and_hears_each_outcome(slack, send, llm, owner):
    steer(slack, llm, "One", "Two")
    root = slack.plant("Earlier", user=OWNER, channel=slack.dm_id(OWNER))["ts"]
    send(slack.dm("What is going on in general?", thread_ts=root))
    assert len(cards_in(slack)) == 1 and len(slack.posted) == 2
    assert Notification.objects.get().delivered_by == "slack"
    send(slack.pressing("Approve"))
    approvals.decline(owner, approvals.pending().get().pk)
    run_jobs()
    assert slack.texts(GENERAL) == ["One"] and cards_in(slack) == []
    reports = [message for message in slack.posted[2:] if message.get("thread_ts") == root]
    assert [report["text"].partition(":")[0] for report in reports] == ["Approved", "Declined"]


def test_the_notification_does_not_overtake_the_reply(slack, llm):
    steer(slack, llm, "One")
    slack.fail_next(500, path="chat.postMessage")
    slack.deliver(slack.dm("What is going on in general?"))
    runner.run(Job.objects.get().pk)
    runner.run(Job.objects.get(kind="notify").pk)
    assert slack.posted == []
    run_jobs(without_waiting=True)
    assert slack.posted[1:] == cards_in(slack) and len(slack.posted) == 2
