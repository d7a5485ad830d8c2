"""What has been understood of a message so far."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from contextsite import dates
from contextsite.dates import clock
from sources.crm.models import name_key
from sources.crm.reading.people import Person


@dataclass
class Plan:
    words: str
    now: datetime
    people: list[Person] = field(default_factory=list)
    # Those named last, whom "her" or a bare "follow up" means.
    latest: list[Person] = field(default_factory=list)
    met_in_person: list[Person] = field(default_factory=list)
    changes: list[dict[str, Any]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    # The reminders and meetings that gave no clear date, each with the people that it was about.
    undated: list[tuple[str, list[Person]]] = field(default_factory=list)
    needs_note: bool = False
    occurred_at: datetime | None = None

    @property
    def names(self) -> str:
        return " and ".join(person.name for person in self.latest)

    def ask_when(self, what: str, clause: str, doubt: str) -> None:
        self.needs_note = True
        self.undated.append((clause, self.latest))
        self.remarks.append(f"I kept that as a note, and set no {what} yet. {doubt or 'When should it be?'}")

    def add_people(self, people: list[Person]) -> None:
        known = {name_key(part): one for one in self.people for part in (one.name.split(" ")[0], one.name)}
        self.people += [person for person in people if name_key(person.name) not in known]
        self.latest = [known.get(name_key(person.name), person) for person in people]

    def is_only_a_date(self, words: str) -> bool:
        found = clock.resolve(words, now=self.now) if len(words) < 60 else None
        return bool(found and found.at and not dates.without_dates(words, found).strip(" .,:"))

    def after(self, opener: str | re.Pattern[str], clause: str) -> re.Match[str] | None:
        """The opener, at the start of the clause or after nothing but a date."""
        found = re.search(rf"\b(?:{getattr(opener, 'pattern', opener)})", clause, re.I)
        return found if found and (found.start() == 0 or self.is_only_a_date(clause[: found.start()])) else None
