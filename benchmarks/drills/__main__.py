"""python -m benchmarks.drills [DRILL ...] [--on sqlite|postgres]"""

import argparse
import os
import platform
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from benchmarks.drills import faults, fuzz, latency
from benchmarks.drills.stage import Outcome, Stage, stage
from benchmarks.measure import verdict


@dataclass(frozen=True)
class Drill:
    run: Callable[[Stage], Outcome]
    # Neighbours that ask for the same stage share one, which saves starting it.
    stage: dict[str, Any] = field(default_factory=dict)
    only_postgres: bool = False


_IMPATIENT = {"CONTEXT_MODEL_TIMEOUT": 4}
DRILLS = {
    "kills": Drill(faults.kills, _IMPATIENT),
    "redis": Drill(faults.redis_lost, _IMPATIENT, only_postgres=True),
    "postgres": Drill(faults.postgres_restarted, _IMPATIENT, only_postgres=True),
    "outages": Drill(faults.outages, _IMPATIENT),
    "disk": Drill(faults.disk_full, {"small_disk": True}),
    "fuzz": Drill(fuzz.fuzz),
    "latency": Drill(latency.slow_turns, {"CONTEXT_MODEL_TIMEOUT": 110}),
}
BACK_ENDS = {"sqlite": "SQLite", "postgres": "PostgreSQL"}


def run(back_end: str, names: list[str]) -> bool:
    on_postgres, met = back_end == "postgres", True
    possible = [name for name in names if on_postgres or not DRILLS[name].only_postgres]
    for settings, neighbours in groupby(possible, lambda name: DRILLS[name].stage):
        with stage(postgres=on_postgres, **settings) as ready:
            for name in neighbours:
                started, logged = time.monotonic(), len(ready.instance.output)
                outcome = DRILLS[name].run(ready)
                took, result = time.monotonic() - started, verdict(not outcome.misses)
                print(f"| {name} | {BACK_ENDS[back_end]} | {outcome.facts} | {took:.0f} s | {result} |", flush=True)
                if outcome.misses:
                    met = False
                    crashes = [line for line in ready.instance.output[logged:].splitlines() if '"stack"' in line]
                    print(*outcome.misses, *crashes[-20:], sep="\n", file=sys.stderr, flush=True)
    return met


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("drills", nargs="*", help=f"Of {', '.join(DRILLS)}. By default, all but latency.")
    parser.add_argument("--on", choices=BACK_ENDS, help="By default, both.")
    arguments = parser.parse_args()
    names = arguments.drills or [name for name in DRILLS if name != "latency"]
    if unknown := set(names) - set(DRILLS):
        parser.error(f"There is no drill called {', '.join(unknown)}.")
    if arguments.on == "sqlite" and (impossible := [name for name in arguments.drills if DRILLS[name].only_postgres]):
        parser.error(f"The {impossible[0]} drill runs only with --on postgres.")
    if "disk" in names and (os.geteuid() or sys.platform != "linux"):
        parser.error("The disk drill mounts a small tmpfs, which needs root on Linux. Name the other drills.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that the servers are stopped and the disk unmounted.
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
    print("| Drill | Back end | What happened | Took | |\n| --- | --- | --- | --- | --- |")
    results = [run(back_end, names) for back_end in ([arguments.on] if arguments.on else BACK_ENDS)]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
