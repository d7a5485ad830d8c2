"""Reading reminders: asked for, follow-ups, and tasks with a date."""

import re

from contextsite import dates, text
from contextsite.dates import clock
from sources.crm.models import name_key
from sources.crm.reading import saves
from sources.crm.reading.clauses import FOLLOW_UP, REMIND, TASK
from sources.crm.reading.people import read_people
from sources.crm.reading.plan import Plan

# "Email from Ana", "Order 12 shipped" and "follow-up went well" open with a noun, and ask for nothing.
_STATEMENT = re.compile(
    r"(?:from|of)\b|(?:(?!(?:if|that|what|who|how|why|whether|when|about|on|re)\b)\S+ ){0,2}"
    r"(?:was|were|went|starts|started|shipped|arrived|came|happened|(?:is )?done)\b",
    re.I,
)


def _is_a_statement(clause: str, opener: re.Match[str], *, has_verb: bool) -> bool:
    rest = clause[opener.end() :].strip()
    return bool(_STATEMENT.match(rest if has_verb else rest.partition(" ")[2]))


def reminder(plan: Plan, clause: str) -> bool:
    asked, follows = plan.after(REMIND, clause), plan.after(FOLLOW_UP, clause)
    if not (opener := asked or follows or plan.after(TASK, clause)):
        return False
    if not asked and _is_a_statement(clause, opener, has_verb=opener is follows):
        return False
    if follows and (whom := re.match(r" with ", clause[follows.end() :])):
        people, _ = read_people(clause[follows.end() + whom.end() :])
        if people and all(person.company and not person.may_be_venue for person in people[-1:]):
            plan.add_people(people)
    found = clock.resolve(clause, now=plan.now)
    is_past = found.at is not None and found.at < clock.start_of(clock.local(plan.now).date())
    if found.at is None or is_past:
        if asked or follows:
            plan.ask_when("reminder", clause, "That date has passed. When should it be?" if is_past else found.doubt)
        return bool(asked or follows)
    task = re.sub(rf"^\W*(?:{opener.re.pattern})", "", dates.without_dates(clause, found), flags=re.I)
    task = re.sub(r"(?i)^[ ,:]*(?:(?:to|that|about|of) )?|,? please$", "", task.rstrip(" .!?")) if asked else task
    title = _titled(plan, f"follow up {task.strip()}" if opener is follows else task)
    change = {"op": "save_reminder", "title": text.shorten(title, 300), "due": found.at.isoformat()}
    named = [one for one in plan.latest if set(name_key(one.name).split()) & set(re.findall(r"\w+", name_key(clause)))]
    plan.changes.append({**change, "repeat": found.repeat, "contacts": saves.links(named or plan.latest, clause)})
    plan.needs_note |= len(title) > 300
    return True


def _titled(plan: Plan, task: str) -> str:
    """The task, made to stand alone: "call her" becomes "Call Ana Ruiz"."""
    task = re.sub(r"(?i) is(?: due)?$", "", task.strip(" ,.!:"))
    if plan.latest:
        task = task or "follow up"
        task = re.sub(r"(?i)^(follow[ -]?up)\b(?! with)", r"\1 with them", task)
        pronoun = (
            r"(?i)^(follow[ -]?up with|\w+(?: back to| out to)?) "
            r"(?:him|them|her(?= (?:an?|the|about|back|on|re)\b|$))\b"
        )
        task = re.sub(pronoun, lambda found: f"{found[1]} {plan.names}", task)
    return task[:1].upper() + task[1:] or "Reminder"
