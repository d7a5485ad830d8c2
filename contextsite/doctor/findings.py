"""What a checkup is given, and what it says."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from contextsite.registry import Registry


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"  # Worth knowing, but a choice or a passing state.
    FAULT = "fault"


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    detail: str
    fix: str = ""
    # Its own name, when one checkup finds several things.
    name: str = ""


def fine(detail: str, *, name: str = "") -> Finding:
    return Finding(Verdict.OK, detail, name=name)


def note(detail: str, *, name: str = "") -> Finding:
    return Finding(Verdict.NOTE, detail, name=name)


def fault(detail: str, fix: str, *, name: str = "") -> Finding:
    return Finding(Verdict.FAULT, detail, fix, name)


@dataclass(frozen=True)
class Examination:
    has_database: bool = False
    # Whether a process that is not running is a fault. If nothing runs, that may be just as the owner wants it.
    should_run: bool = False


Look = Callable[[Examination], Finding | list[Finding]]


@dataclass(frozen=True)
class Checkup:
    name: str
    look: Look
    needs_database: bool


checkups: Registry[Checkup] = Registry()


def checkup(name: str, *, order: int, needs_database: bool = True) -> Callable[[Look], Look]:
    """Checkups run side by side, and are shown in `order`. One that raises or hangs is reported as a fault."""

    def declare(look: Look) -> Look:
        checkups.add(Checkup(name, look, needs_database), order=order)
        return look

    return declare
