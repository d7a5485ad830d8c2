"""Telling a question from a filing, and recognising the questions that the CRM can answer exactly."""

import re
from dataclasses import dataclass

from contextsite import text

_OPENING = re.compile(r"^(?:(?:hey|hi|ok|okay|so|please|and)[, ]+|(?:can|could|would|will) you (?:please )?)+", re.I)
_ASKS = re.compile(
    r"(?:who|whom|whose|what|which|where|when|why|how)(?:'s|s|'re)?\b(?! an? )(?! (?:i|we|he|she|they) )"
    r"|(?:do|did|have|had|am|should|can|was) (?:i|we)\b|(?:is|are|was|were) there\b|(?:does|did|has|is|are) (?!not\b)"
    r"|(?:tell|show|give|brief|catch) me\b|(?:search|look ?up)\b|list (?!of\b)|find (?!out\b|an? |time\b)"
    r"|remind me (?:again )?(?:who|what|where|when|why|how|which|whether|if)\b(?!.* to )"
    r"|any(?:thing|one|body)? .*\b(?:on|about|from|at)\b"
    r"|(?:my )?(?:reminders|todos|to-dos|meetings|contacts|projects)$",
    re.I,
)
_FILES = re.compile(
    r"remind me\b|(?:note|todo|to-do|to do|reminder|idea) ?:|(?:i |just )*(?:met|spoke|talked|had (?!i\b|we\b))\b"
    r"|(?:add|save|set|create|make) (?:an? )?(?:new )?(?:contact|note|reminder)|note (?:that|down)\b|track ",
    re.I,
)
# With no question mark at the end, these only open like a question.
_ONLY_OPENS_SO = re.compile(
    r"(?:what|where|when|why|how) (?-i:[A-Z][a-z]+) \w+ .*\b(?:is|was|are)\b|which reminds me|who knew\b"
    r"|when(?:ever)? (?!(?:is|was|are|were|do|does|did|will|should|am|can)\b)[^,]+, \w"
    r"|any(?:thing|one|body)? (?:(?!who |that |which |i |we )\S+ )+(?:can|needs?|must|should|is|are|gets?|goes)\b"
    r"|(?:list|search|show me) (?:(?!wh|how |that |for )\S+ ){1,3}(?:is|was|are|were) "
    r"|find .*\b(?:(?:by|before) (?:\w+day|tomorrow|next|the end)|and (?:send|call|email|book|pay))\b"
    r"|.*(?:\w{3}(?<!mrs)(?<!prof)(?<!inc)[.?!] +(?-i:[A-Z])\w* \w+ \w| [-–—] (?:yes|no)\b)",
    re.I,
)
# Somebody else's question, which the owner is writing down.
_REPORTED = re.compile(r"(?:\S+ ){1,4}(?:(?:asked|asks|said|wrote)(?::| if | whether )|wants to know )", re.I)
_PEOPLE_AT = re.compile(
    r"(?:who(?:m| else| all)? (?:do|did) (?:i|we) (?:know|meet)|who (?:i|we) know|who have (?:i|we) met"
    r"|who(?: works| is|'s| are my contacts| is my contact)|do (?:i|we) (?:know|have) any(?:one|body| contacts)"
    r"|(?:(?:show|list|find)(?: me)? )?(?:all )?(?:my |the )?(?:contacts|people|everyone))"
    r"(?: who works?| working)? (?:at|from|in|for|@) ?(.+)",
    re.I,
)
_ABOUT = re.compile(
    r"(?:tell me (?:more |everything |all )?about|what (?:do (?:i|we|you)|(?:i|we|you)) (?:know|have) (?:about|on)"
    r"|who is|who's|brief me on|catch me up on|show me|show|list|look ?up|what's the latest (?:on|with)"
    r"|when did i last (?:meet|see|(?:talk|speak) (?:to|with))) (?:all )?(?:my )?(.+)"
    r"|what(?: is|'s) (.+)'s? (?:e-?mail(?: address)?|(?:phone )?number|phone|birthday|role)"
    r"|when(?: is|'s) (.+)'s? birthday|where does (.+) work|who (.+) is",
    re.I,
)
_LISTING = re.compile(
    r"(?:(?:what|which|who)(?: are|'re| is|'s)?|(?:show|list|give|tell)(?: me)?|do i have)? ?(?:all |any )?(?:of )?"
    r"(?:my |the )?(?:open |pending |upcoming |current |recent |latest |next |(?P<late>overdue) )?"
    r"(?P<kind>reminders|to-?dos|tasks|follow-?ups|meetings|projects|notes|contacts|companies|collections)"
    r"(?: do i have| have i got| are there| are open| are due| are (?P<also_late>overdue))?(?: coming up| due)?"
    r"(?: (?:for )?(?P<period>today|tomorrow|this week|next week))?",
    re.I,
)
_DUE = re.compile(r"what(?: is|'s) (?:due|(?P<late>overdue))(?: (?P<period>today|tomorrow|this week|next week))?", re.I)
_AGENDA = re.compile(
    r"what(?:(?: do i have| have i got)(?: on| planned| to do)?|(?: is|'s) on)"
    r"(?: for)? (today|tomorrow|this week|next week)",
    re.I,
)


