"""Tools behind commands and Slack's buttons. Models are not offered them: they have the CRM's own."""

from contextsite.agent.run import Run
from contextsite.agent.tool import Assessment, Effect, Result
from contextsite.agent.toolset import tool
from contextsite.dates import clock
from contextsite.inputs import Input, Title
from inbox import access
from inbox.models import Kind
from inbox.services import filing
from inbox.tools import ItemId, filed, listed


class OneItem(Input):
    id: ItemId


class Reschedule(OneItem):
    due: Title


def _assess_complete(run: Run, arguments: OneItem) -> Assessment:
    items = access.access_items(run.caller, [arguments.id])
    effect = Effect.FILE if items[0].kind == Kind.REMINDER else Effect.ALTER
    return Assessment(effect, f"Close #{items[0].pk}", listed(items))


@tool(Effect.ALTER, assess=_assess_complete, offered=False)
def complete_item(run: Run, arguments: OneItem) -> Result:
    items = access.access_items(run.caller, [arguments.id])
    return filed(filing.complete(run.caller, items, run.origin), "That was already done.")


@tool(Effect.FILE, offered=False)
def reschedule_item(run: Run, arguments: Reschedule) -> Result:
    due = clock.moment(arguments.due, field="due", now=run.now)
    return filed(filing.reschedule(run.caller, access.access_items(run.caller, [arguments.id])[0], due, run.origin))


@tool(Effect.FILE, offered=False)
def file_item(run: Run, arguments: OneItem) -> Result:
    return filed(filing.file_as_note(run.caller, access.access_items(run.caller, [arguments.id])[0], run.origin))
