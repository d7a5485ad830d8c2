import json
from functools import partial

import pytest

from tests.contextsite.agent.llm.asking import answers, chunks, completion, fragment
from tests.fakes.openai import (
    says,
)


def test_chat_turns_reasoning_off_where_tools_need_it_and_remembers(model, chat):
    model.respond_with(says("Hi."))
    newer = partial(chat, endpoint={"model": "gpt-5.6-sol"})
    assert newer().text == newer().text == newer(tools=[]).text == "Hi."
    assert [request.json.get("reasoning_effort") for request in model.requests] == [
        None,
        "none",
        "none",
        None,
    ]


def test_a_model_that_always_reasons_needs_responses_for_tools(model, chat, responses):
    model.respond_with(says("Hi."))
    astra = {"model": "gpt-6-astra"}
    assert chat(endpoint=astra, tools=[], max_output_tokens=99).text == "Hi."
    assert model.requests[-1].json["max_completion_tokens"] == 99
    assert "CONTEXT_MODEL_API to responses" in str(chat.fails(endpoint=astra))
    assert responses(endpoint=astra).text == "Hi."


def test_chat_adapts_to_a_strict_local_server(model, chat):
    model.fail_next(422, {"detail": "Extra inputs are not permitted: stream_options"})
    model.script(says("Hello there."))
    assert chat().usage.output_tokens == 3
    assert "stream_options" not in model.requests[-1].json


def test_loose_calls_are_repaired_and_usage_estimated(model, chat):
    function = {"name": "lookup", "arguments": {"name": "Al"}}
    loose = [{"function": function}, *[{"id": "0", "function": function}] * 2]
    model.fail_next(200, completion(content=None, tool_calls=loose), times=2)
    first = chat()
    second = chat(*answers(first))
    assert len({call.id for call in first.calls + second.calls}) == 6
    assert [json.loads(call.arguments) for call in first.calls] == [{"name": "Al"}] * 3
    assert first.usage.input_tokens > 20 and first.usage.output_tokens > 10


@pytest.mark.parametrize(
    "deltas",
    [
        [fragment("lookup", '{"n":1}', index=0, id="a"), fragment("lookup", '{"n":2}', index=0, id="b")],
        [fragment("lookup", '{"n":'), fragment(None, "1}"), fragment("lookup", '{"n":2}')],
        [
            fragment("lookup", '{"n":', index=0),
            fragment("lookup", "1}", index=0),
            fragment("lookup", '{"n":2}', index=1),
        ],
    ],
)
def test_fragments_find_their_call(model, chat, deltas):
    model.fail_next(200, chunks(*deltas).replace("\n", "\r\n"))
    assert [(call.name, call.arguments) for call in chat().calls] == [
        ("lookup", '{"n":1}'),
        ("lookup", '{"n":2}'),
    ]


@pytest.mark.parametrize(
    ("written", "visible"),
    [
        ("\n<think>Hm, <b>.</think>\n\n<think></think>Hello", "Hello"),
        ("<think>Never finished", ""),
        ("Write <think> to begin", "Write <think> to begin"),
        ("<thin", "<thin"),
        ("a\0b", "ab"),
    ],
)
def test_thoughts_are_hidden_however_the_stream_splits(model, chat, written, visible):
    for size in (1, 3, 100):
        chat.shown.clear()
        model.fail_next(200, chunks(*({"content": written[n : n + size]} for n in range(0, len(written), size))))
        assert chat().text == "".join(chat.shown) == visible


def test_a_thought_opened_by_the_template_is_dropped(model, ask):
    model.script(says("Let me see.\n</think>\n\nHello"))
    assert ask().text == "Hello"
