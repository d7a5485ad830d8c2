"""Turning a message into changes. Whatever they do not hold is kept as a note in the owner's words."""

import re
from datetime import datetime, timedelta
from typing import Any

from contextsite import text
from sources.crm.models import Note
from sources.crm.reading import collections, encounters, mentions, profiles, records, saves, tasks
from sources.crm.reading.clauses import REMIND, clauses
from sources.crm.reading.plan import Plan

# A longer message is a document, and is kept whole.
LONGEST_READ = 4000
WAITS_FOR_A_DATE = timedelta(minutes=15)
NOT_UNDERSTOOD = "I found no contact, reminder or meeting in that, so I kept it as a note in your words."
_NOTE = re.compile(r"(?:(?:add |make |take )?(?:a )?note(?: to self)? ?[:—–]|note (?:that|-) )\s*(\S.*)", re.I | re.S)


def is_plainly_a_filing(words: str) -> bool:
    line = text.one_line(words[:LONGEST_READ])
    return bool(
        re.match(REMIND, line, re.I) or encounters.MET.match(line) or _NOTE.match(line) or profiles.CONTACT.match(line)
    )


def read(words: str, now: datetime) -> tuple[list[dict[str, Any]], list[str]]:
    """The changes to make, and what to tell the owner."""
    plan = Plan(words, now)
    if said := _NOTE.fullmatch(words):
        return [saves.note(plan, said[1], [])], []
    if len(words) <= LONGEST_READ and records.record(plan):
        return [*plan.changes, *([saves.note(plan, words, [])] if plan.needs_note else [])], plan.remarks
    if dated := _answer_to_when(plan):
        return dated, []
    for clause in _parts(plan) if len(words) <= LONGEST_READ else []:
        if not any(reader(plan, clause) for reader in _READERS):
            plan.needs_note = True
    if not (plan.people or plan.changes or plan.remarks):
        return [saves.note(plan, words, [])], [NOT_UNDERSTOOD]
    if plan.people:
        mentions.attach_details(plan.people, words)
    contacts = [save for person in plan.people if (save := saves.contact(person))]
    note = [saves.note(plan, words, plan.people)] if plan.needs_note else []
    return [*contacts, *note, *plan.changes], plan.remarks


def _answer_to_when(plan: Plan) -> list[dict[str, Any]]:
    """A bare date, just after a reminder was kept as a note for want of one, sets that reminder."""
    if not plan.is_only_a_date(plan.words):
        return []
    last = Note.objects.order_by("pk").last()
    if last is None or last.untrusted or last.created_at < plan.now - WAITS_FOR_A_DATE or len(last.body) > LONGEST_READ:
        return []
    earlier = Plan(last.body, plan.now)
    for clause in _parts(earlier):
        any(reader(earlier, clause) for reader in _READERS)
    if len(earlier.undated) != 1:
        return []
    clause, people = earlier.undated[0]
    dated = Plan(last.body, plan.now, latest=people)
    tasks.reminder(dated, f"{clause.rstrip(' .!?')} {plan.words}")
    return dated.changes


def _parts(plan: Plan) -> list[str]:
    """A date that stands alone, as in "Tomorrow, remind me to...", belongs to the clause beside it."""
    parts: list[str] = []
    waiting = ""
    for clause in clauses(plan.words):
        if plan.is_only_a_date(clause):
            waiting += f"{clause.rstrip('.')} "
        else:
            parts.append(waiting + clause)
            waiting = ""
    return [*parts[:-1], f"{''.join(parts[-1:]).rstrip('.')} {waiting}".strip()] if waiting else parts


def _collection(plan: Plan, clause: str) -> bool:
    if change := collections.collection(clause):
        plan.changes.append(change)
    return change is not None


_READERS = (
    profiles.keep_in_touch,
    profiles.new_contact,
    encounters.met,
    encounters.meeting,
    tasks.reminder,
    profiles.birthday,
    profiles.address_or_number,
    _collection,
    profiles.introduction,
)
