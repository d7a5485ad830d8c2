"""Clients that keep writing while a drill breaks things, and the count at the end."""

import itertools
import re
import secrets
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import Any

import httpx

from benchmarks.drills.stage import PASS_ON, Outcome, Stage, ticks_arrive

RECOVERY_SECONDS = 240
# Longer than a sweep's round, so that a double that is on its way is counted.
LINGER_SECONDS = 6
_GUESTS = ["ana@client.example"]
_STOCK = 8
_KINDS = ("update", "reminder")


def compare(what: str, accepted: Iterable[str], found: Counter[str]) -> list[str]:
    """What was accepted must be there. Nothing may be there twice, accepted or not."""
    lost, doubled = [one for one in accepted if not found[one]], [one for one in found if found[one] > 1]
    return [f"{len(some)} {what} {fate}" for some, fate in ((lost, "lost"), (doubled, "doubled")) if some]


class Load:
    """A context manager. Everything that it writes carries a name of its own, by which it is counted."""

    def __init__(self, stage: Stage, *, chat: bool = False) -> None:
        self.stage, self.tag = stage, f"d{secrets.token_hex(4)}n"
        self.accepted: defaultdict[str, list[str]] = defaultdict(list)
        # By status; 0 stands for no answer.
        self.answers: Counter[int] = Counter()
        self._serial, self._stop = itertools.count(), threading.Event()
        self._deadline = float("inf")
        self._stalled: set[str] = set()
        # A stock of approvals, so that there are some to decide while Google is too broken to ask for more.
        self._proposed: deque[tuple[str, str]] = deque()
        self._is_edit = itertools.cycle((False, True))
        self._clients = [(self.update, 0.2), (self._remind, 1), (self._propose, 0.3), (self._approve, 1)]
        self._clients += [(self._chat, 1)] if chat else []

    def __enter__(self) -> "Load":
        self._pool = ThreadPoolExecutor(len(self._clients))
        self._running = [self._pool.submit(self._repeat, *client) for client in self._clients]
        self.flows()
        time.sleep(2)
        return self

    def __exit__(self, *problem: object) -> None:
        self.ended, self._ended_at = time.monotonic(), time.time()
        self._deadline = self.ended + (0 if problem[0] else RECOVERY_SECONDS)
        self._stop.set()
        self._pool.shutdown()
        for client in self._running:
            client.result()

    def flows(self) -> None:
        """Wait until each client has had something more accepted. `count` reports it if one never does."""
        kinds, deadline = ("updates", "reminders", "calendar changes"), time.monotonic() + 90
        before = {kind: len(self.accepted[kind]) for kind in kinds}
        while any(len(self.accepted[kind]) == before[kind] for kind in kinds) and time.monotonic() < deadline:
            time.sleep(0.1)
        self._stalled |= {kind for kind in kinds if len(self.accepted[kind]) == before[kind]}

    def _repeat(self, client: Callable[[], object], pause: float) -> None:
        while not self._stop.wait(pause):
            client()

    def _name(self) -> str:
        return f"{self.tag}{next(self._serial)}x"

    def _post(self, who: httpx.Client, path: str, body: object, key: str = "") -> Any:
        """The answer if it was accepted. With a `key` it is safe to repeat, so it is repeated until then."""
        while True:
            try:
                answer = who.post(path, json=body, headers={"Idempotency-Key": key} if key else {})
            except httpx.TransportError:
                self.answers[0] += 1
            else:
                self.answers[answer.status_code] += 1
                if answer.is_success:
                    return answer.json()
                key = key if answer.is_server_error else ""
            if not key or time.monotonic() > self._deadline:
                return None
            time.sleep(0.3)

    def update(self, body: str = "The checks passed.", *, insist: bool = True) -> bool:
        name = self._name()
        if taken := self._post(self.stage.guest, "updates/", {"title": name, "body": body}, name if insist else ""):
            self.accepted["updates"].append(name)
        return bool(taken)

    def _chat(self) -> None:
        name = self._name()
        if self._post(self.stage.guest, "chat/", {"message": PASS_ON + name}, name):
            self.accepted["updates"].append(name)

    def _remind(self) -> None:
        name, due = self._name(), datetime.now(UTC) + timedelta(seconds=2)
        if self._post(self.stage.owner, "reminders/", {"title": name, "due_at": due.isoformat()}):
            self.accepted["reminders"].append(name)

    def _propose(self) -> None:
        """A new event and a change to an old one by turns. Google mails the attendee at every write."""
        if len(self._proposed) >= _STOCK:
            return
        name, start = self._name(), datetime.now(UTC).replace(microsecond=0) + timedelta(days=2)
        change: dict[str, Any] = {"start": start.isoformat(), "attendees": _GUESTS}
        if next(self._is_edit):
            with self.stage.google.lock:
                change = {"id": self.stage.google.add_event("Old", start, attendees=_GUESTS)["id"]}
        changes = {"changes": [{"op": "save_event", "title": name, **change}]}
        if waiting := self._post(self.stage.owner, "sources/calendar/update/", changes):
            self._proposed.append((name, waiting["id"]))

    def _approve(self) -> None:
        if self._proposed:
            name, approval = self._proposed.popleft()
            if self._post(self.stage.owner, f"approvals/{approval}/approve/", {}, name):
                self.accepted["calendar changes"].append(name)

    def _named(self, texts: Iterable[str]) -> Counter[str]:
        return Counter(name for text in texts for name in set(re.findall(rf"{self.tag}\d+x", text)))

    def _misses(self) -> list[str]:
        stage, accepted = self.stage, self.accepted
        try:
            queue, approvals = stage.rows("updates/"), stage.rows("approvals/")
        except httpx.HTTPError:
            return ["the queue cannot be read"]
        stored = {kind: self._named(one["title"] for one in queue if one["kind"] == kind) for kind in _KINDS}
        rung = self._named(text for text in stage.slack.texts() if "eminder:" in text)
        with stage.google.lock:
            titles = {event["id"]: event["summary"] for event in stage.google.events}
            mailed = self._named(titles[event_id] for _, event_id in stage.google.invitations)
        done = self._named(str(one["arguments"]) for one in approvals if one["status"] == "approved" and one["result"])
        return [
            *["a calendar change ran without approval"] * any(mailed[name] for name, _ in self._proposed),
            *compare("updates", accepted["updates"], stored["update"]),
            *compare("reminders in the queue", accepted["reminders"], stored["reminder"]),
            *compare("reminders in Slack", accepted["reminders"], rung),
            *compare("calendar changes", accepted["calendar changes"], self._named(titles.values())),
            *compare("mails to attendees", accepted["calendar changes"], mailed),
            *compare("outcomes of approvals", accepted["calendar changes"], done),
        ]

    def count(self, what_happened: str, misses: Iterable[str] = ()) -> Outcome:
        """Wait, touching nothing, for what was accepted to arrive."""
        while any("doubled" not in miss for miss in self._misses()) and time.monotonic() < self._deadline:
            time.sleep(1)
        took = time.monotonic() - self.ended
        time.sleep(LINGER_SECONDS)
        wrong = [f"{n} answers of {status}" for status, n in self.answers.items() if status >= 400 and status != 503]
        stalled = [f"no more {kind} were accepted" for kind in sorted(self._stalled)]
        stalled += ["beat's ticks no longer reach the worker"] * (not ticks_arrive(self.stage.instance, self._ended_at))
        totals = ", ".join(f"{len(names)} {kind}" for kind, names in self.accepted.items())
        facts = f"{what_happened}. Accepted: {totals}. Then {took:.0f} s of waiting."
        return Outcome(facts, [*misses, *self._misses(), *wrong, *stalled])
