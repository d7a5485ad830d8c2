from functools import partial
from typing import Any

from django.db.models.signals import post_save

from contextsite.agent import prompt, toolset
from contextsite.agent.mcp import prompts
from contextsite.agent.models import Message
from contextsite.agent.run import Run
from contextsite.agent.tool import Assessment, Effect, Replay, Result, Tool
from contextsite.identity.caller import Caller
from contextsite.inputs import Input, Line, Title
from skills import briefed, library, services

# With the tool's own description and schema, this keeps playbooks within 700 characters of the prompt.
MOST_LISTED = 300


class Argument(Input):
    argument: Line = ""


class Chosen(Argument):
    name: Title


class _PlaybookTool(Tool):
    """It writes nothing itself: what a playbook files is a call of its own through the gate."""

    arguments, effect = Chosen, Effect.FILE
    only_reads = True
    reaches_outside = True

    def assess(self, run: Run, arguments: Chosen) -> Assessment:
        return Assessment(Effect.READ, "Run a playbook")

    def replay(self, arguments: Any) -> Replay:
        return Replay.NEVER


class RunSkill(_PlaybookTool):
    name = "run_skill"
    description = "Run a playbook. It gives instructions and the facts for them: write those up as your answer."

    def run(self, run: Run, arguments: Chosen) -> Result:
        before = len(run.receipts)
        given = services.hand_over(run, library.get(arguments.name), arguments.argument)
        data: dict[str, Any] = {"instructions": given.instructions, "facts": given.facts}
        if filed := [item for receipt in run.receipts[before:] for item in receipt.items()]:
            data["filed"] = filed
        return Result(data, given.markdown, untrusted=run.untrusted)


class RunPlaybook(_PlaybookTool):
    name, description, offered = "run_playbook", "Run a playbook and write it up.", False

    def run(self, run: Run, arguments: Chosen) -> Result:
        outcome = services.perform(run, library.get(arguments.name), arguments.argument)
        return Result({"text": outcome.markdown}, outcome.markdown, untrusted=run.untrusted, value=outcome)


run_skill, run_playbook = RunSkill(), RunPlaybook()


def listed(run: Run) -> str:
    names = [playbook.name for playbook in library.playbooks(run.caller)]
    shown = list(names)
    while len(", ".join(shown)) > MOST_LISTED:
        shown.pop()
    return f"Playbooks for run_skill: {', '.join(shown)}{' and more' if shown != names else ''}."


def _render(name: str, caller: Caller, argument: str) -> str:
    return services.as_prompt(caller, name, argument)


def _as_prompts(caller: Caller) -> list[prompts.Prompt]:
    return [
        prompts.Prompt(one.name, one.description, partial(_render, one.name), one.argument and "about", one.argument)
        for one in library.playbooks(caller)
    ]


toolset.suppliers.add(lambda caller: [run_skill, run_playbook], order=10)
prompt.owner_parts.add(listed)
prompts.suppliers.add(_as_prompts)
post_save.connect(briefed.on_message, Message)
