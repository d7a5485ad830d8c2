"""Reading the owner's answer to "When should it be?" or "Who did you mean?"."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from contextsite.agent.models import Trace
from contextsite.changes.models import Change, Filing
from contextsite.dates import clock
from sources.crm.models import KINDS, Contact, name_key
from sources.crm.reading import filings, saves
from sources.crm.reading.people import Person, read_people
from sources.crm.reading.plan import Plan
from sources.crm.services import matching

WAITS = timedelta(minutes=15)
LONGEST = 100
_DATE_WORDS = 6
_YES = re.compile(r"y|yes|yeah|yep|yup|correct|right|that one|that'?s (?:right|her|him|them|the one)")
_FILLER = re.compile(r"\b(?:yes|no|sorry|i meant?|it'?s|it was|the one|the|from|at|of)\b|[(),.!]")


def read(words: str, now: datetime) -> tuple[list[dict[str, Any]], str]:
    """The changes that the answer settles, and what to tell the owner. There are none if nothing was just asked."""
    if len(words) > LONGEST or not (exchange := _exchange(now)):
        return [], ""
    earlier = filings.plan_for(exchange[-1].words, exchange[-1].created_at)
    made = Change.objects.filter(filing__in=exchange, action=Change.Action.CREATED)
    rows = [
        row
        for change in made.filter(kind__in=("note", "meeting", "reminder"))
        for row in KINDS[change.kind].objects.filter(pk=change.object_id, untrusted=False)
        if change.filing_id == exchange[-1].pk or _gave_a_date(change.filing)
    ]
    if Plan(words, now).is_only_a_date(words) and (dated := _when(earlier, rows, words.strip(" .!"), now)):
        return dated, ""
    return _who(earlier, rows, words)


def _exchange(now: datetime) -> list[Filing]:
    """The filings that rules made just now, latest first, back to the last that kept a note or a meeting."""
    found = []
    for filing in Filing.objects.filter(created_at__gte=now - WAITS, undone_at=None).exclude(words="")[:4]:
        is_by_rule = filing.run_id and Trace.objects.filter(pk=filing.run_id, path=Trace.Path.RULES).exists()
        if filing.untrusted or not is_by_rule:
            break
        found.append(filing)
        kept = filing.changes.filter(kind__in=("note", "meeting"), action=Change.Action.CREATED)
        if kept.exists() and not _gave_a_date(filing):
            return found
    return []


def _gave_a_date(filing: Filing) -> bool:
    return Plan(filing.words, filing.created_at).is_only_a_date(filing.words)


def _when(earlier: Plan, rows: list[Any], answer: str, now: datetime) -> list[dict[str, Any]]:
    if len(earlier.undated) != 1 or not rows:
        return []
    clause, people = earlier.undated[0]
    dated = Plan(earlier.words, now, latest=people)
    filings.read_clause(dated, next(_with_date(clause, answer, now), ""))
    linked = [contact for row in rows for contact in row.contacts.all()]
    for change in dated.changes:
        change["contacts"] = [_already_meant(link, linked) for link in change.get("contacts", [])]
        # A second date corrects the first.
        change["id"] = next((row.pk for row in rows if row.kind != "note" and row.title == change.get("title")), None)
    return dated.changes


def _with_date(clause: str, answer: str, now: datetime) -> Iterator[str]:
    """The answer goes at the end, or else in place of the fewest words that made the date doubtful."""
    words = clause.rstrip(" .!?").split()
    tries = [[*words, answer]] + [
        [*words[:at], answer, *words[at + size :]]
        for size in range(1, _DATE_WORDS + 1)
        for at in range(1, min(len(words) - size + 1, 40))
        if "or" not in words[at - 1 : at] + words[at + size : at + size + 1]
    ]
    today = clock.start_of(clock.local(now).date())
    return (line for line in map(" ".join, tries) if (at := clock.resolve(line, now=now).at) and at >= today)


def _already_meant(link: str, linked: list[Contact]) -> int | str:
    found = set(linked).intersection(matching.partly_named(link))
    return found.pop().pk if len(found) == 1 else link


def _who(earlier: Plan, rows: list[Any], answer: str) -> tuple[list[dict[str, Any]], str]:
    for person in earlier.people or map(Person, saves.note(earlier, earlier.words)["contacts"]):
        could_be = matching.partly_named(person.name)
        unlinked = [row for row in rows if not row.contacts.filter(pk__in=could_be).exists()]
        if not unlinked:
            continue
        link: int | str
        if meant := _chosen(list(could_be[:200]), answer):
            link, person.on_file = meant.pk, meant
            person.company = "" if meant.company_id else person.company
        elif name := _new_name(person, answer):
            link = person.name = name
        else:
            continue
        changes = [saves.contact(person) or {}]
        for row in unlinked:
            contacts = [*row.contacts.values_list("pk", flat=True), link]
            changes.append({"op": f"save_{row.kind}", "id": row.pk, "contacts": contacts})
        return list(filter(None, changes)), f"Linked to {matching.could_be([meant]) if meant else link}."
    return [], ""


def _chosen(people: list[Contact], answer: str) -> Contact | None:
    """The one person whose name and company hold every word of the answer."""
    line = name_key(answer).replace("’", "'").strip(" .!")
    said = set() if _YES.fullmatch(line) else set(_FILLER.sub(" ", line).split())
    if not said and not _YES.fullmatch(line):
        return None
    found = [one for one in people if said <= set(_FILLER.sub(" ", name_key(f"{one} {one.company or ''}")).split())]
    return found[0] if len(found) == 1 else None


def _new_name(person: Person, answer: str) -> str:
    """ "Robin Oak" is a new contact. Without its capitals it could be any two words about Robin."""
    line = re.sub(r"(?i)^(?:no,? )?(?:i meant? )?", "", answer.strip(" .!"))
    people, end = read_people(line)
    if len(people) != 1 or end < len(line) or line.islower() or matching.namesakes(people[0].name):
        return ""
    if not name_key(people[0].name).startswith(f"{name_key(person.name)} "):
        return ""
    person.company = people[0].company or person.company
    return people[0].name
