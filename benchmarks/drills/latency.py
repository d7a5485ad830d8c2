"""The guest page and the queue, timed while 50 turns wait on the model."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import httpx

from benchmarks.drills.load import compare
from benchmarks.drills.stage import Outcome, Stage
from benchmarks.measure import p95
from tests.fakes.openai import Prompt

TURNS, SAMPLES, TARGET_MS = 50, 60, 250


def _milliseconds(request: Callable[[], httpx.Response]) -> float:
    started = time.perf_counter()
    request().raise_for_status()
    return (time.perf_counter() - started) * 1000


def slow_turns(stage: Stage) -> Outcome:
    visitor, browser = (httpx.Client(base_url=stage.instance.url, timeout=60) for _ in range(2))
    browser.get(stage.instance.sign_in_link)
    titles: list[str] = []

    def leave_update() -> httpx.Response:
        titles.append(f"Step {len(titles)} is finished")
        return stage.guest.post("updates/", json={"title": titles[-1]})

    def turn(number: int) -> httpx.Response:
        return stage.owner.post("chat/", json={"message": f"What do you make of plan {number}?"}, timeout=180)

    requests = {
        "guest page": lambda: visitor.get("/leave/"),
        "queue page": lambda: browser.get("/queue/"),
        "new update": leave_update,
    }
    # A queue with something in it, and whatever is imported on first use.
    for request in [*[leave_update] * 50, *requests.values(), lambda: turn(0)]:
        _milliseconds(request)
    held: list[Prompt] = []
    release = threading.Event()

    def think(prompt: Prompt) -> str:
        held.append(prompt)
        release.wait(110)
        return "It will do."

    stage.model.respond_with(think)
    with ThreadPoolExecutor(TURNS) as pool:
        turns = [pool.submit(turn, number) for number in range(TURNS)]
        try:
            arriving, deadline = [0.0], time.monotonic() + 45
            while len(held) < TURNS and time.monotonic() < deadline:
                arriving.append(_milliseconds(requests["guest page"]))
            at_once = len(held)
            rounds = [[_milliseconds(request) for request in requests.values()] for _ in range(SAMPLES)]
            at_once -= sum(one.done() for one in turns)
        finally:
            release.set()
        answered = sum("It will do." in one.result().text for one in turns)

    times = dict(zip(requests, map(p95, zip(*rounds, strict=True)), strict=True))
    misses = [f"the {name} is over {TARGET_MS} ms" for name, ms in times.items() if ms > TARGET_MS]
    misses += [f"only {n} turns {what}" for what, n in (("ran at once", at_once), ("ended", answered)) if n < TURNS]
    misses += compare("updates", titles, Counter(one["title"] for one in stage.rows("updates/")))
    shown = ", ".join(f"{name} {ms:.0f} ms" for name, ms in times.items())
    return Outcome(f"p95: {shown}. Slowest guest page while the turns arrived: {max(arriving):.0f} ms.", misses)
