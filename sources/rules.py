"""Answering a question with no model: ask what is cheap and private, and quote the passages."""

import re
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from contextsite import database, text
from contextsite.agent import commands, gate
from contextsite.agent.run import Run
from contextsite.agent.tool import Effect, Result
from contextsite.errors import ContextError
from sources import registry
from sources.answers import Answer
from sources.crm.reading import is_question, questions
from sources.google.keywords import keywords
from sources.provider import Provider
from sources.search.rules import ask
from sources.source_tools import QueryTool
from sources.workspace.index import PROSE, terms_of
from sources.workspace.provider import FolderProvider

MOST_EACH = 3
LONGEST = 2000
RECORDS = "Your records"
MOST_EVENTS = 25
# The share of the question that a folder's passage must hold to be shown, and to come first.
WEAK, GOOD = 0.3, 0.6
# Built-in sources that are worth asking only about some things.
_TOPICS = {
    "workspace": re.compile(r"\bContext\b|(?i:\b(?:contextsite|workspace|yourself|(?:does|can|is|my) context)\b)"),
    "calendar": re.compile(r"\b(?:when|calendar|agenda|schedule|meet\w*|calls?|events?|today|tomorrow|week)\b", re.I),
}
# These answer a question that has no keyword with their latest messages, which is right only if it names them.
_MESSAGES = {"slack": re.compile(r"(?i)\bslack\b"), "gmail": re.compile(r"(?i)\b(?:[eg]-?)?mail|\binbox\b")}


def _is_worth_asking(provider: Provider, question: str) -> bool:
    if not provider.read or provider.query_effect is not Effect.READ:
        return False
    if by_name := _MESSAGES.get(provider.id):
        return bool(keywords(question, frozenset()) or by_name.search(question))
    topic = _TOPICS.get(provider.id)
    return bool(topic.search(question)) if topic else provider.asked_by_rule


def _quietly(run: Run) -> Run:
    """Only what is shown should be cited, or mark the conversation."""
    return replace(run, citations=[])


def _ask(run: Run, provider: Provider, least: float) -> Answer:
    own_files = provider.id == "workspace"
    scored = {"min_score": least} if isinstance(provider, FolderProvider) else {}
    limit = 50 if own_files else MOST_EVENTS if provider.id in ("calendar", "crm") else MOST_EACH
    arguments = {"question": run.words[:LONGEST], "limit": limit, **scored}
    try:
        # With `found`, it is answered by code whatever the source's mode.
        answer: Answer = gate.call(_quietly(run), QueryTool(provider, found=[]), arguments).value
    except ContextError as error:
        return Answer(error=f"{provider.name} could not be asked: {error.message}")
    if own_files:  # People want its manual, not its code.
        answer.results = [found for found in answer.results if found.name.endswith(PROSE)][:MOST_EACH]
    return answer


def _matches_well(answer: Answer) -> bool:
    scores = [(found.metadata or {}).get("score") for found in answer.results]
    return any(isinstance(score, int | float) and score >= GOOD for score in scores)


def answer_question(run: Run) -> Result | None:
    if not is_question(run.words):
        return None
    chosen = [provider for provider in registry.enabled() if _is_worth_asking(provider, run.words)]
    database.release()
    waiting: list[Future[Answer]] = [database.in_thread(partial(_ask, run, provider, WEAK)) for provider in chosen]
    records: Answer = ask(_quietly(run), run.words).value
    records.results = records.results[: MOST_EACH + 2]
    answers = [(RECORDS, records)]
    answers += [(provider.name, future.result()) for provider, future in zip(chosen, waiting, strict=True)]
    answers.sort(key=lambda named: not _matches_well(named[1]))
    workspace = registry.find("workspace")
    from_outside = any(answer.results for name, answer in answers if name != RECORDS)
    is_open = not from_outside and not _matches_well(records) and len(terms_of(run.words)) > 1
    if workspace and workspace not in chosen and is_open and keywords(run.words, frozenset()):
        # Nobody asked about Context, so only a passage of its manual that holds the whole question will do.
        answers.append((workspace.name, _ask(run, workspace, 1)))
    return _reply(run, answers)


def _reply(run: Run, answers: list[tuple[str, Answer]]) -> Result:
    found = [(name, answer.results) for name, answer in answers if answer.results]
    # With the source's own caveat, such as that these have only some of the words.
    parts = [
        f"**{text.inline(name)}**\n\n{Answer(results=answer.results, text=answer.text).markdown}"
        for name, answer in answers
        if answer.results
    ]
    down = [text.inline(answer.error, 400) for _, answer in answers if answer.error]
    for name, results in found:
        run.citations += [
            {"name": text.shorten(item.name, 100), "uri": item.uri, "source": name} for item in results if item.uri
        ]
        if any(item.untrusted for item in results):
            run.mark(f"text from {name}")
    if down:
        run.mark("an outside source's error")
    return Result(text="\n\n".join([*(parts or [f"I found nothing for {text.quoted(run.words)}."]), *down]))


def list_meetings(run: Run) -> Result | None:
    """The CRM knows only the meetings that were filed, so alone it would say "none" to someone with a full calendar."""
    asked = questions.intent(run.words) if is_question(run.words) else None
    calendar = registry.find("calendar")
    if not (isinstance(asked, questions.Listing) and asked.kind.startswith("meeting") and calendar):
        return None
    answers = [(provider.name, _ask(run, provider, WEAK)) for provider in (calendar, registry.get("crm"))]
    return _reply(run, answers) if answers[0][1].results or answers[0][1].error else None


commands.owner_fallbacks.add(list_meetings, order=35)
commands.owner_fallbacks.add(answer_question, order=60)
