"""What the benchmarks share."""

import os
import platform
import statistics
from collections.abc import Iterable, Sequence

import psutil


def cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def p95(samples: Sequence[float]) -> float:
    return statistics.quantiles(samples, n=20)[-1]


def back_end() -> str:
    return "PostgreSQL and Redis" if os.environ.get("TEST_DATABASE_URL") else "SQLite"


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"{back_end()}, Python {platform.python_version()}, {os.cpu_count()} cores\n")
    for row in (heading, ["---"] * len(heading), *rows):
        print("| " + " | ".join(map(str, row)) + " |")


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"
