"""Neighbouring pieces joined into phrases, such as "on Friday at 3pm"."""

import re
from dataclasses import dataclass
from typing import Any

from . import distances, holidays, lookalikes, relative_dates, repeats, times, written_dates, zones
from .pieces import Kind, Piece, Scene, scan

_FAMILIES = [
    module.patterns
    for module in (lookalikes, repeats, holidays, written_dates, relative_dates, distances, times, zones)
]
_JOINT = re.compile(r"[ ,.(@-]{0,4}(?:(?:at|on|of|in|for|by|around|about|the|before|from|@) ){0,2}")
_LEAD = re.compile(
    r"(?:(?:\b(?:on|at|by|for|in|around|about|before|after|due|from|until|till|til|through|ending|starting|starts"
    r"|beginning|over|during|some ?time|any ?time|no later than|as of|later|earlier):? )|@ ?){1,3}$"
)
_VERBS_WITH_IN = "check|sign|log|dial|clock|hand|fill"
DAY_KINDS = frozenset({"days", "weekday", "month_day", "period", "offset", "instant"})


@dataclass
class Phrase:
    pieces: list[Piece]
    spans: list[tuple[int, int]]  # in the folded text, each with its leading preposition
    lead: str = ""

    @property
    def kinds(self) -> set[Kind]:
        return {piece.kind for piece in self.pieces}

    def values(self, kind: Kind) -> list[Any]:
        return [piece.value for piece in self.pieces if piece.kind == kind]

    def value(self, kind: Kind) -> Any:
        return next(iter(self.values(kind)), None)

    def typed(self, scene: Scene) -> str:
        words = " ".join(scene.words.typed(piece.start, piece.end) for piece in self.pieces)
        return " ".join(words.split())[:80]

    def gap(self, other: "Phrase", scene: Scene) -> str:
        """The words between two phrases."""
        (_, start), (end, _) = sorted((self.spans[0], other.spans[0]))
        return scene.words.text[start:end]

    def __add__(self, other: "Phrase") -> "Phrase":
        return Phrase(self.pieces + other.pieces, self.spans + other.spans, self.lead)


def find_phrases(scene: Scene) -> list[Phrase]:
    text = scene.words.text
    pieces = scan(scene, _FAMILIES)
    repeating = any(piece.kind == "repeat" for piece in pieces)
    runs: list[list[Piece]] = []
    for piece in pieces:
        if piece.kind in ("count", "length", "except") and not repeating:
            continue
        if runs and _continues(runs[-1], piece, scene, repeating):
            runs[-1].append(piece)
        elif piece.kind != "zone":
            runs.append([piece])
    runs = [part for run in runs for part in _without_loose_shift(run)]
    phrases = []
    for index, run in enumerate(runs):
        start, end = run[0].start, run[-1].end
        floor = max(runs[index - 1][-1].end if index else 0, start - 40)
        lead = _LEAD.search(text, floor, start)
        if lead and lead[0].startswith("in ") and scene.follows(lead.start(), _VERBS_WITH_IN):
            lead = _LEAD.search(text, lead.start() + len("in "), start)
        start = lead.start() if lead else start
        end += text[end : end + 1] == ")" and "(" in text[start:end]
        alone = not text[:start].strip(" \"'(") and not text[end:].strip(" .!?\"')")
        if alone or _counts(run):
            phrases.append(Phrase(run, [(start, end)], lead[0] if lead else ""))
    return phrases


def _without_loose_shift(run: list[Piece]) -> list[list[Piece]]:
    """A shift counts from what follows it, so "tomorrow, a week before the launch" is still tomorrow."""
    return [run[:-1], run[-1:]] if len(run) > 1 and run[-1].kind == "shift" else [run]


def _counts(run: list[Piece]) -> bool:
    kinds = {piece.kind for piece in run}
    return len(kinds) > 1 or bool(kinds & {"count", "length"}) or not all(piece.weak for piece in run)


def _continues(run: list[Piece], piece: Piece, scene: Scene, repeating: bool) -> bool:
    text = scene.words.text
    gap = text[run[-1].end : piece.start]
    if len(gap) > 20 or len(run) > 24:
        return False
    if piece.kind == "zone":
        # The zone may come after the day, as in "noon tomorrow London time".
        timed = run[-1].kind in ("part", "instant") or any(earlier.kind == "clock" for earlier in run)
        return timed and gap in (" ", " (", ", ")
    if repeating and piece.kind == run[-1].kind == "clock":
        return gap in (" and ", ", ", ", and ", " and at ", " & ")
    if piece.kind == run[-1].kind == "repeat":
        return gap in (" ", " and ", ", ")
    if not _JOINT.fullmatch(gap) or ("." in gap and run[-1].kind != "weekday"):
        return False
    if "about the" in gap or (gap == ", " and scene.follows(run[0].start, "not")):
        return False  # "Friday about the 3pm call", "not tomorrow, Friday"
    if run[-1].kind == "part" and run[-1].weak and len(run) == 1 and piece.kind in DAY_KINDS and gap == " ":
        return not text.endswith(" night", 0, run[-1].end)  # "movie night Friday"
    if piece.kind in DAY_KINDS and any(earlier.kind in DAY_KINDS | {"repeat"} for earlier in run):
        if "from" in gap or "before" in gap or "about" in gap or ("for" in gap and run[-1].kind in DAY_KINDS):
            return False
        # "Tomorrow, 8 June" is one date said twice.
        if piece.kind == "days" and gap in (" ", ", ", " ("):
            return True
    return all(earlier.kind != piece.kind for earlier in run)
