from contextsite.agent.run import Run
from contextsite.agent.tool import OWNER_OR_SCHEDULE, Effect, NoArguments, Result
from contextsite.agent.toolset import tool
from contextsite.text import plural
from scheduling import reminders


@tool(Effect.FILE, roles=OWNER_OR_SCHEDULE)
def queue_reminders(run: Run, arguments: NoArguments) -> Result:
    """Move due reminders into the queue now. This also happens by itself."""
    run.caller.require_writer()
    queued = len(reminders.queue_due())
    return Result({"queued": queued}, f"Queued {plural(queued, 'reminder')}.")
