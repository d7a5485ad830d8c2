"""Finding people, companies, addresses and phone numbers anywhere in a text."""

import re

from contextsite.database import chunks
from sources.crm.models import Company, Contact, name_key
from sources.crm.reading import vocabulary
from sources.crm.reading.people import Person
from sources.crm.services import matching
from sources.crm.values import EMAIL

MOST_WORDS = 400
MOST_LINKS = 20
_PHONE = re.compile(r"(?<![\w$€£#/.,-])(?:\+|\()?\d[\d ().-]{5,22}\d(?![\w/:%]|[.,]\d)")
_NOT_A_PHONE = re.compile(r"\d{4}-\d\d?-\d\d?.*|\d\d?[.-]\d\d?[.-]\d{2,4}|\d{4} ?- ?\d{4}|\d{1,3}(?:[ .]000)+|\d+00000")
_ANOTHER_NUMBER = re.compile(
    r"\b(?:invoice|order|ticket|ref|po|id|budget|worth|account|tracking|size|revenue|salary|price|policy|vat)"
    r"(?: (?:number|no|of|is))*\W*$|\b(?:assistant|colleague|boss)\b[^,.;]*$",
    re.I,
)
_NEW_COMPANY = re.compile(rf"(?:[A-Z][\w&-]* ){{1,3}}(?i:{'|'.join(sorted(vocabulary.COMPANY_ENDINGS))})\b")


def _phrases(words: str) -> list[str]:
    tokens = [re.sub(r"['’]s$", "", one.strip('"“”()[],.;:!?')) for one in words.split()[:MOST_WORDS]]
    return [" ".join(tokens[at : at + size]) for size in (4, 3, 2, 1) for at in range(len(tokens) - size + 1)]


def known_people(words: str) -> list[str]:
    """The full names on file that the words hold, as written."""
    said = {name_key(phrase): phrase for phrase in _phrases(words) if " " in phrase.strip()}
    keys = Contact.objects.values_list("name_key", flat=True)
    found = {key for some in chunks(list(said)) for key in keys.filter(name_key__in=some)}
    return [said[key] for key in sorted(found) if not any(key in other for other in found - {key})][:MOST_LINKS]


def opening_first_name(words: str) -> list[str]:
    """The "Robin" of "Robin prefers mornings", if somebody is called that."""
    found = re.match(r"([^\W\d_]{2,40})(?:['’]s)? (?![A-Z])", words)
    if not found or found[1].lower() in vocabulary.FUNCTION_WORDS | {"will", "may", "do"}:
        return []
    # With no capital to go by, a verb must follow: not "mark the boxes".
    has_verb = re.match(r"(?:said|\w{3,}(?:s|ed))\b", words[found.end() :])
    if not (found[1].istitle() or (found[1].islower() and has_verb)):
        return []
    return [found[1].title()] if matching.partly_named(found[1]).exists() else []


def companies(words: str) -> list[int | str]:
    """Those on file that are named with a capital, and new ones whose names say that they are companies."""
    said = list({name_key(phrase) for phrase in _phrases(words) if not phrase.islower()})
    known = [company for some in chunks(said) for company in Company.objects.filter(name_key__in=some)]
    new = []
    for found in _NEW_COMPANY.finditer(words[:2000]):
        parts = found[0].split()
        while parts and parts[0].lower() in vocabulary.FUNCTION_WORDS | vocabulary.TASK_VERBS | {"met", "visited"}:
            parts.pop(0)
        if len(parts) > 1 and parts[-1][0].isupper() and not any(one.name_key in name_key(found[0]) for one in known):
            new.append(" ".join(parts))
    links: list[int | str] = [*(company.pk for company in known), *new]
    return links[:MOST_LINKS]


def phones(words: str) -> list[re.Match[str]]:
    return [
        found
        for found in _PHONE.finditer(words)
        if 7 <= sum(map(str.isdigit, found[0])) <= 15
        and not _NOT_A_PHONE.fullmatch(found[0])
        and not _ANOTHER_NUMBER.search(words[: found.start()][-40:])
    ]


def is_named_after(address: str, person: Person) -> bool:
    local = name_key(address.partition("@")[0])
    return any(len(part) > 1 and part in local for part in name_key(person.name).split())


def attach_details(people: list[Person], words: str) -> None:
    """An address goes to whoever it is named after, and otherwise, like a number, to whoever was named before it."""

    def named_before(position: int) -> Person:
        before = name_key(words[:position])
        return max(people, key=lambda person: before.rfind(name_key(person.name).split(" ")[0]))

    for found in EMAIL.finditer(words):
        if any(found[0] in one.emails for one in people):
            continue
        named = [one for one in people if is_named_after(found[0], one)]
        # "Told me to write to legal@..." is somebody else's address.
        is_another = re.search(
            r"(?i)\b(?:to|cc|with|assistant|colleague|boss)(?: is)?\W*$", words[: found.start()][-30:]
        )
        if named or not is_another:
            (named[0] if len(named) == 1 else named_before(found.start())).emails.append(found[0])
    for found in phones(words):
        if not any(found[0] in one.phones for one in people):
            named_before(found.start()).phones.append(found[0])
