"""Forms only gather text. Each turns what was changed into an operation, which checks it as it would a tool's."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django import forms
from django.db.models import Count
from django.urls import reverse_lazy

from contextsite import text
from contextsite.dates import clock
from contextsite.errors import Invalid
from sources.crm.documents import shown_value
from sources.crm.models import Collection, Contact, Project, Reminder

IN_WORDS = "In words, such as “next Friday 3pm”."


def line(label: str | None = None, help: str = "", **attrs: Any) -> forms.CharField:
    return forms.CharField(label=label, help_text=help, required=False, widget=forms.TextInput(attrs))


def lines(label: str | None = None, help: str = "", rows: int = 4) -> forms.CharField:
    return forms.CharField(label=label, help_text=help, required=False, widget=forms.Textarea({"rows": rows}))


def link(name: str, label: str, help: str = "") -> forms.CharField:
    """A name, with suggestions fetched as it is typed."""
    suggested = {
        "list": f"suggested-{name}",
        "autocomplete": "off",
        "hx-get": reverse_lazy("crm-suggestions"),
        "hx-trigger": "input changed delay:150ms",
        "hx-target": f"#suggested-{name}",
    }
    return line(label, help, **suggested)


def choice(options: Iterable[tuple[str, Any]], label: str | None = None) -> forms.ChoiceField:
    return forms.ChoiceField(choices=list(options), label=label, required=False)


def people() -> forms.CharField:
    return link("contacts", "People", "Full names or addresses, separated by commas.")


def tags() -> forms.CharField:
    return line("Tags", "Separated by commas.")


def contact_labels(contacts: Iterable[Contact]) -> list[str]:
    """Names that lead back to exactly these people: one that could be misread carries its id."""
    contacts = list(contacts)
    alike = Contact.objects.filter(name_key__in=[one.name_key for one in contacts]).order_by()
    counts = dict(alike.values_list("name_key").annotate(Count("pk")))
    return [
        str(one) if counts[one.name_key] == 1 and re.fullmatch(r"[^,#@]+ [^,#@]+", str(one)) else _numbered(one)
        for one in contacts
    ]


def _numbered(contact: Contact) -> str:
    return f"{str(contact).replace(',', '')} #{contact.pk}"


def _split(words: str, separators: str = "\n") -> list[str]:
    return [part.strip() for part in re.split(f"[{separators}]", words) if part.strip()]


class ItemForm(forms.Form):
    def __init__(self, data: Any, row: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self.row = row
        if row:
            self.initial = {name: self.shown(name) for name in self.fields}
        next(iter(self.fields.values())).widget.attrs["autofocus"] = True

    def shown(self, name: str) -> Any:
        """The field's text for the row being edited."""
        value = getattr(self.row, name, None)
        if name == "contacts":
            return ", ".join(contact_labels(self.row.contacts.all()))
        if isinstance(value, datetime):
            return f"{clock.local(value):%Y-%m-%d %H:%M}"
        return text.shown(value)

    def parsed(self, name: str, value: Any) -> Any:
        return _split(value, ",") if name == "contacts" else value

    def edited(self) -> dict[str, Any]:
        """Only what was touched, so that saving cannot round a time or move a series."""
        given = {name: text.clean(v) if isinstance(v, str) else v for name, v in self.cleaned_data.items()}
        before = self.initial if self.row else {}
        return {name: value for name, value in given.items() if (value or "") != (before.get(name) or "")}

    def change(self) -> dict[str, Any]:
        return {name: self.parsed(name, value) for name, value in self.edited().items()}


class ContactForm(ItemForm):
    name = line()
    company = link("company", "Company")
    role = line()
    emails = lines("Email addresses", "One to a line.", 2)
    phones = lines("Phone numbers", "One to a line. A label is optional: “work: 555 0100”.", 2)
    birthday = line(help="“14 March”, with the year if you know it.")
    keep_in_touch_weeks = line("Keep in touch every", "A number of weeks.", inputmode="numeric")
    tags = tags()
    about = lines()
    extra = lines("Other details", "One to a line, such as “LinkedIn: ana-ruiz”.", 2)

    def shown(self, name: str) -> Any:
        if name in ("emails", "phones"):
            return "\n".join(map(str, getattr(self.row, name).all()))
        if name == "extra":
            return "\n".join(f"{label}: {text.one_line(str(value))}" for label, value in self.row.fields.items())
        return super().shown("birthday_in_words" if name == "birthday" else name)

    def parsed(self, name: str, value: Any) -> Any:
        if name in ("emails", "phones"):
            return _split(value, "\n,;" if name == "emails" else "\n")
        return value or 0 if name == "keep_in_touch_weeks" else value

    def change(self) -> dict[str, Any]:
        change = super().change()
        if "extra" in change:
            pairs = [one.partition(":") for one in _split(change.pop("extra"))]
            if not all(label and value.strip() for label, _, value in pairs):
                raise Invalid("Write each line as “Label: value”.", field="extra")
            change["fields"] = {label: value for label, _, value in pairs}
        return change


