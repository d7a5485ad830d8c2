"""Turning a message into changes. Whatever they do not hold is kept as a note in the owner's words."""

import re
from datetime import datetime, timedelta
from typing import Any

from contextsite import text
from sources.crm.models import Note, Reminder
from sources.crm.reading import collections, encounters, mentions, profiles, records, saves, tasks
from sources.crm.reading.clauses import REMIND, clauses
from sources.crm.reading.people import read_employer
from sources.crm.reading.plan import Plan

# A longer message is a document, and is kept whole.
LONGEST_READ = 4000
# The same words again within this time were sent twice, and are no second note.
SAID_TWICE = timedelta(hours=1)
NOT_UNDERSTOOD = "I found no contact, reminder or meeting in that, so I kept it as a note in your words."
_NOTE = re.compile(r"(?:(?:add |make |take )?(?:a )?note(?: to self)? ?[:—–]|note (?:that|-) )\s*(\S.*)", re.I | re.S)


def is_plainly_a_filing(words: str) -> bool:
    line = text.one_line(words[:LONGEST_READ])
    return bool(
        re.match(REMIND, line, re.I) or encounters.MET.match(line) or _NOTE.match(line) or profiles.CONTACT.match(line)
    )


def read(words: str, now: datetime) -> tuple[list[dict[str, Any]], list[str]]:
    """The changes to make, and what to tell the owner."""
    plan = plan_for(words, now)
    contacts = [save for person in plan.people if (save := saves.contact(person))]
    plan.remarks += filter(None, map(saves.namesake_remark, plan.people))
    if not plan.needs_note:
        return [*contacts, *plan.changes], plan.remarks
    said = _NOTE.fullmatch(words)
    note = saves.note(plan, said[1] if said else words)
    if same := Note.objects.filter(body=note["body"], untrusted=False, created_at__gte=now - SAID_TWICE).first():
        # "In two hours" is a later time by now, so only its title shows that a reminder is the same one.
        titles = set(Reminder.objects.filter(created_at__gte=same.created_at).values_list("title", flat=True))
        changes = [change for change in plan.changes if change.get("title") not in titles]
        return [*contacts, *changes], plan.remarks if plan.undated else []
    return [*contacts, note, *plan.changes], plan.remarks


def plan_for(words: str, now: datetime) -> Plan:
    plan = Plan(words, now)
    is_a_note = bool(_NOTE.fullmatch(words))
    if not is_a_note and len(words) <= LONGEST_READ:
        if records.record(plan):
            return plan
        for clause in _parts(plan):
            read_clause(plan, clause)
    if not (plan.people or plan.changes or plan.remarks):
        plan.needs_note = True
        plan.remarks += [] if is_a_note else [NOT_UNDERSTOOD]
    if plan.people:
        mentions.attach_details(plan.people, words)
        encounters.drop_venues(plan)
    return plan


def read_clause(plan: Plan, clause: str) -> None:
    if not any(reader(plan, clause) for reader in _READERS):
        plan.needs_note = True
    if len(plan.latest) == 1:
        read_employer(plan.latest[0], clause, plan.words)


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
    profiles.new_job,
    profiles.card,
    profiles.introduction,
    encounters.appointment,
)
