"""Reading who the owner met, heard from or will meet."""

import re
from datetime import datetime

from contextsite import dates, text
from contextsite.dates import clock
from sources.crm.reading import saves
from sources.crm.reading.people import read_people
from sources.crm.reading.plan import Plan
from sources.crm.services import matching

_OCCASION = r"(?:meeting|call|chat|coffee|lunch|dinner|breakfast|drinks?|beers?|catch-?up|sync|interview|demo|1:1|zoom)"
_A_KIND_OF = r"(?:an? )?(?:(?:quick|great|good|long|short|nice|phone|video|intro|zoom) )*"
MET = re.compile(
    r"(?:(?:i|we|just|finally|also) )*(?:met(?: up)?(?: with)?|(?:spoke|talked|chatted) (?:to|with)|caught up with"
    r"|(?:ran|bumped) into|(?:was |got )?introduced to|interviewed|got off (?:the phone|a call) with"
    r"|heard (?:back )?from"
    rf"|(?:had|grabbed|got) {_A_KIND_OF}{_OCCASION} (?:with|w/)):? ",
    re.I,
)
_MEETING = re.compile(
    rf"(?:(?:i have|i've got|schedule|book|set up|add) )?{_A_KIND_OF}"
    rf"(?:({_OCCASION}) (?:with|w/)|meet(?:ing)?(?: with)?) ",
    re.I,
)


def met(plan: Plan, clause: str) -> bool:
    if not (opener := plan.after(MET, clause)):
        return False
    people, end = read_people(clause[opener.end() :])
    plan.add_people(people)
    _date_the_note(plan, clause[: opener.start()] + re.split("[,;]", clause[opener.end() + end :])[0])
    plan.needs_note = True
    return True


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
    when_words = f"{clause[: opener.start()]} {near}".strip()
    found = clock.resolve(when_words, now=plan.now)
    is_timed = isinstance(found.when, datetime)
    is_ahead = found.at and found.at > plan.now and (is_timed or not rest or "tomorrow" in near or "next" in near)
    if not people and not (is_ahead and opener[1]):
        return False
    plan.add_people(people)
    if found.doubt:
        plan.ask_when("meeting", found.doubt)
    elif found.at and is_ahead and not re.search(r"(?i)\b(?:went|was)\b", near):
        topic = dates.without_dates(when_words, found).strip(" .")
        title = " ".join(filter(None, [" and ".join(person.name for person in people), topic]))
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
