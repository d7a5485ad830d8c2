"""What `doctor` checks of the model. It makes one small real call to each, since nothing less proves a key."""

from functools import partial

from contextsite import database
from contextsite.agent import llm, model, options
from contextsite.doctor import Examination, Finding, checkup, fault, fine, note

SECONDS = 25
_READY = llm.ToolSpec("ready", "Say that you are ready.", {"type": "object", "properties": {}})


@checkup("model", order=60)
def models_answer(case: Examination) -> Finding | list[Finding]:
    if not model.is_on():
        return note("None, so rules do the filing. To add one, set OPENAI_API_KEY or OPENAI_BASE_URL, or see Settings.")
    endpoints = dict.fromkeys([model.endpoint(), model.endpoint(model.source_model())])
    timeout = min(SECONDS, options.MODEL_TIMEOUT.get())
    found = [asked.result() for asked in [database.in_thread(partial(_ask, one, timeout)) for one in endpoints]]
    if model.spent_today(by_guests=False) >= options.DAILY_TOKENS.get():
        found.append(note(f"Today's token budget is used up. To go on, raise {options.DAILY_TOKENS.name}."))
    return found


def _ask(endpoint: llm.Endpoint, timeout: float) -> Finding:
    try:
        turn = llm.complete(
            endpoint,
            instructions="This is a health check.",
            items=[llm.Said("user", "Call the tool named ready.")],
            tools=[_READY],
            timeout=timeout,
        )
    except llm.ModelError as error:
        cause, _, advice = str(error).partition(". ")
        return fault(f"{endpoint.model}: {cause.rstrip('.')}.", advice or "Check the model's settings.")
    if not turn.calls:
        return note(f"{endpoint.model} answers, but did not call a tool when asked to. Try `contextsite eval`.")
    return fine(f"{endpoint.model} answers and calls tools.")
