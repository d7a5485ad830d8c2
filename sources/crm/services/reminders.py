"""Reminders. The sweep in scheduling/ fires them, and moves a repeating one to its next occurrence."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from django.utils import timezone

from contextsite import dates, options
from contextsite.changes.log import Log, recording
from contextsite.changes.models import Filing
from contextsite.dates import clock
from contextsite.errors import Invalid
from contextsite.identity.caller import Caller
from sources.crm.models import Reminder
from sources.crm.services import links, moments, rows

if TYPE_CHECKING:
    from sources.crm.operations import SaveReminder


def save(caller: Caller, change: "SaveReminder", now: datetime) -> str:
    with recording(caller) as log:
        reminder = rows.get(Reminder, change.id) if change.id else Reminder()
        rows.require(reminder.title if change.title is None else change.title, "title", "A reminder needs a title.")
        rows.require(change.due != "" and (change.id or change.due or change.repeat), "due", "When is it due?")
        _schedule(reminder, change.due, change.repeat, now, reanchor=change.reanchor)
        if not (change.id or change.new):
            same = {"title": change.title, "due_at": reminder.due_at, "repeat": reminder.repeat}
            reminder = Reminder.objects.filter(status=Reminder.Status.PENDING, **same).first() or reminder
        rows.assign(reminder, change, "title", "notes", "status")
        _store(log, reminder)
        return links.link_people(log, reminder, change.contacts, replace=bool(change.id))


def complete(caller: Caller, reminder_id: int, occurrence: datetime | None = None) -> Filing | None:
    """Done. For a repeating reminder that means one occurrence: the one given, or else the one at hand.

    The sweep has already moved past an occurrence that has fired, so completing that one changes nothing.
    """
    with recording(caller) as log:
        reminder = rows.get(Reminder, reminder_id)
        if not reminder.repeat:
            reminder.status = Reminder.Status.DONE
        elif reminder.status == Reminder.Status.PENDING and _is_at_hand(reminder, occurrence):
            start, after = datetime.fromisoformat(reminder.anchor), max(reminder.due_at, timezone.now())
            if following := dates.next_occurrence(reminder.repeat, start=start, after=after, zone=clock.zone()):
                _move(reminder, following)
            else:
                reminder.status = Reminder.Status.DONE
        _store(log, reminder)
    return log.filing


def reschedule(caller: Caller, reminder_id: int, until: str | datetime) -> Filing | None:
    """Move it, and reopen it. Of a repeating one only the next occurrence moves, unless the words carry a repeat."""
    words = until if isinstance(until, str) else until.isoformat()
    rows.require(words.strip(), "due", "Until when?")
    with recording(caller) as log:
        reminder = rows.get(Reminder, reminder_id)
        _schedule(reminder, words.strip(), None, timezone.now())
        reminder.status = Reminder.Status.PENDING
        _store(log, reminder)
    return log.filing


def _store(log: Log, reminder: Reminder) -> None:
    """`fired_for` is the sweep's, which may have written it since this row was read."""
    if reminder.pk:
        log.editing(reminder)
        reminder.save(update_fields=["title", "notes", "due_at", "repeat", "anchor", "zone", "status", "tags"])
    else:
        rows.store(log, reminder)


def _is_at_hand(reminder: Reminder, occurrence: datetime | None) -> bool:
    """Whether "done" means the occurrence in `due_at`, and not the one that last fired."""
    now = timezone.now()
    if occurrence is not None:
        return occurrence == reminder.due_at
    if reminder.fired_for is None or reminder.due_at <= now:
        return True
    is_today = clock.local(reminder.due_at).date() == clock.local(now).date()
    return is_today and reminder.due_at - now < now - reminder.fired_for


def _move(reminder: Reminder, due_at: datetime) -> None:
    if reminder.pk is None or reminder.due_at.timestamp() != due_at.timestamp():
        reminder.due_at, reminder.zone, reminder.status = due_at, clock.zone().key, Reminder.Status.PENDING


def _schedule(
    reminder: Reminder, due: str | None, repeat: str | None, now: datetime, *, reanchor: bool = False
) -> None:
    rule = reminder.repeat if repeat is None else _rule(repeat, now)
    is_new_rule = rule != reminder.repeat
    found = moments.resolve(due, "due", now) if due else None
    if found is None and reminder.pk is None:
        rows.require(rule, "due", "When is it due?")
        found = moments.resolve("today", "due", now)
    if found and found.at:
        due_at = found.at
        if found.repeat and not (is_new_rule and rule):
            rule, reanchor = found.repeat, True
        elif is_new_rule and rule and not isinstance(found.when, datetime):
            due_at = _first(rule, due_at, max(now, due_at - timedelta(seconds=1)))
        _move(reminder, due_at)
    elif is_new_rule and rule:
        _move(reminder, _first(rule, reminder.due_at, reminder.due_at - timedelta(seconds=1)))
    if is_new_rule or reanchor:
        reminder.repeat = rule
        reminder.anchor = _wall_time(reminder.due_at).isoformat() if rule else ""


def _wall_time(moment: datetime) -> datetime:
    return clock.local(moment).replace(tzinfo=None, microsecond=0)


def _first(rule: str, start: datetime, after: datetime) -> datetime:
    if first := dates.next_occurrence(rule, start=_wall_time(start), after=after, zone=clock.zone()):
        return first
    raise Invalid("That repeat has no date left.", field="repeat")


def _rule(words: str, now: datetime) -> str:
    is_day_first = options.OWNER_DATE_ORDER.get() == "DMY"
    try:
        return dates.parse_repeat(words, now=now, zone=clock.zone(), order="DMY" if is_day_first else "MDY")
    except ValueError as error:
        raise Invalid(str(error), field="repeat") from None
