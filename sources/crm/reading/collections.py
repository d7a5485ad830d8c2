"""Reading "track the candidates I interview, with role and stage"."""

import re
from typing import Any

_TRACK = re.compile(
    r"(?:please |i want to |i'd like to |help me |let's )?"
    r"(?:start tracking|track|keep track of"
    r"|(?:keep|make|create|start) a (?:new )?(?:list|collection) (?:of|called|for))"
    r" (?!down\b|record\b)(?:all )?(?:the |my |our )?(?P<name>[\w' -]{2,60}?)"
    r"(?P<which> (?:that |which )?(?:i|we)\b[^,:]{0,80}?)?"
    r"(?:(?:,? (?:with|by|including)|:) (?:the |their |its |a )?(?:fields? |columns? )?(?P<fields>.+?))?\.?",
    re.I,
)
# What follows "with" or "by" in a sentence that lists no fields: "track expenses by Friday".
_NOT_FIELDS = re.compile(
    r"\d{3}|\b(?:is|are|was|were|today|tomorrow|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b", re.I
)
_TYPES = {
    "date": r"\b(?:date|deadline|due|day)$|^date\b",
    "number": r"\b(?:amount|price|cost|salary|score|rating|count|quantity|budget|pages|value|hours)$",
}


def collection(line: str) -> dict[str, Any] | None:
    found = _TRACK.fullmatch(line)
    if not found or not (found["fields"] or found["which"]) or len(found["name"].split()) > 4:
        return None
    parts = re.split(r"(?:, *(?:and )?| and | & )(?![^()]*\))", found["fields"] or "")
    fields = [_field(part.strip()) for part in parts if part.strip().lower() not in ("", "name", "title")]
    name = found["name"]
    if not found["which"] and len(fields) < 2 and not re.search(r"(?i)(?:s|people)\b", name):
        return None
    if any(_NOT_FIELDS.search(one["name"]) for one in fields if one["type"] != "boolean"):
        return None
    return {"op": "save_collection", "name": name[0].upper() + name[1:], "fields": fields}


def _field(words: str) -> dict[str, Any]:
    name, _, inside = re.sub(r"(?i)^(?:the|their|its|an?) ", "", words).partition("(")
    name, inside = name.strip().capitalize(), inside.strip(") ")
    if inside.lower() in ("yes/no", "yes or no") or name.startswith("Whether "):
        return {"name": name, "type": "boolean"}
    if len(options := [one for one in re.split(r" *(?:,? or |[,/]) *", inside) if one]) > 1:
        return {"name": name, "type": "choice", "options": options}
    kinds = [kind for kind, pattern in _TYPES.items() if inside.lower() == kind or re.search(pattern, name, re.I)]
    return {"name": name, "type": kinds[0] if kinds else "text"}
