import re

from contextsite.agent import commands, gate, model
from contextsite.agent.run import Run
from contextsite.agent.tool import Result
from sources.crm.reading import is_question
from sources.search import tools
from sources.search.query import LONGEST_QUERY

_COMMAND = re.compile(
    r"/?(?:please,? )?(?:search|find|look up)(?: me| for)?:? (.+?)(?:,? please)?[.!?]*", re.IGNORECASE
)


def ask(run: Run, text: str) -> Result:
    """Search on the run's behalf. `Result.value` is the Answer."""
    return gate.call(run, tools.search, {"question": text[:LONGEST_QUERY]})


def _search(run: Run) -> Result | None:
    """With a model, "find a time to meet Ana" is for it to understand."""
    asked = _COMMAND.fullmatch(run.words.strip()) if len(run.words) <= LONGEST_QUERY else None
    is_asking = run.words.startswith("/") or is_question(run.words)  # "Find an accountant by Friday" is a to-do.
    return ask(run, asked[1]) if asked and is_asking and not model.is_on() else None


commands.owner_commands.add(_search, order=90)
