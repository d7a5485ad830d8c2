"""Reading who the owner met, heard from or will meet."""

import re
from datetime import datetime

from contextsite import dates, text
from contextsite.dates import clock
from sources.crm.models import Company, name_key
from sources.crm.reading import saves, vocabulary
from sources.crm.reading.people import DAY_BEFORE_A_COMPANY, Person, read_people
from sources.crm.reading.plan import Plan
from sources.crm.services import matching

_OCCASION = r"(?:meeting|call|chat|coffee|lunch|dinner|breakfast|drinks?|beers?|catch-?up|sync|interview|demo|1:1|zoom)"
_A_KIND_OF = r"(?:an? )?(?:(?:quick|great|good|long|short|nice|phone|video|intro|zoom) )*"
MET = re.compile(
    r"(?:(?:i|we|just|finally|also) )*(?:met(?: up)?(?: with| w/)?|(?:spoke|talked|chatted) (?:to|with|w/)"
    r"|(?:nice|great|good) to meet|caught up with|(?:ran|bumped) into|(?:was |got )?introduced to|interviewed"
    r"|got off (?:the phone|a call) with|heard (?:back )?from"
    rf"|(?:had|grabbed|got) {_A_KIND_OF}{_OCCASION} (?:with|w/)):? "
    r"(?:(?:an?|this|some) \w+ (?:named|called) )?",
    re.I,
)
# In these, "Bo at Initech" cannot say where they were.
_REMOTE = re.compile(r"\b(?:spoke|talked|chatted|heard|call|phone|zoom|video|introduced)\b", re.I)
_APPOINTMENT = re.compile(r"(?:i have |i've got )?(?:an? )?((?:[\w'’-]+ ){1,2}(?:appointment|appt|meeting)) (.+)", re.I)
_NOT_BOOKING = ("cancelled", "canceled", "missed", "skip", "skipping", "move", "moved")
_MEETING = re.compile(
    rf"(?:(?:i have|i've got|schedule|book|set up|add) )?{_A_KIND_OF}"
    rf"(?:({_OCCASION}) (?:with|w/)|meet(?:ing)?(?: with)?) ",
    re.I,
)


def met(plan: Plan, clause: str) -> bool:
    if not (opener := plan.after(MET, clause)):
        return False
    people, end = read_people(clause[opener.end() :])
    _add_people(plan, people, opener)
    near = re.split("[,;]", clause[opener.end() + end :])[0]
    _date_the_note(plan, f"{clause[: opener.start()]} {_day_among(clause[opener.end() :][:end])} {near}")
    plan.needs_note = True
    return True


def _day_among(names: str) -> str:
    """The day in "Bo Li Thursday at Initech"."""
    return found[0].strip() if (found := DAY_BEFORE_A_COMPANY.search(names)) else ""


def _add_people(plan: Plan, people: list[Person], opener: re.Match[str]) -> None:
    plan.add_people(people)
    if not _REMOTE.search(opener[0]):
        plan.met_in_person += people


def drop_venues(plan: Plan) -> None:
    """ "At Blue Bottle" is where they met, unless something else says that it is a company."""
    for person in plan.people:
        if not (person.may_be_venue or person.shares_company) or matching.by_name(Company, person.company):
            continue
        known = matching.namesakes(person.name)
        if len(known) == 1 and known[0].company:
            person.company = ""
        elif person.company and person.may_be_venue and person in plan.met_in_person and not _employs(person, plan):
            if len(plan.people) == 1 and matching.is_full_name(person.name):
                advice = f"If they work there, say “{person.name} works at {person.company}”."
                plan.remarks.append(f"I took {person.company} for the place. {advice}")
            person.company = ""


def _employs(person: Person, plan: Plan) -> bool:
    key, core = name_key(person.company), matching.company_core(person.company)
    domains = [address.lower().partition("@")[2] for one in plan.people for address in one.emails]
    has_its_address = any(core.split(" ")[0] in domain.replace("-", "") for domain in domains)
    return bool(person.role) or has_its_address or core != key or key.split(" ")[-1] in vocabulary.COMPANY_ENDINGS


def _date_the_note(plan: Plan, words: str) -> None:
    found = clock.resolve(words, now=plan.now, prefer="past")
    if found.at and not found.repeat and found.at < clock.start_of(clock.local(plan.now).date()):
        plan.occurred_at = plan.occurred_at or found.at


def meeting(plan: Plan, clause: str) -> bool:
    if not (opener := plan.after(_MEETING, clause)):
        return False
    people, end = read_people(clause[opener.end() :])
    if not opener[1] and not opener[0].lower().endswith(" with ") and clause[opener.end() :][:1].islower():
        people = [one for one in people if one.company or matching.namesakes(one.name)]  # "Meeting ran long"
    near, *rest = re.split(r"[;:] |, (?!\d|at )| [-–—] ", clause[opener.end() + end :].lstrip(", "), maxsplit=1)
    when_words = f"{clause[: opener.start()]} {_day_among(clause[opener.end() :][:end])} {near}".strip()
    found = clock.resolve(when_words, now=plan.now)
    is_timed = isinstance(found.when, datetime)
    is_ahead = found.at and found.at > plan.now and (is_timed or not rest or "tomorrow" in near or "next" in near)
    if not people and not (is_ahead and opener[1]):
        return False
    names = " and ".join(person.name for person in people)
    if is_ahead or found.doubt:  # "Call with Stripe tomorrow": one unknown word may be no person.
        people = [one for one in people if one.company or _is_plainly_a_person(one.name)]
    _add_people(plan, people, opener)
    if found.doubt:
        plan.ask_when("meeting", clause, found.doubt)
    elif found.at and is_ahead and not re.search(r"(?i)\b(?:went|was)\b", near):
        topic = dates.without_dates(when_words, found).strip(" .")
        title = " ".join(filter(None, [names, topic]))
        title = text.shorten(f"{(opener[1] or 'meeting').capitalize()} with {title}", 300)
        links = saves.links(people, clause)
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


def _is_plainly_a_person(name: str) -> bool:
    return matching.is_full_name(name) or matching.partly_named(name).exists()


def appointment(plan: Plan, clause: str) -> bool:
    """ "Dentist appointment Thursday 3pm"."""
    said = _APPOINTMENT.fullmatch(clause)
    if not said or vocabulary.FUNCTION_WORDS.union(_NOT_BOOKING).intersection(said[1].lower().split()):
        return False
    found = clock.resolve(said[2], now=plan.now)
    if not (plan.is_only_a_date(said[2]) and isinstance(found.when, datetime)) or found.repeat or found.when < plan.now:
        return False
    title = said[1][0].upper() + said[1][1:]
    plan.changes.append({"op": "save_meeting", "title": text.shorten(title, 300), "starts_at": found.when.isoformat()})
    return True
