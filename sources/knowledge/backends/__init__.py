"""Places that the folder syncs with. Each is a module here with `place()`, `check()` and `sync(ledger)`."""

from datetime import timedelta
from functools import partial
from importlib import import_module
from types import ModuleType

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from contextsite.dates import clock
from contextsite.errors import ContextError
from contextsite.jobs.models import Job
from contextsite.jobs.queue import job, nudge_worker
from contextsite.jobs.runner import Postponed
from sources.answers import Status
from sources.knowledge import options
from sources.knowledge.models import Remote

_SWITCHES = {"git": options.REPO_URL, "notion": options.NOTION_TOKEN}


def connected() -> list[str]:
    return [name for name, option in _SWITCHES.items() if option.raw()]


def load(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")


def request_sync() -> None:
    """Leaves each back end with one waiting job, which sends whatever is unsent when it runs."""
    for name in connected():
        jobs = Job.objects.filter(kind=sync.name, payload__backend=name)
        if jobs.filter(status=Job.Status.WAITING).exists():
            continue
        if failed := jobs.filter(status=Job.Status.FAILED).first():
            revived = {"status": Job.Status.WAITING, "attempts": 0, "due_at": timezone.now(), "finished_at": None}
            jobs.filter(pk=failed.pk).update(**revived)
            transaction.on_commit(partial(nudge_worker, failed.pk))
        else:
            sync.enqueue(backend=name)


@job("knowledge.sync", max_attempts=6)
def sync(backend: str) -> None:
    from filelock import FileLock, Timeout

    from sources.knowledge.backends.ledger import Ledger

    if backend not in connected():
        return
    Remote.objects.get_or_create(name=backend)
    remote, module = Remote.objects.filter(name=backend), load(backend)
    try:
        with FileLock(settings.CONTEXT_HOME / f"knowledge-{backend}.lock", timeout=0):
            module.sync(Ledger(backend, module.place()))
    except Timeout:
        raise Postponed(timezone.now() + timedelta(seconds=5)) from None
    except Exception as error:
        unexpected = f"It failed unexpectedly ({type(error).__name__})."
        remote.update(error=error.message if isinstance(error, ContextError) else unexpected)
        raise
    remote.update(error="", synced_at=timezone.now())


def statuses() -> list[Status]:
    remotes = Remote.objects.in_bulk()
    return [_status(remotes.get(name) or Remote(name=name)) for name in connected()]


def _status(remote: Remote) -> Status:
    label = remote.name.capitalize()
    if remote.error:
        return Status(False, f"{label} sync failed. {remote.error} Nothing is lost, and it will be tried again.")
    if remote.synced_at:
        return Status(True, f"Synced with {label}: {clock.describe(remote.synced_at)}.")
    return Status(True, f"The first sync with {label} is waiting to run.")
