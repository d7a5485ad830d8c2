"""The drills that break something under a steady load."""

import random
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil

from benchmarks.drills import servers
from benchmarks.drills.load import Load
from benchmarks.drills.stage import Outcome, Stage
from contextsite.process.supervisor import STEADY_SECONDS
from tests.fakes.server import FakeServer, Request, Response

KILLS = {"web": 17, "worker": 17, "beat": 16}
# A hang outlasts the clients' time limits.
OUTAGE_SECONDS = {"hang": 12, "fail": 4, "throttle": 4}


@contextmanager
def _unanswered(fake: FakeServer, is_write: Callable[[Request], bool]) -> Iterator[threading.Event]:
    """An event that is set while a write has taken effect and its answer is held back: the worst time to die."""
    handle, held = fake.handle, threading.Event()

    def slow(request: Request) -> Response:
        response = handle(request)
        if is_write(request):
            held.set()
            time.sleep(0.15)
            held.clear()
        return response

    fake.handle = slow
    try:
        yield held
    finally:
        fake.handle = handle


def _next_process(stage: Stage, name: str, last: psutil.Process | None) -> psutil.Process:
    deadline = time.monotonic() + 60
    while (process := stage.instance.children().get(name)) in (None, last):
        if time.monotonic() > deadline:
            raise TimeoutError(f"The {name} process was not started again.")
        time.sleep(0.1)
    return process


def _keep_killing(stage: Stage, name: str, moment: threading.Event | None) -> int:
    """Every third kill comes while it is starting. Returns how many came at the `moment`."""
    chance, process, aimed = random.Random(name), None, 0
    for number in range(KILLS[name]):
        process = _next_process(stage, name, process)
        if number % 3 == 2:
            time.sleep(chance.uniform(0.1, 1))
        else:
            # Any sooner, and the supervisor would back off for longer than the drill has.
            time.sleep(STEADY_SECONDS + 0.2)
            aimed += bool(moment and moment.wait(_patience()))
        process.kill()
    return aimed


def _patience() -> float:
    """On a busy machine a process needs longer to get to work."""
    return min(2 * max(psutil.getloadavg()[0] / psutil.cpu_count(), 1), 10)


def kills(stage: Stage) -> Outcome:
    with (
        _unanswered(stage.google, lambda request: "/events" in request.path and request.method != "GET") as at_google,
        _unanswered(stage.slack, lambda request: "chat.postMessage" in request.path) as at_slack,
        Load(stage) as load,
        ThreadPoolExecutor() as pool,
    ):
        moments = {"web": at_google, "worker": at_slack, "beat": None}
        aimed = sum(pool.map(lambda name: _keep_killing(stage, name, moments[name]), KILLS))
        load.flows()
    happened = f"{sum(KILLS.values())} kills, {aimed} of them between an outside write and its answer"
    return load.count(happened, [] if aimed else ["no kill came at the worst time"])


def redis_lost(stage: Stage) -> Outcome:
    assert stage.redis
    with Load(stage) as load:
        for _ in range(25):
            stage.redis.flush()
            time.sleep(0.2)
        stage.redis.crash()
        time.sleep(3)
        stage.redis.start()
        load.flows()
    return load.count("Flushed 25 times, then killed for 3 s")


def postgres_restarted(stage: Stage) -> Outcome:
    assert stage.postgres
    with Load(stage) as load:
        # The second is longer than a request waits for a connection.
        for seconds in (0, 11):
            stage.postgres.crash()
            time.sleep(seconds)
            stage.postgres.start()
            load.flows()
    return load.count(f"Stopped twice without a checkpoint; {load.answers[503]} requests got 503")


def disk_full(stage: Stage) -> Outcome:
    with Load(stage) as load:
        with servers.filled(stage.disk):
            # A database has room left inside its own files.
            refused = any(not load.update(secrets.token_urlsafe(14_000), insist=False) for _ in range(1000))
            time.sleep(8)
        if stage.postgres:
            time.sleep(1)
            stage.postgres.start()  # It stops if it cannot write its log. This is its service manager's part.
        load.flows()
    return load.count(f"{load.answers[503]} requests got 503", [] if refused else ["no write ever failed"])


def outages(stage: Stage) -> Outcome:
    """Each service meets each fault. They take them in different orders, so that no fault hides behind another."""
    fakes = {"the model": stage.model, "Slack": stage.slack, "Google": stage.google}

    def suffer(place: int, name: str) -> list[str]:
        fake, faults, unmet = fakes[name], list(OUTAGE_SECONDS), []
        for fault in faults[place:] + faults[:place]:
            fake.outage, seen, deadline = fault, len(fake.requests), time.monotonic() + 60
            while len(fake.requests) == seen and time.monotonic() < deadline:
                time.sleep(0.1)
            unmet += [f"nothing called {name} while it would {fault}"] * (len(fake.requests) == seen)
            time.sleep(OUTAGE_SECONDS[fault])
        fake.outage = None
        return unmet

    with Load(stage, chat=True) as load, ThreadPoolExecutor() as pool:
        unmet = [miss for misses in pool.map(suffer, range(len(fakes)), fakes) for miss in misses]
        load.flows()
    return load.count("The model, Slack and Google each hung, failed and throttled", unmet)
