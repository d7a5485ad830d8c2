"""Turning a message into changes. Whatever they do not hold is kept as a note in the owner's words."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from contextsite import dates, text
from contextsite.dates import clock
from sources.crm.models import Company, name_key
from sources.crm.reading import collections, mentions
from sources.crm.reading.clauses import FOLLOW_UP, KEEP_IN_TOUCH, REMIND, TASK, clauses
from sources.crm.reading.people import Person, read_people
from sources.crm.services import matching
from sources.crm.values import EMAIL

# A longer message is a document, and is kept whole.
LONGEST_READ = 4000
NOT_UNDERSTOOD = "I found no contact, reminder or meeting in that, so I kept it as a note in your words."
_OCCASION = r"(?:meeting|call|chat|coffee|lunch|dinner|breakfast|drinks?|beers?|catch-?up|sync|interview|demo|1:1|zoom)"
_A_KIND_OF = r"(?:an? )?(?:(?:quick|great|good|long|short|nice|phone|video|intro|zoom) )*"
_MET = re.compile(
    r"(?:(?:i|we|just|finally|also) )*(?:met(?: up)?(?: with)?|(?:spoke|talked|chatted) (?:to|with)|caught up with"
    r"|(?:ran|bumped) into|(?:was |got )?introduced to|interviewed|got off (?:the phone|a call) with"
    rf"|(?:had|grabbed|got) {_A_KIND_OF}{_OCCASION} (?:with|w/)):? ",
    re.I,
)
_MEETING = re.compile(
    rf"(?:(?:i have|i've got|schedule|book|set up|add) )?{_A_KIND_OF}"
    rf"(?:({_OCCASION}) (?:with|w/)|meet(?:ing)?(?: with)?) ",
    re.I,
)
_CONTACT = re.compile(r"(?:(?:add|save|create|new) (?:an? )?(?:new )?contact(?: for)?:?|contact:) ", re.I)
_NOTE = re.compile(r"(?:(?:add |make |take )?(?:a )?note(?: to self)? ?[:—–]|note (?:that|-) )\s*(\S.*)", re.I | re.S)
_BIRTHDAY = re.compile(r"(?:(.+?)['’]s?|her|his|their) (?:birthday|bday)(?: is|:)?(?: on)? (.+?)\.?", re.I)
_KEEP = re.compile(
    rf"{KEEP_IN_TOUCH}(?: with (.+?))? "
    r"(?:every (\w+ )?(week|month|quarter|year)s?|(week|month|quarter|year)ly)\.?",
    re.I,
)
_WEEKS = {"week": 1, "month": 52 / 12, "quarter": 13, "year": 52}
_COUNTS = {"": 1, "other": 2} | {
    word: n
    for n, word in enumerate(
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"], 1
    )
}


@dataclass
class Plan:
    words: str
    now: datetime
    people: list[Person] = field(default_factory=list)
    changes: list[dict[str, Any]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    needs_note: bool = False
    occurred_at: datetime | None = None

    @property
    def names(self) -> str:
        return " and ".join(person.name for person in self.people)

    def ask_when(self, what: str, doubt: str) -> None:
        self.needs_note = True
        self.remarks.append(f"I kept that as a note, and set no {what} yet. {doubt or 'When should it be?'}")


def is_plainly_a_filing(words: str) -> bool:
    line = text.one_line(words[:LONGEST_READ])
    return bool(re.match(REMIND, line, re.I) or _MET.match(line) or _NOTE.match(line) or _CONTACT.match(line))


def read(words: str, now: datetime) -> tuple[list[dict[str, Any]], list[str]]:
    """The changes to make, and what to tell the owner."""
    plan = Plan(words, now)
    if said := _NOTE.fullmatch(words):
        return [_note(plan, said[1], [])], []
    for clause in _parts(plan) if len(words) <= LONGEST_READ else []:
        if not any(reader(plan, clause) for reader in _READERS):
            plan.needs_note = True
    if not (plan.people or plan.changes or plan.remarks):
        return [_note(plan, words, [])], [NOT_UNDERSTOOD]
    if plan.people:
        mentions.attach_details(plan.people, words)
    saves = [save for person in plan.people if (save := _contact(person))]
    note = [_note(plan, words, plan.people)] if plan.needs_note else []
    return [*saves, *note, *plan.changes], plan.remarks


def _parts(plan: Plan) -> list[str]:
    """A date that stands alone, as in "Tomorrow, remind me to...", belongs to the clause beside it."""
    parts: list[str] = []
    waiting = ""
    for clause in clauses(plan.words):
        if _is_only_a_date(plan, clause):
            waiting += f"{clause.rstrip('.')} "
        else:
            parts.append(waiting + clause)
            waiting = ""
    return [*parts[:-1], f"{''.join(parts[-1:]).rstrip('.')} {waiting}".strip()] if waiting else parts


def _is_only_a_date(plan: Plan, words: str) -> bool:
    found = clock.resolve(words, now=plan.now) if len(words) < 60 else None
    return bool(found and found.at and not dates.without_dates(words, found).strip(" .,:"))


def _after(plan: Plan, opener: str | re.Pattern[str], clause: str) -> re.Match[str] | None:
    """The opener, at the start of the clause or after nothing but a date."""
    found = re.search(rf"\b(?:{getattr(opener, 'pattern', opener)})", clause, re.I)
    return found if found and (found.start() == 0 or _is_only_a_date(plan, clause[: found.start()])) else None


def _link(person: Person) -> str:
    return person.name or person.emails[0]


def _contact(person: Person) -> dict[str, Any] | None:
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


def _links(people: list[Person], words: str) -> list[str]:
    return list({name_key(name): name for name in [*mentions.known_people(words), *map(_link, people)]}.values())


def _note(plan: Plan, body: str, people: list[Person]) -> dict[str, Any]:
    return {
        "op": "save_note",
        "body": body,
        "occurred_at": plan.occurred_at and plan.occurred_at.isoformat(),
        "contacts": _links(people, body) or mentions.opening_first_name(body),
        "companies": [one.company for one in people if one.company] if people else mentions.companies(body),
        "tags": re.findall(r"(?<!\S)#([^\W\d][\w-]{0,40})", body)[:30],
    }


def _add_people(plan: Plan, people: list[Person]) -> None:
    known = {name_key(part) for person in plan.people for part in (person.name, person.name.split(" ")[0])}
    plan.people += [person for person in people if name_key(person.name) not in known]


def _met(plan: Plan, clause: str) -> bool:
    if not (opener := _after(plan, _MET, clause)):
        return False
    people, end = read_people(clause[opener.end() :])
    _add_people(plan, people)
    _date_the_note(plan, clause[: opener.start()] + re.split("[,;]", clause[opener.end() + end :])[0])
    plan.needs_note = True
    return True


def _date_the_note(plan: Plan, words: str) -> None:
    found = clock.resolve(words, now=plan.now, prefer="past")
    if found.at and not found.repeat and found.at < clock.start_of(clock.local(plan.now).date()):
        plan.occurred_at = plan.occurred_at or found.at


def _meeting(plan: Plan, clause: str) -> bool:
    if not (opener := _after(plan, _MEETING, clause)):
        return False
    people, end = read_people(clause[opener.end() :])
    near, *rest = re.split(r"[;:] |, (?!\d|at )| [-–—] ", clause[opener.end() + end :].lstrip(", "), maxsplit=1)
    when_words = f"{clause[: opener.start()]} {near}".strip()
    found = clock.resolve(when_words, now=plan.now)
    is_timed = isinstance(found.when, datetime)
    is_ahead = found.at and found.at > plan.now and (is_timed or not rest or "tomorrow" in near or "next" in near)
    if not people and not (is_ahead and opener[1]):
        return False
    _add_people(plan, people)
    if found.doubt:
        plan.ask_when("meeting", found.doubt)
    elif found.at and is_ahead and not re.search(r"(?i)\b(?:went|was)\b", near):
        topic = dates.without_dates(when_words, found).strip(" .")
        title = " ".join(filter(None, [" and ".join(person.name for person in people), topic]))
        title = text.shorten(f"{(opener[1] or 'meeting').capitalize()} with {title}", 300)
        links = _links(people, clause)
        plan.changes.append(
            {"op": "save_meeting", "title": title, "starts_at": found.at.isoformat(), "contacts": links}
        )
        plan.needs_note |= bool(rest or found.repeat)
        if found.repeat:
            plan.remarks.append("A meeting does not repeat, so I saved the first one. A reminder can repeat.")
    else:
        _date_the_note(plan, when_words)
        plan.needs_note = True
    return True


def _reminder(plan: Plan, clause: str) -> bool:
    asked, follows = _after(plan, REMIND, clause), _after(plan, FOLLOW_UP, clause)
    if not (opener := asked or follows or _after(plan, TASK, clause)):
        return False
    found = clock.resolve(clause, now=plan.now)
    is_past = found.at is not None and found.at < clock.start_of(clock.local(plan.now).date())
    if found.at is None or is_past:
        if asked or follows:
            plan.ask_when("reminder", "That date has passed. When should it be?" if is_past else found.doubt)
        return bool(asked or follows)
    task = re.sub(rf"^\W*(?:{opener.re.pattern})", "", dates.without_dates(clause, found), flags=re.I)
    task = re.sub(r"(?i)^[ ,:]*(?:(?:to|that|about|of) )?|,? please$", "", task.rstrip(" .!?")) if asked else task
    title = _titled(plan, f"follow up {task.strip()}" if opener is follows else task)
    reminder = {"op": "save_reminder", "title": text.shorten(title, 300), "due": found.at.isoformat()}
    plan.changes.append({**reminder, "repeat": found.repeat, "contacts": _links(plan.people, clause)})
    plan.needs_note |= len(title) > 300
    return True


def _titled(plan: Plan, task: str) -> str:
    """The task, made to stand alone: "call her" becomes "Call Ana Ruiz"."""
    task = task.strip(" ,.!:")
    if plan.people:
        task = re.sub(r"(?i)^(follow[ -]?up)\b(?! with)", r"\1 with them", task)
        pronoun = (
            r"(?i)^(follow[ -]?up with|\w+(?: back to| out to)?) "
            r"(?:him|them|her(?= (?:an?|the|about|back|on|re)\b|$))\b"
        )
        task = re.sub(pronoun, lambda found: f"{found[1]} {plan.names}", task)
    return task[:1].upper() + task[1:] or "Reminder"


def _new_contact(plan: Plan, clause: str) -> bool:
    if not (opener := _CONTACT.match(clause)):
        return False
    rest = clause[opener.end() :]
    people, end = read_people(rest, is_certain=True)
    if not people and (address := EMAIL.search(rest)):
        people = [Person("", emails=[address[0]])]
    _add_people(plan, people)
    plan.needs_note |= bool(
        re.search(r"[^\W\d]", re.sub(r"(?i)\b(?:e-?mail|phone|and)\b", "", EMAIL.sub("", rest[end:])))
    )
    return bool(people)


def _amend(plan: Plan, who: str | None, **fields: Any) -> bool:
    """Set fields of the person named, or of the one just mentioned."""
    if who is None or who.lower() in ("her", "him", "them"):
        people = plan.people[-1:]
    else:
        people, end = read_people(who, is_certain=not who.islower())
        if end < len(who):
            return False
    for person in people:
        if save := _contact(person):
            plan.changes.append({**save, **fields})
        else:
            _add_people(plan, [person])
            plan.needs_note = True
    return bool(people)


def _birthday(plan: Plan, clause: str) -> bool:
    found = _BIRTHDAY.fullmatch(clause)
    return bool(found and _amend(plan, found[1], birthday=found[2]))


def _keep_in_touch(plan: Plan, clause: str) -> bool:
    if not (found := _KEEP.fullmatch(clause)):
        return False
    said = (found[2] or "").strip().lower()
    count = int(said) if said.isdecimal() and len(said) < 4 else _COUNTS.get(said, 0)
    weeks = round(count * _WEEKS[(found[3] or found[4]).lower()])
    return weeks > 0 and _amend(plan, found[1], keep_in_touch_weeks=weeks)


def _collection(plan: Plan, clause: str) -> bool:
    if change := collections.collection(clause):
        plan.changes.append(change)
    return change is not None


_READERS = (_keep_in_touch, _new_contact, _met, _meeting, _reminder, _birthday, _collection)
