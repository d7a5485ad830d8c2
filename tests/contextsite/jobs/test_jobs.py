from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
import time_machine
from django.db import connections, transaction
from django.utils import timezone

from contextsite.errors import Invalid, Unavailable
from contextsite.jobs import notify, queue, runner, tasks
from contextsite.jobs.models import Job, Notification
from tests.support import run_jobs


@pytest.fixture
def work():
    """A job that records its runs, and raises whatever is put in `faults`."""
    runs, faults = [], []

    @queue.job("test", max_attempts=3)
    def handler(n=0):
        runs.append(n)
        if faults:
            raise faults.pop(0)

    yield handler, runs, faults
    del queue.kinds["test"]


def later(**delta):
    return time_machine.travel(timezone.now() + timedelta(**delta))


def test_a_job_commits_or_rolls_back_with_its_cause(work):
    kind, runs, _ = work
    with transaction.atomic():
        kind.enqueue(n=1)
        transaction.set_rollback(True)
    kind.enqueue(key="once", n=2)
    kind.enqueue(key="once", n=3)
    run_jobs()
    assert runs == [2]


def test_racing_workers_run_it_once(work):
    kind, runs, _ = work
    job = kind.enqueue()

    def claim(_):
        try:
            return runner.run(job.pk)
        finally:
            connections.close_all()

    with ThreadPoolExecutor(6) as pool:
        assert (sum(pool.map(claim, range(6))), len(runs)) == (1, 1)


def test_a_dead_workers_job_is_taken_once_its_lease_ends(work):
    kind, runs, faults = work
    job = kind.enqueue()
    faults.append(SystemExit())
    with pytest.raises(SystemExit):
        runner.run(job.pk)
    assert not runner.run(job.pk)
    with later(seconds=21):
        run_jobs()
    assert (len(runs), Job.objects.get().status) == (2, "done")


def test_a_job_whose_nudges_never_arrive_is_run_by_the_sweep(work):
    kind, runs, _ = work
    kind.enqueue(nudge=False)
    with later(seconds=31):
        tasks.run_stranded_jobs()
    assert runs == [0]


def test_it_backs_off_gives_up_and_can_be_retried(work, owner_client):
    kind, runs, faults = work
    job = kind.enqueue()
    faults += [Unavailable("Busy.", retry_after=100), KeyError("a private value"), Unavailable("Still down.")]
    run_jobs()
    with later(seconds=90):
        run_jobs()
    assert len(runs) == 1
    run_jobs(without_waiting=True)
    assert "private" not in Job.objects.get().last_error
    run_jobs(without_waiting=True)
    assert Job.objects.get().status == "failed"
    assert "Still down." in owner_client.get("/usage/").text

    owner_client.post(f"/usage/jobs/{job.pk}/retry/")
    run_jobs()
    assert Job.objects.get().status == "done"


def test_what_no_retry_can_cure_fails_at_once(work):
    kind, _, faults = work
    kind.enqueue()
    faults.append(Invalid("No such channel."))
    run_jobs()
    assert Job.objects.get().status == "failed"


def test_pruning_keeps_what_is_unfinished_or_failed(work):
    kind, _, faults = work
    faults.append(Invalid("No."))
    for at in (None, None, timezone.now() + timedelta(days=400)):
        kind.enqueue(at=at)
    run_jobs()
    with later(days=31):
        tasks.prune()
    assert sorted(Job.objects.values_list("status", flat=True)) == ["failed", "waiting"]


def test_quiet_hours_hold_a_notification_until_they_end(env, mailoutbox):
    env(
        EMAIL_URL="smtp://127.0.0.1:1",
        OWNER_ID="me@corp.example",
        CONTEXT_QUIET_HOURS="22:00-07:00",
        OWNER_TIMEZONE="Asia/Tokyo",
    )
    with time_machine.travel(datetime.fromisoformat("2027-06-07T23:30+09:00")):
        for _ in range(2):
            notify.notify(key="k", kind="reminder", title="Call\r\nBcc: x@y.example", path="/queue/")
        run_jobs()
    with time_machine.travel(datetime.fromisoformat("2027-06-08T06:59+09:00")):
        run_jobs()
    assert mailoutbox == []
    with time_machine.travel(datetime.fromisoformat("2027-06-08T07:00:01+09:00")):
        run_jobs()
    [mail] = mailoutbox
    assert (mail.subject, mail.recipients()) == ("Call Bcc: x@y.example", ["me@corp.example"])
    assert "http://127.0.0.1:8000/queue/" in mail.body and Notification.objects.get().delivered_by == "mail"


def test_with_nothing_connected_nothing_is_queued():
    assert notify.notify(key="k", kind="reminder", title="Call") is None
    assert not Job.objects.exists()
