"""Cutting a message into the parts that each ask for one thing."""

import re
from collections.abc import Iterator

from contextsite import text
from sources.crm.reading import collections, vocabulary

_SHOULD = r"(?:(?:i|we) )?(?:need to|have to|must|should|will|said i'?d|promised to)|(?:i|we)['’]ll|let['’]s"
REMIND = (
    r"(?:(?:please|pls|can you|could you) )*"
    r"(?:remind me|(?:set|add|create) a reminder(?: for)?|(?:reminder|to-?do|to do|task) ?:|todo"
    r"|(?:don['’]?t (?:let me )?forget|remember)(?= to))"
)
FOLLOW_UP = rf"(?:(?:{_SHOULD}|to) )?(?:follow[ -]?up|f/u)\b"
TASK = rf"(?:(?:{_SHOULD}) )?(?=(?:{'|'.join(sorted(vocabulary.TASK_VERBS))}) (?!with\b|is\b|was\b|went\b))"
KEEP_IN_TOUCH = r"(?:remind me to )?(?:keep|stay) in touch\b"
_OPENERS = rf"{REMIND}|{FOLLOW_UP}|{KEEP_IN_TOUCH}"
_BREAK = re.compile(
    rf"(?:,| [-–—]+| and)(?: (?:and|then|also|so))* (?={_OPENERS}|(?:also )?met |(?:her|his|their) birthday)", re.I
)
_NOT_DENIED = r"(?<!n['’]t)(?<!\bdont)(?<!\bnot)(?<!\bno)(?<!\bnever)"
_TASK_BREAK = re.compile(
    rf"(?:,| [-–—]+)(?: (?:and|then|also|so))* (?={TASK})|(?<!\bto)(?<!\bwill){_NOT_DENIED} (?={FOLLOW_UP})", re.I
)
_OWN_TASK = re.compile(rf"(?<!\S)(\S+) (?:and )?(?=(?:(?:i )?need to|i have to|i['’]ll) {TASK})", re.I)
_BEFORE_A_VERB = ("people", "team", "legal", "will", "may", "might", "still", "dont", "never", "really", "probably")
_SENTENCE_END = re.compile(r"(?<!\w)([\w.]*)([.!?;]) +")
_STARTS_A_CLAUSE = re.compile(rf"{_OPENERS}|(?:she|he|they|we|i|met|wants)\b", re.I)


def _sentences(line: str) -> Iterator[str]:
    start = 0
    for end in _SENTENCE_END.finditer(line):
        word = end[1].lower()
        is_short = word in vocabulary.ABBREVIATIONS or re.fullmatch(r"(?:[a-z]\.)*[a-z]|inc|co|corp|ltd", word)
        if end[2] != "." or not is_short or _STARTS_A_CLAUSE.match(line, end.end()):
            yield line[start : end.end()]
            start = end.end()
    yield line[start:]


def clauses(words: str) -> Iterator[str]:
    for line in words.splitlines():
        for sentence in _sentences(re.sub(r"^(?:[-*•]|\d\d?[.)]) +", "", text.one_line(line))):
            for part in _split(sentence):
                if part := re.sub(r"(?i)^(?:also|and|then|ok|okay|hey|oh),? ", "", part.strip(" ,;")):
                    yield part


def _split(sentence: str) -> Iterator[str]:
    """A reminder's own words stay whole: "remind me Friday to call Bo and follow up on the lease" is one."""
    if collections.collection(sentence.strip()) and not re.search(_OPENERS, sentence, re.I):
        yield sentence  # "Email" and "finish date" are fields here, and not tasks.
        return
    parts: list[str] = []
    start = 0
    for cut in _BREAK.finditer(sentence):
        if not re.match(REMIND, sentence[start:], re.I) or re.match(REMIND, sentence[cut.end() :], re.I):
            parts.append(sentence[start : cut.start()])
            start = cut.end()
    for part in [*parts, sentence[start:]]:
        if re.search(REMIND, part, re.I) or re.match(FOLLOW_UP, part, re.I):
            yield part
            continue
        for piece in _TASK_BREAK.split(part, maxsplit=3):
            yield from _before_own_task(piece)


def _before_own_task(piece: str) -> list[str]:
    """ "met Bo need to send the deck" has no comma to cut at. "The lawyers need to sign" is no task of the owner's."""
    for cut in _OWN_TASK.finditer(piece):
        before = cut[1].lower()
        may_be_its_subject = before.endswith(("s", "n't", "n’t")) or before in _BEFORE_A_VERB
        if before in ("today", "yesterday") or not (may_be_its_subject or before in vocabulary.FUNCTION_WORDS):
            return [piece[: cut.end(1)], piece[cut.end() :]]
    return [piece]
