"""Reading "Ana Ruiz (CTO at Globex) and Bo Li" from the start of a text."""

import re
from dataclasses import dataclass, field
from typing import Any

from sources.crm.models import Company, Contact
from sources.crm.reading import places
from sources.crm.reading import vocabulary as words
from sources.crm.services import matching
from sources.crm.values import EMAIL

# Accents, vowel signs and joiners, which `\w` leaves out: without them most Indian and Thai names end after a letter.
_MARKS = r"\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0fbc\u102b-\u103e\u17b4-\u17d3\u200c\u200d"
_WORD = re.compile(rf" *([^\W_](?:[\w{_MARKS}&+]|[-'’.](?=\w))*|&)")
_LEGAL = re.compile(rf",? +(?:& +)?(?:{matching.LEGAL_FORMS})\b(?!-)\.?", re.I)
_MONTH_AND_DAY = re.compile(
    r" *(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d\d?(?:st|nd|rd|th)?\b", re.I
)
_CLOCK = re.compile(r" *(?:\d\d?(?:[:.]\d\d)? ?(?:[ap]m\b|[,.;]|$|(?=[a-z]+\b)(?<= ))|\d+[:/-]\d|[+(]?\d{3}[ )-])")
_ADDRESS = re.compile(rf"[ ,]*[<(]?{EMAIL.pattern}[>)]?")
_PLACED = re.compile(r",? +(?:(?:who |she |he )?(?:now )?works (?:at|for) |(from|at|of) )| *@ *", re.I)
_ROLE = re.compile(
    r"(?: *[,(–—-] *| +(?=the ))(?:(?:who is|who's|she's|he's|she is|he is) )?(?:(?:the|an?|their) )?", re.I
)
_AND = re.compile(r",? +(?:and|&) +|, +", re.I)
DAY_BEFORE_A_COMPANY = re.compile(
    r" (?:on |last )?(?:to|yester|mon|tues|wednes|thurs|fri|satur|sun)day(?= (?:from|at|of) )", re.I
)
_AT_A_VENUE = re.compile(rf" (?:at|in) [^,.;]{{1,40}}?(?= from )|{DAY_BEFORE_A_COMPANY.pattern}", re.I)
_SAID_OF_THEM = re.compile(r"(?:^|,|\bs?he)(?= (?:now )?works (?:at|for) )|\bs?he(?: is|['’]?s)(?= )", re.I)
_UNSURE_OF_WHOM = re.compile(
    r"\b(?:if|whether) s?he\b|\b(?:his|her|their) (?:wife|husband|partner|boss|friend|brother|sister|son|daughter)\b",
    re.I,
)
_VENUE = re.compile(r"(?i)\b(?:park|cafe|café|hotel|restaurant|bar|station|airport|conference|summit|office)$")
# Function words that are also names, when written with a capital.
_ALSO_NAMES = ("an", "he", "so", "to", "you", "more", "back", "can", "my")
_BRANDS = frozenset(["slack", "starbucks", "skype", "target", "zoom"])
MOST_PEOPLE = 12


@dataclass
class Person:
    name: str
    company: str = ""
    role: str = ""
    # Whether the company followed a bare "at", which may only say where they met.
    may_be_venue: bool = False
    # Whether the company was said only of the next person: "Ana and Bo from Globex".
    shares_company: bool = False
    emails: list[str] = field(default_factory=list)
    phones: list[str] = field(default_factory=list)
    # Other fields of the contact, such as a birthday.
    facts: dict[str, Any] = field(default_factory=dict)
    # Set when the words leave no doubt which contact this is.
    on_file: Contact | None = None


def _is_ordinary(word: str) -> bool:
    return word.lower() in words.ORDINARY or word.lower().endswith(words.ORDINARY_ENDINGS)


def _is_capitalised(word: str) -> bool:
    """True of eBay and d'Arcy too, and of scripts that have no case."""
    return not word.islower()


def _capitalise(name: str) -> str:
    if not name.islower():
        return name
    parts = name.split()
    small = words.PARTICLES | {"of", "and"}
    return " ".join(
        part
        if 0 < place < len(parts) - 1 and part in small
        else part.capitalize()
        if "." in part[:-1] or part[0].isdigit()
        else part.title()
        for place, part in enumerate(parts)
    ).replace("'S", "'s")


def _next_word(line: str, at: int) -> re.Match[str] | None:
    if EMAIL.match(line[at:].lstrip()) and "." in line[at:].lstrip().partition("@")[2].split(" ")[0].rstrip("."):
        return None
    return None if _MONTH_AND_DAY.match(line, at) else _WORD.match(line, at)


