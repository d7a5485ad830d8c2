"""An instance with a model, Slack, Google and Parallel, all of them fakes."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx

from benchmarks.drills import servers
from tests.fakes.google import FakeGoogle
from tests.fakes.openai import FakeModel, Prompt, calls, says
from tests.fakes.parallel import FakeParallel
from tests.fakes.slack import FakeSlack
from tests.instance import ROOT, Instance

FENCE = Path(__file__).with_name("fence")
PASS_ON = "Pass on: "
_AWAIT_TICK = """
import time
from contextsite.jobs.models import Heartbeat
def heard():
    return any(beat.at.timestamp() > {since} for beat in Heartbeat.objects.filter(name="beat"))
deadline = time.monotonic() + {seconds}
while not heard() and time.monotonic() < deadline:
    time.sleep(0.5)
print(heard())
"""


@dataclass
class Outcome:
    facts: str
    misses: list[str] = field(default_factory=list)


@dataclass
class Stage:
    instance: Instance
    owner: httpx.Client
    guest: httpx.Client
    model: FakeModel
    slack: FakeSlack
    google: FakeGoogle
    postgres: servers.Postgres | None
    redis: servers.Redis | None
    disk: Path

    def rows(self, path: str) -> list[dict[str, Any]]:
        found, url = [], f"{path}?limit=1000"
        while url:
            page = self.owner.get(url).raise_for_status().json()
            found, url = found + page["results"], page["next"]
        return found

    def fence_notes(self) -> list[str]:
        return Path(self.instance.env["DRILL_FENCE_LOG"]).read_text().splitlines()


def ticks_arrive(instance: Instance, since: float, seconds: float = 120) -> bool:
    """The worker does without beat and the broker if it must, so no count would show that they never came back."""
    return instance.run("shell", "-v0", "-c", _AWAIT_TICK.format(since=since, seconds=seconds)).stdout.strip() == "True"


def _play(prompt: Prompt) -> object:
    asked = prompt.messages[-1].text
    if asked.startswith(PASS_ON) and not prompt.tool_outputs:
        return calls("submit_update", title=asked)
    return says("Very well.")


@contextmanager
def stage(*, postgres: bool, small_disk: bool = False, **settings: object) -> Iterator[Stage]:
    with ExitStack() as stack:
        enter = stack.enter_context
        folder = Path(enter(tempfile.TemporaryDirectory(prefix="drill-")))
        folder.chmod(0o755)
        disk = enter(servers.small_disk(folder / "disk")) if small_disk else folder
        model, slack, google, parallel = (enter(fake()) for fake in (FakeModel, FakeSlack, FakeGoogle, FakeParallel))
        model.respond_with(_play)
        database = enter(servers.Postgres(disk / "postgres")) if postgres else None
        broker = enter(servers.Redis(folder)) if postgres else None
        instance = Instance(
            disk / "home",
            DATABASE_URL=database.url if database else "",
            REDIS_URL=broker.url if broker else "",
            OPENAI_BASE_URL=model.base_url,
            PARALLEL_API_KEY=parallel.api_key,
            PARALLEL_BASE_URL=parallel.url,
            PARALLEL_MCP_URL=parallel.url,
            CONTEXT_GUEST_RATE="1000000/min",
            CONTEXT_DAILY_TOKENS=10**8,
            CONTEXT_GUEST_DAILY_TOKENS=10**8,
            **slack.settings(),
            **google.settings(),
            **settings,
        )
        instance.log = folder / "up.log"
        ours = [one for one in (instance, model, slack, google, parallel, database, broker) if one]
        instance.env = {name: value for name, value in instance.env.items() if not name.lower().endswith("_proxy")} | {
            "PYTHONPATH": os.pathsep.join(map(str, (FENCE, ROOT))),
            "DRILL_PORTS": ",".join(str(urlsplit(one.url).port) for one in ours),
            "DRILL_FENCE_LOG": str(folder / "fence.log"),
        }
        enter(instance).start()
        owner, guest = instance.api(), instance.api("--guest", "dana@guest.example")
        yield Stage(instance, owner, guest, model, slack, google, database, broker, disk)
