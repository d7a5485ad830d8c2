"""Reading "add Cleo Park to candidates, role designer, stage onsite"."""

import re
from typing import Any

from contextsite import text
from sources.crm.models import Collection, name_key
from sources.crm.reading import mentions
from sources.crm.reading.plan import Plan
from sources.crm.services import matching
from sources.crm.services.collections import field_key

_ADD = re.compile(r"(?:(?:please|can you|could you) )*(?:add|put|log) (.+?)[.!?]?", re.I)
_INTO = re.compile(r" (?:to|in|into|on|under) (?:the |my |our )?", re.I)
_END_OF_NAME = re.compile(r"(?: list| collection)?(?:$|[,;:.] | [-–—] | with | (?=\())|(?= )", re.I)
_SEPARATOR = re.compile(r"([,;] (?:and )?| and )")
_LONGEST_NAME = 6  # In words, of a collection or a field.


def record(plan: Plan) -> bool:
    """Only for a collection that exists. It reads the whole message, since values may look like other clauses."""
    if not (said := _ADD.fullmatch(text.one_line(", ".join(line for line in plan.words.splitlines() if line.strip())))):
        return False
    line = said[1]
    for into in list(_INTO.finditer(line, 0, 300))[:_LONGEST_NAME]:
        for end in reversed(list(_END_OF_NAME.finditer(line, into.end()))[:_LONGEST_NAME]):
            name = line[into.end() : end.start()]
            if collection := matching.by_name(Collection, name) or matching.by_name(Collection, f"{name}s"):
                return _add(plan, collection, line[: into.start()].strip('"“” '), line[end.end() :], bool(end[0]))
    return False


def _add(plan: Plan, collection: Collection, title: str, details: str, is_set_apart: bool) -> bool:
    details = details.strip()
    values, unread = _values(collection.fields, details[1:-1] if re.fullmatch(r"\(.*\)", details) else details)
    if unread and not (values or is_set_apart):  # "Add a slide to the candidates deck"
        return False
    people = mentions.known_people(title)
    plan.changes.append(
        {"op": "save_record", "collection": collection.pk, "title": title, "values": values, "contacts": people}
    )
    if unread:
        plan.needs_note = True
        plan.remarks.append(f"I found no field for “{text.shorten(', '.join(unread), 100)}”, so I also kept a note.")
    return True


def _values(fields: list[dict[str, Any]], details: str) -> tuple[dict[str, str], list[str]]:
    """The values by field name, and the pieces that fit no field."""
    values: dict[str, str] = {}
    unread: list[str] = []
    last = ""
    parts = _SEPARATOR.split(details) if details else []
    for separator, piece in zip(["", *parts[1::2]], parts[::2], strict=False):
        if (found := _value(fields, piece)) and found[0] not in values:
            last, values[found[0]] = found
        elif last and (separator == " and " or re.fullmatch(r"\d{4}", piece)):  # "Sales and marketing", "May 3, 2027"
            values[last] += separator + piece
        else:
            last = ""
            unread.append(piece)
    return values, unread


def _value(fields: list[dict[str, Any]], piece: str) -> tuple[str, str] | None:
    by_key = {field_key(field["name"]): field for field in fields}
    for gap in reversed(list(re.finditer(r" ?[:=] ?| is | ", piece))[:_LONGEST_NAME]):
        if (field := by_key.get(field_key(piece[: gap.start()]))) and (value := piece[gap.end() :].strip()):
            return field["name"], value
    key = name_key(piece)
    if (field := by_key.get(key.removeprefix("not "))) and field["type"] == "boolean":
        return field["name"], "no" if key.startswith("not ") else "yes"
    offering = [field for field in fields if key in map(name_key, field.get("options", []))]
    return (offering[0]["name"], piece) if len(offering) == 1 else None
