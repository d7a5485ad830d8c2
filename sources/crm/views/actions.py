"""The buttons. Each answers with a toast that can undo it."""

from contextlib import suppress
from datetime import datetime

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from contextsite import text
from contextsite.changes.log import recording
from contextsite.changes.views import undo_path
from contextsite.dates import clock
from contextsite.errors import Invalid
from contextsite.identity.access import caller_of
from contextsite.web.pages import back
from sources.crm.models import KINDS, Reminder
from sources.crm.services import merging, reminders, rows


@require_POST
def delete(request: HttpRequest, kind: str, pk: int) -> HttpResponse:
    row, caller = get_object_or_404(KINDS[kind], pk=pk), caller_of(request)
    with recording(caller) as log:
        rows.delete(caller, kind, pk)
    messages.success(request, f"Deleted “{text.shorten(str(row), 60)}”.", extra_tags=undo_path(log.filing))
    return redirect(row.collection if kind == "record" else row.plural)


@require_POST
def done(request: HttpRequest, pk: int) -> HttpResponse:
    """`occurrence` is the `due_at` that the button was shown beside, so a second press skips nothing."""
    occurrence = None
    with suppress(ValueError):
        occurrence = datetime.fromisoformat(request.POST.get("occurrence", ""))
    filing = reminders.complete(caller_of(request), pk, occurrence)
    reminder = rows.get(Reminder, pk)
    goes_on = reminder.status == Reminder.Status.PENDING
    said = f"Done. It is next due {clock.describe(reminder.due_at)}." if goes_on else "Done."
    return back(request, said, default=reminder.get_absolute_url(), undo=undo_path(filing))


@require_POST
def snooze(request: HttpRequest, pk: int) -> HttpResponse:
    try:
        filing = reminders.reschedule(caller_of(request), pk, text.one_line(request.POST.get("until", "")))
    except Invalid as error:
        messages.error(request, error.message)
        return back(request, default=Reminder.path(pk))
    said = f"Moved to {clock.describe(rows.get(Reminder, pk).due_at)}."
    return back(request, said, default=Reminder.path(pk), undo=undo_path(filing))


@require_POST
def merge(request: HttpRequest) -> HttpResponse:
    duplicate, into = (text.one_line(request.POST.get(name, "")) for name in ("duplicate", "into"))
    try:
        filing = merging.merge(caller_of(request), duplicate, into)
    except Invalid as error:
        messages.error(request, error.message)
        return back(request, default="/crm/contacts/")
    return back(request, "Merged. Nothing was dropped.", default="/crm/contacts/", undo=undo_path(filing))
