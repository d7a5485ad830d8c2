from contextlib import suppress

from contextsite.agent import commands
from contextsite.agent.run import Run
from contextsite.errors import ContextError
from sources.knowledge import scan


def _take_in_outside_edits(run: Run) -> None:
    """Answers nothing. `ask` may have no worker beside it, and its turn can use the one search."""
    if run.caller.door == "command":
        with suppress(ContextError):
            scan.catch_up()


commands.owner_commands.add(_take_in_outside_edits, order=0)
