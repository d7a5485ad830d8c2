"""Reading facts about a person: who they are, how to reach them, their birthday."""

import re
from typing import Any

from sources.crm.reading import mentions, saves, vocabulary
from sources.crm.reading.clauses import KEEP_IN_TOUCH
from sources.crm.reading.people import Person, read_people
from sources.crm.reading.plan import Plan
from sources.crm.services import matching
from sources.crm.values import EMAIL

CONTACT = re.compile(r"(?:(?:add|save|create|new) (?:an? )?(?:new )?contact(?: for)?:?|contact:) ", re.I)
_ADD = re.compile(r"(?:please )?(?:add|save) (.+?)( (?:to (?:my |the )?contacts|as a (?:new )?contact)\b(.*))?", re.I)
_REACH = re.compile(
    r"(.+?)(?:['’]s?)? (?:new |work |personal )?"
    r"(?:e-?mail(?: address)?|(?:phone |mobile |cell )?number|phone|mobile|cell)(?: is|:)? (.+?)\.?",
    re.I,
)
_WROTE_TO = re.compile(r"(?:(?:i|just) )*(?:e-?mailed|called|texted|messaged|phoned|saw) ", re.I)
_BIRTHDAY = re.compile(r"(?:her|his|their|(.+?)(?:['’]s?)?) (?:birthday|bday)(?: is|:)?(?: on)? (.+?)\.?", re.I)
_KEEP = re.compile(
    rf"{KEEP_IN_TOUCH}(?: with (.+?))? "
    r"(?:every (\w+ )?(week|month|quarter|year)s?|(week|month|quarter|year)ly)\.?",
    re.I,
)
_NEW_JOB = re.compile(r"(.+?) (?:now works (?:at|for)|is now( .+? at)) (.+)", re.I)
_DETAIL_LABELS = re.compile(r"\b(?:e-?mail|phone|mobile|cell|tel|and)\b", re.I)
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
    plan.needs_note |= _says_more(rest[end:])
    return bool(people)


def _says_more(words: str) -> bool:
    """Whether there is anything here but addresses and numbers."""
    return bool(re.search(r"[^\W\d]", _DETAIL_LABELS.sub("", EMAIL.sub("", words))))


def card(plan: Plan, clause: str) -> bool:
    """ "Bo Li, CTO, Initech, bo@initech.example". A number alone needs a role, or someone on file."""
    people, end = read_people(clause)
    if len(people) != 1 or not matching.is_full_name(people[0].name) or _says_more(clause[end:]):
        return False
    if clause.split()[0].lower() in vocabulary.TASK_VERBS - {"chase"}:  # "Invite Bo bo@initech.example"
        return False
    is_theirs = any(mentions.is_named_after(found[0], people[0]) for found in EMAIL.finditer(clause))
    if is_theirs or (mentions.phones(clause) and (people[0].role or matching.namesakes(people[0].name))):
        plan.add_people(people)
        return True
    return False


def new_job(plan: Plan, clause: str) -> bool:
    """ "Bo Li now works at Hooli" moves the Bo Li on file, where a name and another company would be a new contact."""
    if not (said := _NEW_JOB.fullmatch(clause)) or len(known := matching.namesakes(said[1])) != 1:
        return False
    people, _ = read_people(f"{said[1]},{said[2] or ' works at'} {said[3]}")
    if not (people and people[0].company and matching.is_full_name(said[1])) or (said[2] and not people[0].role):
        return False
    people[0].on_file = known[0]
    plan.add_people(people[:1])
    plan.needs_note = True
    return True


def _comes_with_an_address(words: str) -> bool:
    """True of "Bo Li from Initech, bo@initech.example", but not of "Bo Li to the thread, bo@initech.example"."""
    people, end = read_people(words)
    has_number = people and matching.is_full_name(people[0].name) and mentions.phones(words)
    has_details = EMAIL.search(words) or (has_number and not _says_more(words[end:]))
    return bool(people and has_details and not re.match(r" (?:to|in|on|as) ", words[end:]))


def introduction(plan: Plan, clause: str) -> bool:
    """ "Bo Li works at Initech", "Bo Li from Initech called". Only a full name with an employer is believed."""
    opener = _WROTE_TO.match(clause)
    line = re.sub(r" is (?:now )?(?=(?:the|an?) |[A-Z])", ", ", clause[opener.end() if opener else 0 :], count=1)
    people, end = read_people(line)
    if len(people) != 1 or not (people[0].company and matching.is_full_name(people[0].name)):
        return False
    got_in_touch = re.match(
        r",? (?:just )?(?:called|rang|e-?mailed|wrote|texted|reached out|got in touch)\b", line[end:]
    )
    is_employed = re.search(r" at " if people[0].role else r" works (?:at|for) ", line[:end])
    if line[0].islower() and (" works for " in line[:end] or (opener and not people[0].role)):
        return False  # "standing desk works for tall people", "saw top gun at odeon"
    if not (opener or got_in_touch or is_employed):
        return False
    plan.add_people(people)
    plan.needs_note = True
    return True


def address_or_number(plan: Plan, clause: str) -> bool:
    if not (found := _REACH.fullmatch(clause)):
        return False
    is_a_detail = EMAIL.fullmatch(found[2]) or [one[0] for one in mentions.phones(found[2])] == [found[2]]
    if not (is_a_detail and _has_an_owner(found) and _amend(plan, found[1])):
        return False
    for person in plan.latest:
        (person.emails if "@" in found[2] else person.phones).append(found[2])
    return True


def _has_an_owner(found: re.Match[str]) -> bool:
    """Without an apostrophe, the name must be on file: not "order number" or "office birthday"."""
    return found[1] is None or found.string[found.end(1)] in "'’" or bool(_on_file(found[1]))


def _on_file(who: str) -> str:
    """The name, if someone has it, less the "s" of "anas email"."""
    return next((name for name in (who, who.removesuffix("s")) if matching.partly_named(name).exists()), "")


def _amend(plan: Plan, who: str | None, **facts: Any) -> bool:
    """Set fields of the person named, or of the one just mentioned."""
    if who is None or who.lower() in ("her", "him", "them"):
        people = plan.latest[-1:]
    else:
        who = _on_file(who) or who
        people, end = read_people(who, is_certain=not who.islower())
        if end < len(who):
            return False
    if not people or (not facts and any(_is_a_stranger(plan, person) for person in people)):
        return False
    plan.add_people(people)
    for person in plan.latest:
        person.facts |= facts
        plan.needs_note |= saves.could_be_another(person)
    return True


def _is_a_stranger(plan: Plan, person: Person) -> bool:
    """ "Globex's number" and "Support's email" belong to no person."""
    return not (
        person in plan.people
        or matching.partly_named(person.name).exists()
        or (matching.is_full_name(person.name) and read_people(person.name)[0])
    )


def birthday(plan: Plan, clause: str) -> bool:
    found = _BIRTHDAY.fullmatch(clause)
    if not found or not _has_an_owner(found) or found[2].lower().startswith(("party", "present", "gift", "dinner")):
        return False
    return _amend(plan, found[1], birthday=found[2])


def keep_in_touch(plan: Plan, clause: str) -> bool:
    if not (found := _KEEP.fullmatch(clause)):
        return False
    said = (found[2] or "").strip().lower()
    count = int(said) if said.isdecimal() and len(said) < 4 else _COUNTS.get(said, 0)
    weeks = round(count * _WEEKS[(found[3] or found[4]).lower()])
    return weeks > 0 and _amend(plan, found[1], keep_in_touch_weeks=weeks)