def _name(line: str, at: int) -> tuple[list[str], int]:
    """The run of words that could be a name, and where it ends."""
    taken: list[tuple[str, int]] = []
    while len(taken) < 6 and (found := _next_word(line, at)):
        word, at = found[1], found.end()
        lower = word.lower()
        has_dot = line[at : at + 1] == "."
        if not taken and lower in words.HONORIFICS:
            at += has_dot
            continue
        is_initial = has_dot and ((len(word) == 1 and word.isupper()) or lower in ("jr", "sr"))
        is_in_a_name = bool(taken or re.match(r" [A-Z][^\W\d]+ (?:from|at|of) ", line[at:]))
        is_named_so = is_in_a_name and word.istitle() and lower in _ALSO_NAMES
        if (lower in words.FUNCTION_WORDS and not (is_initial or is_named_so)) or re.search(r"[\d&]", word):
            break
        if taken and _is_capitalised(taken[0][0]) and not _is_capitalised(word) and lower not in words.PARTICLES:
            break
        at += is_initial
        taken.append((word + "." * is_initial, at))
    while len(taken) > 1 and taken[-1][0] in words.PARTICLES and _is_capitalised(taken[0][0]):
        taken.pop()
    return [word for word, _ in taken], taken[-1][1] if taken else at


def _company(line: str, at: int) -> tuple[str, int]:
    """The company that starts here, or nothing."""
    if article := re.match(r" *the (?=[A-Z])| *(?=The [A-Z])", line[at:]):
        at += article.end()
    start, end, taken = at, at, list[str]()
    while len(taken) < 7 and not _CLOCK.match(line, at) and (found := _next_word(line, at)):
        word, at = found[1], found.end()
        cased = _is_capitalised(taken[0] if taken else word)
        if word == "&" or (taken and cased and _joins(word, line[at:])):
            continue
        if word.lower() in words.FUNCTION_WORDS and not (word == "The" and not taken):
            break
        if (cased and not _is_capitalised(word)) or (not cased and len(taken) == 3):
            break
        taken.append(word)
        if legal := _LEGAL.match(line, at):
            end = legal.end()
            break
        at += bool(re.fullmatch(r"(?:\w\.)+\w|St|[A-Z]", word) and re.match(r"\. [A-Z]", line[at:]))
        end = at
        at += bool(re.match(r", (?:[A-Z][\w'’-]*,? )+& ", line[at:]))  # Smith, Jones & Partners
    name = line[start:end].strip()
    # "From Notion" and "from Zoom" name employers, and "from Marketing" does not.
    is_brand = name[:1].isupper() and line[:start].endswith("from ") and name.lower() not in words.ORDINARY - _BRANDS
    is_venue = line[:start].endswith(" at ") and bool(_VENUE.search(name))
    is_common = (
        is_venue
        or places.is_place(name)
        or (all(map(_is_ordinary, taken)) and not (is_brand and len(taken) == 1))
        or name.lower().startswith(("cafe ", "café ", "hotel "))
    )
    return ("", start) if is_common and not matching.by_name(Company, name) else (_capitalise(name), end)


def _joins(word: str, rest: str) -> bool:
    """ "Bank of Ireland" and "Marks and Spencer", but not "Globex and Bo Li"."""
    if word == "and":
        return bool(re.match(r" [A-Z]\w+(?! [A-Z]| (?:from|at|of) | ?[(@])\b", rest))
    return word in ("of", "de") and bool(re.match(r" [A-Z]", rest))


def _role(line: str, at: int) -> tuple[str, int]:
    if not (opening := _ROLE.match(line, at)):
        return "", at
    rest = line[opening.end() :]
    for ending in (
        r" (?:at|from) | ?@",
        r" of (?!(?:sales|product|engineering|marketing|design)\b)",
        r" *(?:[,.;)]|$)",
    ):
        found = re.match(rf"((?:[\w&/-]+ ){{0,4}}?[\w&/-]+)(?={ending})", rest, re.I)
        said = found[1].lower().split() if found else []
        if found and words.ROLES & set(said) and not (words.FUNCTION_WORDS - {"of", "and"}) & set(said):
            is_acronym = len(found[1]) <= 4 and found[1].lower() not in ("head", "lead", "rep")
            return found[1].upper() if is_acronym else found[1], opening.end() + found.end()
    return "", at


def _past_a_place(line: str, at: int) -> int:
    """Skip the "from Berlin" of "Ana from Berlin who works at Globex"."""
    if said := re.match(r" from ([\w.-]+(?: [\w.-]+){0,3})", line[at:], re.I):
        parts, start = said[1].split(), at + said.start(1)
        for name in (" ".join(parts[:count]).rstrip(".") for count in range(len(parts), 0, -1)):
            if places.is_place(name) and not _company(line, start)[0]:
                return start + len(name)
    return at


