"""The changes that save the people who were read, and the note about them."""

import re
from typing import Any

from sources.crm.models import Company, name_key
from sources.crm.reading import mentions
from sources.crm.reading.people import Person
from sources.crm.reading.plan import Plan
from sources.crm.services import matching


def _link(person: Person) -> str:
    return person.name or person.emails[0]


def contact(person: Person) -> dict[str, Any] | None:
    """None for someone who should only be linked, since the name alone cannot say who they are."""
    known = matching.namesakes(person.name) if person.name else []
    company = matching.by_name(Company, person.company)
    if person.may_be_venue and len(known) == 1 and known[0].company and company is None:
        person.company = ""
    if not person.emails:
        if not person.company and len(known) > 1:
            return None
        if not matching.is_full_name(person.name):
            alike = matching.partly_named(person.name).exclude(name_key=name_key(person.name))
            if (
                alike.filter(company__name_key=company.name_key if company else "") if person.company else alike
            ).exists():
                return None
    given = {name: getattr(person, name) for name in ("name", "company", "role", "emails", "phones")}
    return {"op": "save_contact", **{name: value for name, value in given.items() if value}}


def links(people: list[Person], words: str) -> list[str]:
    return list({name_key(name): name for name in [*mentions.known_people(words), *map(_link, people)]}.values())


def note(plan: Plan, body: str, people: list[Person]) -> dict[str, Any]:
    return {
        "op": "save_note",
        "body": body,
        "occurred_at": plan.occurred_at and plan.occurred_at.isoformat(),
        "contacts": links(people, body) or mentions.opening_first_name(body),
        "companies": [one.company for one in people if one.company] if people else mentions.companies(body),
        "tags": re.findall(r"(?<!\S)#([^\W\d][\w-]{0,40})", body)[:30],
    }