@dataclass(frozen=True)
class PeopleAt:
    company: str


@dataclass(frozen=True)
class About:
    name: str


@dataclass(frozen=True)
class Listing:
    kind: str
    # "", "overdue", "today", "tomorrow", "this week" or "next week".
    period: str = ""
    # "What do I have today" asks for meetings, and these too.
    with_reminders: bool = False


def _plain(words: str) -> str:
    line = _OPENING.sub("", text.one_line(words[:2000]).replace("’", "'"))
    return re.sub(r"(?i)^(what|who|when|where)s\b", r"\1's", line)


def is_question(words: str) -> bool:
    """A message that files something is not one, even if it ends in a question mark."""
    line = _plain(words)
    asks = bool(_ASKS.match(line))
    if _FILES.match(line):
        return asks
    if re.search(r"[.,;?] +(?:and |also )?remind me\b", line, re.I) or words.strip().count("\n") > 1:
        return False
    if not asks and _REPORTED.match(line):
        return False
    if line.endswith(("?", "？")):
        return not re.search(r"\w{4}[.!] +\w", line) or asks
    # "Did the demo today" and "Is going well." are statements.
    is_weak = re.match(r"(?:does|did|has|is|are|was|had|have) (?!(?:i|we|there|any\w*)\b)|\w+ .*:\s", line, re.I)
    return (asks and not is_weak and not _ONLY_OPENS_SO.match(line)) or bool(
        _PEOPLE_AT.fullmatch(line) and line.lower().startswith(("my ", "contacts"))
    )


def intent(words: str) -> PeopleAt | About | Listing | None:
    line = re.sub(r"^remind me |,? (?:please|again)$", "", _plain(words).rstrip(" ?？!."), flags=re.I)
    if found := _LISTING.fullmatch(line) or _DUE.fullmatch(line):
        parts = found.groupdict()
        kind = (parts.get("kind") or "reminders").lower()
        kind = "reminders" if kind.startswith(("to", "task", "follow")) else kind
        period = "overdue" if parts["late"] or parts.get("also_late") else parts["period"] or ""
        return Listing("company" if kind == "companies" else kind[:-1], period.lower())
    if found := _AGENDA.fullmatch(line):
        return Listing("meeting", found[1].lower(), with_reminders=True)
    if found := _PEOPLE_AT.fullmatch(line):
        return PeopleAt(found[1].strip("\"“”' "))
    if found := _ABOUT.fullmatch(line):
        return About(next(filter(None, found.groups())).strip("\"“”' "))
    return None
