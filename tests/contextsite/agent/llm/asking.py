"""What the tests of the model client share."""

from dataclasses import replace

import pytest

from contextsite.agent.llm import (
    Endpoint,
    ModelError,
    Said,
    ToolOutput,
    ToolSpec,
    complete,
)
from tests.fakes.openai_wire import event

KEY = "sk-very-secret"
QUESTION = Said("user", "Who is Zoë?")
LOOKUP = ToolSpec("lookup", "Find a person.", {"type": "object", "properties": {"name": {"type": "string"}}})


class Asker:
    """Calls the client in one dialect, streamed or plain, and keeps the text that it was shown."""

    def __init__(self, model, dialect, streamed):
        self.endpoint = Endpoint(KEY, model.base_url, dialect, "local")
        self.streamed = streamed
        self.shown = []

    def __call__(self, *items, endpoint=None, **options):
        on_text = self.shown.append if self.streamed else None
        options = {"timeout": 30, "tools": [LOOKUP], "on_text": on_text, **options}
        endpoint = replace(self.endpoint, **(endpoint or {}))
        return complete(endpoint, instructions="Be brief.", items=[QUESTION, *items], **options)

    def fails(self, *items, **options):
        with pytest.raises(ModelError) as caught:
            self(*items, **options)
        return caught.value


def completion(**message):
    return {"choices": [{"message": message}]}


def chunks(*deltas):
    return "".join(event({"choices": [{"delta": delta}]}) for delta in deltas) + "data: [DONE]\n\n"


def fragment(name=None, arguments=None, **fields):
    return {"tool_calls": [{**fields, "function": {"name": name, "arguments": arguments}}]}


def answers(turn):
    return [turn, *(ToolOutput(call.id, "found") for call in turn.calls)]