class CompanyForm(ItemForm):
    name = line()
    website = line()
    tags = tags()
    about = lines()


class ProjectForm(ItemForm):
    name = line()
    status = choice(Project.Status.choices)
    company = link("company", "Company")
    contacts = people()
    tags = tags()
    about = lines()


class MeetingForm(ItemForm):
    title = line()
    starts_at = line("Starts", IN_WORDS)
    ends_at = line("Ends", "A time, or a length such as “45 min”.")
    contacts = people()
    location = line()
    company = link("company", "Company")
    project = link("project", "Project")
    tags = tags()
    notes = lines()


class NoteForm(ItemForm):
    body = lines("Note", rows=8)
    title = line(help="Left empty, it is the note’s first line.")
    occurred_at = line("When", "In words, such as “last Tuesday”. Left empty, it is now.")
    contacts = people()
    companies = link("companies", "Companies", "Separated by semicolons.")
    project = link("project", "Project")
    tags = tags()

    def shown(self, name: str) -> Any:
        return "; ".join(map(str, self.row.companies.all())) if name == "companies" else super().shown(name)

    def parsed(self, name: str, value: Any) -> Any:
        return _split(value, ";") if name == "companies" else super().parsed(name, value)


class ReminderForm(ItemForm):
    title = line("Remind me to")
    due = line("When", IN_WORDS)
    repeat = line(help="Such as “weekly” or “the last Friday of the month”.")
    reanchor = forms.BooleanField(label="Move the whole series, not only the next one", required=False)
    status = choice(Reminder.Status.choices)
    contacts = people()
    tags = tags()
    notes = lines()

    def __init__(self, data: Any, row: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, row, initial)
        if not (row and row.repeat):
            del self.fields["reanchor"]
        if not row:
            del self.fields["status"]

    def shown(self, name: str) -> Any:
        if name == "repeat":
            return self.row.repeat_in_words
        return super().shown("due_at" if name == "due" else name)


class CollectionForm(ItemForm):
    name = line(help="Such as “Candidates”.")
    columns = lines(
        "Fields",
        "One to a line: “Role”, “Salary: number”, “Starts: date”, “Remote: yes/no” or “Stage: screen, onsite, offer”.",
        6,
    )
    tags = tags()
    about = lines(rows=2)

    def shown(self, name: str) -> Any:
        return "\n".join(map(_written, self.row.fields)) if name == "columns" else super().shown(name)

    def change(self) -> dict[str, Any]:
        change = super().change()
        if "columns" in change:
            kept = {_written(field): field for field in self.row.fields} if self.row else {}
            change["fields"] = [kept.get(one, one) for one in _split(change.pop("columns"))]
        return change


def _written(field: dict[str, Any]) -> str:
    kind = ", ".join(field.get("options", [])) or {"text": "", "boolean": "yes/no"}.get(field["type"], field["type"])
    return f"{field['name']}: {kind}" if kind else field["name"]


class RecordForm(ItemForm):
    title = line("Name")
    contacts = people()
    tags = tags()

    def __init__(self, data: Any, row: Any, initial: dict[str, Any], collection: Collection) -> None:
        super().__init__(data, row, initial)
        self.collection = collection
        self.columns = {f"value{place}": field["name"] for place, field in enumerate(collection.fields)}
        for name, field in zip(self.columns, collection.fields, strict=True):
            self.initial[name] = now = shown_value(row.values.get(field["name"])) if row else ""
            options = ["Yes", "No"] if field["type"] == "boolean" else field.get("options")
            if options:
                self.fields[name] = choice(((one, one) for one in dict.fromkeys(["", *options, now])), field["name"])
            else:
                self.fields[name] = line(field["name"], IN_WORDS if field["type"] == "date" else "")
        self.order_fields(["title", *self.columns])

    def change(self) -> dict[str, Any]:
        change = super().change()
        values = {label: change.pop(name) for name, label in self.columns.items() if name in change}
        return {**change, "collection": self.collection.pk, "values": values}


FORMS: dict[str, Any] = {form.__name__.removesuffix("Form").lower(): form for form in ItemForm.__subclasses__()}
