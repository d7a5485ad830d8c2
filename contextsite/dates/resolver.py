"""Find the one date that a sentence means."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, tzinfo
from functools import reduce
from operator import add

from .folding import Folded
from .moments import moment_of
from .phrases import DAY_KINDS, Phrase, find_phrases
from .pieces import Order, Preference, Scene, Unsure, impossible
from .recurrence import localize
from .rrule import read_rule
from .series import series_of

MAX_LENGTH = 10_000
MAX_REPEAT_LENGTH = 500
_FOREIGN_DATE = re.compile(r"(?:\w{2,10},? )?\d\d?\.? (?:de )?[^\W\d]{3,10}\.? (?:de )?(?:19|20)\d\d")


@dataclass(frozen=True)
class Resolution:
    when: date | datetime | None = None  # a date if no time was said; for a repeat, its first occurrence
    at: datetime | None = None  # `when`, with the default hour filled in
    repeat: str = ""  # an RRULE body
    spans: tuple[tuple[int, int], ...] = ()  # where the date words are in the text
    doubt: str = ""  # a question for the owner, when the words do not settle a date


def resolve(
    text: str,
    *,
    now: datetime,
    zone: tzinfo,
    order: Order = "MDY",
    default_hour: int = 9,
    prefer: Preference = "future",
) -> Resolution:
    """The date in a sentence, a phrase or an ISO string, written at `now`. No text makes this raise."""
    if len(text) > MAX_LENGTH:
        return Resolution(doubt=f"That is over {MAX_LENGTH:,} characters. Which date do you mean?")
    now = now.astimezone(zone) if now.tzinfo else localize(now, zone)
    scene = Scene(Folded(text), now, zone, order, prefer, default_hour)
    phrases = find_phrases(scene)
    try:
        if any("repeat" in phrase.kinds for phrase in phrases):
            series = series_of(phrases, scene)
            when = series.first if series.timed else series.first.date()
            return Resolution(when, series.first, str(series.rule), _spans(series.phrase, scene))
        phrases = [phrase for phrase in phrases if phrase.kinds - {"count", "length", "shift"}]
        if not phrases:
            return _foreign(scene)
        when, phrase = _choose(_gather(phrases, scene), scene)
        return Resolution(when, _filled(when, scene), "", _spans(phrase, scene))
    except Unsure as question:
        return Resolution(doubt=str(question))
    except (ValueError, OverflowError):
        return Resolution(doubt=impossible(phrases[0].typed(scene) if phrases else text))


def _gather(phrases: list[Phrase], scene: Scene) -> list[Phrase]:
    """Drop dates that only describe something, and join a lone time to its day."""
    asked = [phrase for phrase in phrases if scene.follows(phrase.spans[0][0], "remind (?:me|us)")]
    main = [phrase for phrase in phrases if not _incidental(phrase, scene)] or phrases
    if asked and scene.precedes(asked[0].spans[0][1], r",? (?:to|about|that|of)\b"):
        if _is_dated(asked[0]) or not any(map(_is_dated, main)):
            main = asked[:1] + [
                p for p in main if not _is_dated(p) and not asked[0].kinds & {"clock", "part"}
            ]
    times = [phrase for phrase in main if not _is_dated(phrase)]
    days = [phrase for phrase in main if _is_dated(phrase)]
    kinds = [kind for phrase in times for kind in phrase.kinds]
    if not times or len(kinds) != len(set(kinds)):
        return main
    clock = reduce(add, times)
    if not days:
        return [clock]
    position = clock.spans[0][0]
    day = min(days, key=lambda p: min(abs(p.spans[0][0] - position), abs(p.spans[0][1] - position)))
    if day.kinds & {"clock", "instant"} or ((offset := day.value("offset")) and offset.seconds):
        return main
    if len(days) == 1 and re.search(r"[;\n]|[.!?] ", _between(day, clock, scene)) and _is_past(day, scene):
        return main
    return [phrase + clock if phrase is day else phrase for phrase in days]


def _between(one: Phrase, other: Phrase, scene: Scene) -> str:
    (_, start), (end, _) = sorted((one.spans[0], other.spans[0]))
    return scene.words.text[start:end]


def _is_past(phrase: Phrase, scene: Scene) -> bool:
    return any(days[0] < scene.today for days in phrase.values("days"))


def _is_dated(phrase: Phrase) -> bool:
    part = phrase.value("part")
    return bool(phrase.kinds & (DAY_KINDS | {"doubt"})) or bool(part and part[1] is not None)


def _incidental(phrase: Phrase, scene: Scene) -> bool:
    """As in "Friday's meeting", "the 3pm call" or "now"."""
    start, end = phrase.pieces[0].start, phrase.pieces[-1].end
    return (
        scene.precedes(end, "'s")
        or phrase.value("instant") is scene.now
        or (scene.follows(start, "the|our|my|your") and scene.precedes(end, " [a-z]"))
    )


def _choose(phrases: list[Phrase], scene: Scene) -> tuple[date | datetime, Phrase]:
    """The one date on the preferred side of now. Today competes on both sides."""
    found: list[tuple[date | datetime, Phrase]] = []
    for phrase in phrases:
        period = phrase.value("period")
        if len(phrases) > 1 and phrase.kinds == {"period"} and period[2] is None:
            continue  # "this week" is background when a day is named too
        try:
            found.append((moment_of(phrase, scene), phrase))
        except Unsure:
            raise
        except (ValueError, OverflowError):
            raise Unsure(impossible(phrase.typed(scene))) from None
    if not found:
        raise Unsure(f"Which day do you mean by “{phrases[0].typed(scene)}”?")

    def side(when: date | datetime) -> int:
        days = ((when.date() if isinstance(when, datetime) else when) - scene.today).days
        return days if scene.prefer == "future" else -days

    preferred = [(when, phrase) for when, phrase in found if side(when) >= 0] or found
    # "Met Ana today, follow up on Friday": the past tense shows that today is not the one to come.
    if scene.prefer == "future":
        preferred = [
            item for item in preferred if side(item[0]) or not _reported(item[1], scene)
        ] or preferred
    else:
        preferred = [item for item in preferred if not _planned(item[1], scene)] or preferred
    when, phrase = preferred[0]
    for other, rival in preferred[1:]:
        if other != when:
            raise Unsure(f"Do you mean “{phrase.typed(scene)}” or “{rival.typed(scene)}”?")
    return when, reduce(add, (phrase for _, phrase in preferred))


def _clause_before(phrase: Phrase, scene: Scene) -> str:
    start = phrase.spans[0][0]
    return re.split(r"[,;.\n]| and ", scene.words.text[max(0, start - 80) : start])[-1]


def _reported(phrase: Phrase, scene: Scene) -> bool:
    return bool(
        re.search(r"\b(?:met|spoke|saw|had|was|were|sent|got|\w{2,}[^e]ed)\b", _clause_before(phrase, scene))
    )


def _planned(phrase: Phrase, scene: Scene) -> bool:
    return bool(
        re.search(r"\b(?:will|follow[ -]up|due|remind|need to)\b|'ll\b", _clause_before(phrase, scene))
    )


def _filled(when: date | datetime, scene: Scene) -> datetime:
    if isinstance(when, datetime):
        return when
    return localize(datetime.combine(when, time(scene.default_hour)), scene.zone)


def _spans(phrase: Phrase, scene: Scene) -> tuple[tuple[int, int], ...]:
    # "Friday's" cannot be cut out of a title.
    spans = {span for span in phrase.spans if not scene.precedes(span[1], "'s")}
    return tuple(sorted(scene.words.span(*span) for span in spans))


def _foreign(scene: Scene) -> Resolution:
    """A whole text such as "10 juin 2027" goes to dateparser, which is too slow and too eager for more."""
    if not _FOREIGN_DATE.fullmatch(scene.words.text):
        return Resolution()
    import dateparser

    parsed = dateparser.parse(
        scene.words.text,
        languages=["de", "fr", "es", "it", "pt", "nl"],
        settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]},
    )
    if parsed is None:
        return Resolution()
    span = scene.words.span(0, len(scene.words.text))
    return Resolution(parsed.date(), _filled(parsed.date(), scene), "", (span,))


def without_dates(text: str, resolution: Resolution) -> str:
    """The text with its date words cut out, and the seams tidied."""
    for start, end in sorted(resolution.spans, reverse=True):
        before, after = text[:start].rstrip(), text[end:].lstrip()
        if before[-1:] + after[:1] in ("()", "[]", '""', "“”"):
            before, after = before[:-1].rstrip(), after[1:].lstrip()
        if not before or before[-1] in ".!?":
            after = after.lstrip(" ,;:.-–—")
        elif not after or after[0] in ",;:.!?)":
            paired = before[-1] == after[:1] == ","
            before, after = before.rstrip(" ,;:-–—"), " " + after[1:] if paired else after
        text = before + ("" if after[:1] in ",;:.!?)" else " ") + after
    return " ".join(text.split())


def parse_repeat(text: str, *, now: datetime | None = None, zone: tzinfo = UTC, order: Order = "MDY") -> str:
    """Words or an RRULE as a checked RRULE body; empty for no repeat. `now` places "until June"."""
    if len(text) > MAX_REPEAT_LENGTH:
        raise ValueError(f"A repeat can be at most {MAX_REPEAT_LENGTH} characters long.")
    if "=" in text:
        return str(read_rule(text))
    words = Folded(text).text.rstrip(".")
    if words in ("", "never", "none", "no", "once"):
        return ""
    scene = Scene(Folded(text), (now or datetime.now(UTC)).astimezone(zone), zone, order, "future", 9)
    # Where only a repeat can be meant, "Tuesday" and "the last Friday of the month" are repeats too.
    bare = re.sub(r"^(?:repeats? )?(?:on )?(?:the )?", "", words)
    for reading in (words, f"every {bare}", f"every month on the {bare}"):
        scene = replace(scene, words=Folded(reading))
        phrases = find_phrases(scene)
        if not any(phrase.kinds & {"repeat", "doubt"} for phrase in phrases):
            continue
        if re.search(r"\b(?:except|excluding|not|but|unless|skip\w*)\b", reading):
            raise ValueError(
                "A repeat cannot have exceptions. Name its days, as in “every Monday to Thursday”."
            )
        try:
            series = series_of(phrases, scene)
        except OverflowError:
            raise ValueError(impossible(text)) from None
        if reading != words and without_dates(reading, Resolution(spans=_spans(series.phrase, scene))):
            continue
        rule = series.rule
        if series.timed and rule.freq != "HOURLY" and not rule.hours:
            rule = replace(rule, hours=(series.first.hour,), minutes=(series.first.minute,))
        return str(rule)
    raise ValueError(
        f"“{' '.join(text.split())[:80]}” is not a repeat. "
        "Try “weekly”, “every other Tuesday” or “the last Friday of the month”."
    )
