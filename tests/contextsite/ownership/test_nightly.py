import io
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from contextsite.identity import accounts
from contextsite.jobs import runner
from contextsite.jobs.models import Job, Notification
from contextsite.ownership import automatic, tasks
from tests.support import run_jobs


@pytest.fixture
def clock(env):
    """A Context made at 02:58 in Berlin."""
    env(OWNER_TIMEZONE="Europe/Berlin")
    with time_machine.travel(datetime(2027, 6, 7, 0, 58, tzinfo=UTC), tick=False) as traveller:
        accounts.owner()
        yield traveller


def after(clock, **delay):
    clock.shift(timedelta(**delay))
    for _worker in range(2):
        tasks.find_night_to_back_up()
    run_jobs()
    return sorted(one.name for one in automatic.stored())


def test_once_a_night_rotated_and_never_at_the_very_start(clock, env):
    env(CONTEXT_BACKUPS=2)
    assert after(clock, minutes=0) == after(clock, minutes=10) == []
    assert after(clock, hours=2) == after(clock, hours=20) == ["nightly-2027-06-07.zip"]
    assert Job.objects.count() == 1
    (automatic.folder() / "mine.zip").write_text("Not ours to rotate")
    assert after(clock, days=3, hours=12) == ["nightly-2027-06-07.zip", "nightly-2027-06-11.zip"]
    assert after(clock, days=1) == ["nightly-2027-06-11.zip", "nightly-2027-06-12.zip"]
    env(CONTEXT_BACKUPS=0)
    assert after(clock, days=1) == ["nightly-2027-06-11.zip", "nightly-2027-06-12.zip"]
    assert (automatic.folder() / "mine.zip").exists()


def test_a_failure_shows_until_a_backup_works(clock, env, owner_client):
    env(EMAIL_URL="smtp://127.0.0.1:1", OWNER_ID="me@owner.example")
    automatic.folder().write_text("A file in the folder's way")
    try:
        after(clock, days=1)
        for _ in range(tasks.ATTEMPTS - 1):
            Job.objects.update(due_at=datetime(2020, 1, 1, tzinfo=UTC))
            runner.run(Job.objects.get(kind="nightly_backup").pk)
    finally:
        automatic.folder().unlink()
    assert Notification.objects.get().title == "The nightly backup failed"
    Job.objects.filter(kind="notify").delete()
    for page in ("/", "/settings/data/"):
        assert "nightly backup failed. Cannot write" in owner_client.get(page, follow=True).text
    assert after(clock, days=1)
    assert "backup failed" not in owner_client.get("/settings/data/").text


def test_only_the_owner_downloads_and_only_by_post(clock, owner_client, guest_client, client):
    (nightly,) = after(clock, days=1)
    assert nightly in owner_client.get("/settings/data/").text
    for path, form, member in [
        ("/data/backup/", {}, "manifest.json"),
        ("/data/backup/", {"name": nightly}, "manifest.json"),
        ("/data/export/", {}, "contacts.vcf"),
    ]:
        assert member in zipfile.ZipFile(io.BytesIO(owner_client.post(path, form).getvalue())).namelist()
        assert owner_client.get(path).status_code == 405
        assert {other.post(path, form).status_code for other in (guest_client, client)} <= {302, 403}
    assert owner_client.post("/data/backup/", {"name": "../secret_key"}).status_code == 404
