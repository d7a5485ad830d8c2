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
    given = {name: getattr(person, name) for name in ("name", "company", "role", "emails", "phones")} | person.facts
    if row := person.on_file:  # With an id, a list replaces the stored one.
        given |= {"id": row.pk, "name": ""}
        for name in ("emails", "phones"):
            given[name] = given[name] and [*map(str, getattr(row, name).all()), *given[name]]
    elif could_be_another(person):
        return None
    return {"op": "save_contact", **{name: value for name, value in given.items() if value}}


def could_be_another(person: Person) -> bool:
    if person.emails and (matching.is_full_name(person.name) or not person.name or matching.by_email(*person.emails)):
        return False
    if not person.company and len(matching.namesakes(person.name)) > 1:
        return True
    if matching.is_full_name(person.name):
        return False
    alike = matching.partly_named(person.name).exclude(name_key=name_key(person.name))
    if not person.company:
        return alike.exists()
    company = matching.by_name(Company, person.company)
    return company is not None and alike.filter(company=company).exists()


def namesake_remark(person: Person) -> str:
    """The same full name at another company is a new contact, but may be a new job."""
    if person.on_file or not (person.company and matching.is_full_name(person.name)):
        return ""
    company = matching.by_name(Company, person.company)
    others = matching.namesakes(person.name)
    if not others or matching.by_email(*person.emails) or any(one.company in (None, company) for one in others):
        return ""
    return f"You also know {matching.could_be(others)}. If they are one person, merge them under Contacts, Duplicates."


def links(people: list[Person], words: str) -> list[str]:
    return list({name_key(name): name for name in [*mentions.known_people(words), *map(_link, people)]}.values())


def note(plan: Plan, body: str) -> dict[str, Any]:
    people = plan.people
    return {
        "op": "save_note",
        "body": body,
        "occurred_at": plan.occurred_at and plan.occurred_at.isoformat(),
        "contacts": links(people, body) or mentions.opening_first_name(body),
        "companies": [one.company for one in people if one.company] if people else mentions.companies(body),
        "tags": re.findall(r"(?<!\S)#([^\W\d][\w-]{0,40})", body)[:30],
    }
