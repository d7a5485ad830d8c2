"""The CRM in the change log and in search."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from django.dispatch import receiver

from contextsite import dates
from contextsite.changes import trackers
from contextsite.changes.log import records_changed
from contextsite.changes.rows import RowTracker
from contextsite.changes.trackers import State
from contextsite.database import chunks
from contextsite.dates import clock
from sources.crm import documents, selection
from sources.crm.models import KINDS, Company, Contact, ContactEmail, ContactPhone, Reminder
from sources.search import searchables


class ContactTracker(RowTracker):
    def snapshots(self, ids: Sequence[str]) -> dict[str, State]:
        """Notes each company's name for the receipt, which then needs no query per contact."""
        states = super().snapshots(ids)
        wanted = list({state["company_id"] for state in states.values()} - {None})
        clean = Company.objects.filter(untrusted=False).values_list("pk", "name")
        names = {pk: name for some in chunks(wanted) for pk, name in clean.filter(pk__in=some)}
        for state in states.values():
            state["_bookkeeping"]["company"] = names.get(state["company_id"], "")
        return states


class ReminderTracker(RowTracker):
    """While a series is at its start, its state has no `due_at`: the anchor says it.

    So `due_at` is no part of what filing the series changed, and the sweep can move it on without blocking that undo.
    """

    def discards(self, before: State, after: State) -> bool:
        """Dropping one, or ending a series."""
        return after["status"] != before["status"] and (after["status"] == "dropped" or bool(after["repeat"]))

    def snapshots(self, ids: Sequence[str]) -> dict[str, State]:
        states = super().snapshots(ids)
        for state in states.values():
            if state["anchor"] and _due(state) == _due({**state, "due_at": None}):
                state["due_at"] = None
        return states

    def restore(self, object_id: str, state: State) -> None:
        super().restore(object_id, {**state, "due_at": _due(state)})


def _due(state: State) -> datetime:
    if state["due_at"]:
        return datetime.fromisoformat(state["due_at"])
    return dates.localize(datetime.fromisoformat(state["anchor"]), ZoneInfo(state["zone"])).astimezone(UTC)


def _describe(kind: str, state: State) -> tuple[str, str]:
    parts: list[str] = []
    if kind == "contact":
        company = state.get("_bookkeeping", {}).get("company")
        parts = [" at ".join(filter(None, [state["role"], company])), *(one["address"] for one in state["emails"][:1])]
        if state["birth_month"]:
            born = Contact(birth_month=state["birth_month"], birth_day=state["birth_day"])
            parts.append(f"birthday {born.birthday_in_words}")
        if weeks := state["keep_in_touch_weeks"]:
            parts.append("keep in touch every " + ("week" if weeks == 1 else f"{weeks} weeks"))
    elif kind == "reminder":
        parts = [clock.describe(_due(state)), dates.describe_repeat(state["repeat"])]
        parts += [] if state["status"] == Reminder.Status.PENDING else [state["status"]]
    elif kind == "meeting":
        parts = [clock.describe(datetime.fromisoformat(state["starts_at"]))]
    elif kind == "collection":
        parts = [", ".join(field["name"] for field in state["fields"])]
    elif kind == "record":
        parts = [documents.shown_value(value) for value in list(state["values"].values())[:4]]
    title = state.get("title") or state.get("name") or state["name_key"]
    return title, " · ".join(part for part in parts if part and part != title)


def _contacts(ids: Sequence[str]) -> Iterable[Contact]:
    """Prefetching builds two query sets for every row, which an import of thousands feels."""
    found = {row.pk: row for row in Contact.objects.select_related("company").filter(pk__in=ids).order_by()}
    for contact in found.values():
        contact.addresses_and_phones = []
    for model in (ContactEmail, ContactPhone):
        for detail in model.objects.filter(contact__in=list(found)):
            found[detail.contact_id].addresses_and_phones.append(detail)
    return found.values()


def _entries(kind: str, ids: Sequence[str]) -> dict[str, searchables.Entry]:
    return {
        str(row.pk): searchables.Entry(
            title=str(row),
            body="\n".join(filter(None, [documents.prose(row), "" if kind == "note" else _facts(row)])),
            uri=row.get_absolute_url(),
            untrusted=documents.is_marked(row),
            keywords=_facts(row) if kind == "note" else "",
            metadata=documents.metadata(row),
        )
        for some in chunks(ids)
        for row in (_contacts(some) if kind == "contact" else selection.rows_of(kind).filter(pk__in=some))
    }


_facts = partial(documents.facts, dated=False)


def _all_ids(kind: str) -> list[str]:
    return [str(pk) for pk in KINDS[kind].objects.order_by("pk").values_list("pk", flat=True)]


@receiver(records_changed)
def _refresh_those_that_name_it(kind: str, ids: Sequence[str], together: Mapping[str, Sequence[str]], **_: Any) -> None:
    if kind in ("company", "contact", "project", "collection"):
        from sources.search import index

        naming: dict[str, set[str]] = {}
        for _id, other_kind, other_id in trackers.trackers[kind].referrers(ids):
            naming.setdefault(other_kind, set()).add(other_id)
        for other_kind, other_ids in naming.items():
            index.refresh(other_kind, sorted(other_ids.difference(together.get(other_kind, ()))))


_SPECIAL: dict[str, Any] = {
    "contact": partial(ContactTracker, children=["emails", "phones"]),
    "reminder": partial(ReminderTracker, bookkeeping=["fired_for"], routine_fields=["status", "due_at", "zone"]),
}
for _kind, _model in KINDS.items():
    trackers.register(
        _SPECIAL.get(_kind, RowTracker)(_kind, _model, describe=partial(_describe, _kind), url=_model.path)
    )
    searchables.register(searchables.Searchable(_kind, "crm", partial(_entries, _kind), partial(_all_ids, _kind)))
