"""Reading facts about a person: who they are, how to reach them, their birthday."""

import re
from typing import Any

from sources.crm.reading import mentions, saves
from sources.crm.reading.clauses import KEEP_IN_TOUCH
from sources.crm.reading.people import Person, read_people
from sources.crm.reading.plan import Plan
from sources.crm.services import matching
from sources.crm.values import EMAIL

CONTACT = re.compile(r"(?:(?:add|save|create|new) (?:an? )?(?:new )?contact(?: for)?:?|contact:) ", re.I)
_ADD = re.compile(r"(?:please )?(?:add|save) (.+?)( (?:to (?:my |the )?contacts|as a (?:new )?contact)\b(.*))?", re.I)
_REACH = re.compile(
    r"(.+?)['’]s? (?:new |work |personal )?(?:e-?mail(?: address)?|(?:phone |mobile |cell )?number|phone|mobile|cell)"
    r"(?: is|:) (.+?)\.?",
    re.I,
)
_WROTE_TO = re.compile(r"(?:(?:i|just) )*(?:e-?mailed|called|texted|messaged|phoned) ", re.I)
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


def new_contact(plan: Plan, clause: str) -> bool:
    if opener := CONTACT.match(clause):
        rest = clause[opener.end() :]
    elif (added := _ADD.fullmatch(clause)) and (added[2] or _comes_with_an_address(added[1])):
        rest = added[1] + (added[3] or "")
    else:
        return False
    people, end = read_people(rest, is_certain=True)
    if not people and (address := EMAIL.search(rest)):
        people = [Person("", emails=[address[0]])]
    plan.add_people(people)
    plan.needs_note |= bool(
        re.search(r"[^\W\d]", re.sub(r"(?i)\b(?:e-?mail|phone|and)\b", "", EMAIL.sub("", rest[end:])))
    )
    return bool(people)


def _comes_with_an_address(words: str) -> bool:
    """True of "Bo Li from Initech, bo@initech.example", but not of "Bo Li to the thread, bo@initech.example"."""
    people, end = read_people(words)
    return bool(people and EMAIL.search(words) and not re.match(r" (?:to|in|on|as) ", words[end:]))


def introduction(plan: Plan, clause: str) -> bool:
    """ "Bo Li works at Initech", "Bo Li from Initech called". Only a full name with an employer is believed."""
    opener = _WROTE_TO.match(clause)
    line = re.sub(r" is (?:now )?(?=(?:the|an?) |[A-Z])", ", ", clause[opener.end() if opener else 0 :], count=1)
    people, end = read_people(line)
    if len(people) != 1 or not (people[0].company and matching.is_full_name(people[0].name)) or line[0].islower():
        return False
    got_in_touch = re.match(
        r",? (?:just )?(?:called|rang|e-?mailed|wrote|texted|reached out|got in touch)\b", line[end:]
    )
    is_employed = re.search(r" at " if people[0].role else r" works (?:at|for) ", line[:end])
    if not (opener or got_in_touch or is_employed):
        return False
    plan.add_people(people)
    plan.needs_note = True
    return True


def address_or_number(plan: Plan, clause: str) -> bool:
    if not (found := _REACH.fullmatch(clause)):
        return False
    if EMAIL.fullmatch(found[2]):
        return _amend(plan, found[1], emails=[found[2]])
    return [one[0] for one in mentions.phones(found[2])] == [found[2]] and _amend(plan, found[1], phones=[found[2]])


def _amend(plan: Plan, who: str | None, **fields: Any) -> bool:
    """Set fields of the person named, or of the one just mentioned."""
    if who is None or who.lower() in ("her", "him", "them"):
        people = plan.latest[-1:]
    else:
        people, end = read_people(who, is_certain=not who.islower())
        if end < len(who):
            return False
    for person in people:
        if fields.keys() & {"emails", "phones"} and _is_a_stranger(plan, person):
            return False
        if save := saves.contact(person):
            plan.changes.append({**save, **fields})
            plan.latest = [person]
        else:
            plan.add_people([person])
            plan.needs_note = True
            plan.remarks.append("I changed no contact. Say it again with their full name, and their company if needed.")
    return bool(people)


def _is_a_stranger(plan: Plan, person: Person) -> bool:
    """ "Globex's number" and "Support's email" belong to no person."""
    return not (
        person in plan.people
        or matching.partly_named(person.name).exists()
        or (matching.is_full_name(person.name) and read_people(person.name)[0])
    )


def birthday(plan: Plan, clause: str) -> bool:
    found = _BIRTHDAY.fullmatch(clause)
    return bool(found and _amend(plan, found[1], birthday=found[2]))


def keep_in_touch(plan: Plan, clause: str) -> bool:
    if not (found := _KEEP.fullmatch(clause)):
        return False
    said = (found[2] or "").strip().lower()
    count = int(said) if said.isdecimal() and len(said) < 4 else _COUNTS.get(said, 0)
    weeks = round(count * _WEEKS[(found[3] or found[4]).lower()])
    return weeks > 0 and _amend(plan, found[1], keep_in_touch_weeks=weeks)
