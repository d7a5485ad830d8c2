"""What the CRM adds to the rundown."""

from datetime import date, timedelta

from django.utils import timezone

from contextsite import text
from contextsite.dates import clock
from inbox.briefs import Line, Section
from inbox.models import Update
from sources.crm import upcoming
from sources.crm.models import Contact, Reminder

MOST = 10
BIRTHDAY_NOTICE = timedelta(days=3)


def all_sections() -> list[Section]:
    today = clock.local().date()
    return [overdue(), later_today(), birthdays(today, today + BIRTHDAY_NOTICE), keep_in_touch(today)]


def reminder_line(reminder: Reminder) -> Line:
    url = reminder.get_absolute_url()
    data = {"id": reminder.pk, "title": reminder.title, "due_at": reminder.due_at.isoformat(), "url": url}
    return Line(f"{text.link(reminder.title, url)}, due {clock.describe(reminder.due_at)}", data, reminder.untrusted)


def overdue() -> Section:
    """Past due and not done, but with no open item in the queue to say so."""
    queued = Update.objects.filter(is_open=True, reminder_id__isnull=False).values("reminder_id")
    due = (
        Reminder.objects.filter(status="pending", due_at__lte=timezone.now()).exclude(pk__in=queued).order_by("due_at")
    )
    return Section("overdue", "Overdue", [reminder_line(one) for one in due[:MOST]], due.count(), "/crm/reminders/")


def later_today() -> Section:
    tomorrow = clock.start_of(clock.local().date() + timedelta(days=1))
    due = Reminder.objects.filter(status="pending", due_at__gt=timezone.now(), due_at__lt=tomorrow).order_by("due_at")
    return Section("later", "Later today", [reminder_line(one) for one in due[:MOST]], due.count(), "/crm/reminders/")


def _person(contact: Contact, fact: str) -> Line:
    url = contact.get_absolute_url()
    return Line(
        f"{text.link(str(contact), url)}, {fact}",
        {"id": contact.pk, "title": str(contact), "url": url},
        contact.untrusted,
    )


def birthdays(start: date, end: date) -> Section:
    found = upcoming.birthdays(start, end)
    lines = [
        _person(one.contact, (f"turns {one.age} on " if one.age else "") + clock.describe(one.day))
        for one in found[:MOST]
    ]
    return Section("birthdays", "Birthdays", lines, len(found), "/crm/contacts/")


def keep_in_touch(today: date) -> Section:
    found = upcoming.due_to_keep_in_touch(today)
    lines = [
        _person(
            one.contact, f"last in touch {clock.describe(one.last_touch)}" if one.last_touch else "nothing on file yet"
        )
        for one in found[:MOST]
    ]
    return Section("keep_in_touch", "Time to get in touch", lines, len(found), "/crm/contacts/")
