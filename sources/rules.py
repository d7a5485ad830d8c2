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
from sources.crm.reading import is_question
from sources.provider import Provider
from sources.search.rules import ask
from sources.source_tools import QueryTool
from sources.workspace.index import PROSE
from sources.workspace.provider import FolderProvider

MOST_EACH = 3
LONGEST = 2000
# The share of the question that a folder's passage must hold to be shown, and to come first.
WEAK, GOOD = 0.3, 0.6
# Built-in sources that are worth asking only about some things.
_TOPICS = {
    "workspace": re.compile(r"\bContext\b|(?i:\b(?:contextsite|workspace|yourself|(?:does|can|is|my) context)\b)"),
    "calendar": re.compile(r"\b(?:when|calendar|agenda|schedule|meet\w*|calls?|events?|today|tomorrow|week)\b", re.I),
    "slack": re.compile(""),
    "gmail": re.compile(""),
}


def _is_worth_asking(provider: Provider, question: str) -> bool:
    if not provider.read or provider.query_effect is not Effect.READ:
        return False
    topic = _TOPICS.get(provider.id)
    return bool(topic.search(question)) if topic else provider.asked_by_rule


def _quietly(run: Run) -> Run:
    """Only what is shown should be cited, or mark the conversation."""
    return replace(run, citations=[])


def _ask(run: Run, provider: Provider, least: float) -> Answer:
    own_files = provider.id == "workspace"
    scored = {"min_score": least} if isinstance(provider, FolderProvider) else {}
    arguments = {"question": run.words[:LONGEST], "limit": 50 if own_files else MOST_EACH, **scored}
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
    answers = [("Your records", records)]
    answers += [(provider.name, future.result()) for provider, future in zip(chosen, waiting, strict=True)]
    answers.sort(key=lambda named: not _matches_well(named[1]))
    workspace = registry.find("workspace")
    if workspace and workspace not in chosen and not _matches_well(answers[0][1]):
        # Nobody asked about Context, so only a passage of its manual that holds the whole question will do.
        answers.append((workspace.name, _ask(run, workspace, 1)))
    return _reply(run, answers)


def _reply(run: Run, answers: list[tuple[str, Answer]]) -> Result:
    found = [(name, answer.results[: MOST_EACH + 2]) for name, answer in answers if answer.results]
    parts = [f"**{text.inline(name)}**\n\n{Answer(results=results).markdown}" for name, results in found]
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


commands.owner_fallbacks.add(answer_question, order=60)