def read_employer(person: Person, clause: str, message: str) -> None:
    """From "she is the CTO at Finly" or "he works at Hooli", anywhere in the clause."""
    said = _SAID_OF_THEM.search(f" {clause}")
    if not said or (person.company and not person.may_be_venue) or _UNSURE_OF_WHOM.search(message):
        return
    rest, found = f" {clause}"[said.end() :], Person(person.name)
    works = re.match(r" (?:now )?works ", rest, re.I)
    _position(found, rest if works else f",{rest}", 0)
    if found.company and (found.role or works):
        person.company, person.role, person.may_be_venue = found.company, found.role or person.role, False


def _position(person: Person, line: str, at: int) -> int:
    """Read the role and the company, in either order."""
    if address := _ADDRESS.match(line, at):
        at = address.end()
    person.role, at = _role(line, at)
    venue = _AT_A_VENUE.match(line, at)
    at = _past_a_place(line, at)
    if placed := _PLACED.match(line, venue.end() if venue else at):
        person.company, end = _company(line, placed.end())
        person.may_be_venue = (placed[1] or "").lower() == "at" and not person.role
        at = end if person.company else at
    elif inside := re.match(r", *(?=[^,()]+\))" if person.role else r" *\((?=[A-Z][^()]*\))", line[at:]):
        person.company, at = _company(line, at + inside.end())
    elif listed := re.match(r", +(?=([^,.;@]{2,60})(?:[,.;]|$))", line[at:]):  # "Bo Li, CTO, Initech"
        company, end = _company(line, at + listed.end())
        is_whole = company and end >= at + listed.end(1)
        if is_whole and ((person.role and listed[1][0].isupper()) or matching.by_name(Company, company)):
            person.company, at = company, end
    if person.company and not person.role:
        role, end = _role(line, at)
        if role and not _PLACED.match(line, end):
            person.role, at = role, end
    at += line[at : at + 1] == ")"
    return address.end() if (address := _ADDRESS.match(line, at)) else at


def _person(line: str, at: int, *, is_certain: bool) -> tuple[Person | None, int]:
    parts, end = _name(line, at)
    if not parts or re.search("['’]s$", parts[-1]):
        return None, at
    if not _is_capitalised(parts[0]):  # With no capitals to go by, a known name decides where it ends.
        for count in range(len(parts) - 1, 1, -1):
            if matching.namesakes(" ".join(parts[:count])):
                parts, end = parts[:count], end - len(" ".join(parts[count:])) - 1
                break
    person = Person(_capitalise(" ".join(parts)))
    following = _WORD.match(line, end)
    end = _position(person, line, end)
    if matching.namesakes(person.name) or is_certain:
        return person, end
    if parts[-1].lower() in words.COMPANY_ENDINGS or (matching.by_name(Company, person.name) and not person.company):
        return None, at
    if _is_capitalised(parts[0]):
        describes = following and following[1].islower() and _is_ordinary(following[1])  # "Acme requirements"
        # With an employer, the surname may be any word: "Mark Church from Initech".
        is_employed = person.company and not person.may_be_venue and not _is_ordinary(parts[0])
        is_name = not (
            (_is_ordinary(parts[-1]) and not is_employed) or describes or (len(parts) == 1 and parts[0].isupper())
        )
    else:
        own = [part for part in parts if part not in words.PARTICLES]
        has_evidence = (
            person.company or person.role or EMAIL.search(line) or matching.partly_named(person.name).exists()
        )
        # "Met priya", but not "met auditors".
        is_plain = len(own) == 2 or (len(own) == 1 and line.islower() and not own[0].endswith(("s", "ing")))
        is_name = not any(map(_is_ordinary, parts)) and (len(own) <= 3 if has_evidence else is_plain)
    return (person, end) if is_name else (None, at)


def read_people(line: str, *, is_certain: bool = False) -> tuple[list[Person], int]:
    """Those named at the start of the line, and where they end. `is_certain` says that a name does come first."""
    people: list[Person] = []
    start = end = 0
    after_comma = False
    while len(people) < MOST_PEOPLE:
        person, reached = _person(line, start, is_certain=is_certain and not people)
        if person is None:
            break
        joined = _AND.match(line, reached)
        if people:
            is_cased = _is_capitalised(line[start:].split()[0])
            goes_on = joined and joined[0].strip() != ","
            is_whole = person.company or goes_on or (not after_comma and (is_cased or not people[-1].company))
            if not is_whole or (after_comma and not is_cased and people[-1].company):
                break
        people.append(person)
        end = reached
        if not joined:
            break
        start, after_comma = joined.end(), joined[0].strip() == ","
    is_placed_once = len(re.findall(" from ", line[:end])) < 2 and not any(person.company for person in people[:-1])
    if people and is_placed_once and not people[-1].role:
        for person in people[:-1]:  # "Ana and Bo from Globex"
            person.company, person.may_be_venue = people[-1].company, people[-1].may_be_venue
            person.shares_company = True
    return people, end
