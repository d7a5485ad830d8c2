import json
import subprocess
import sys
import threading
import traceback
from dataclasses import replace
from functools import partial
from pathlib import Path

import openai
import pytest

from contextsite.agent.llm import (
    Endpoint,
    ModelError,
    Said,
    ToolCall,
    ToolOutput,
    ToolSpec,
    Turn,
    client,
    complete,
)
from tests.fakes.openai import (
    FakeModel,
    breaks_midstream,
    calls,
    calls_raw,
    out_of_quota,
    says,
    slowly,
    together,
    truncated,
)
from tests.fakes.openai_wire import event
from tests.fakes.server import Drop, Response

KEY = "sk-very-secret"
QUESTION = Said("user", "Who is Zoë?")
LOOKUP = ToolSpec("lookup", "Find a person.", {"type": "object", "properties": {"name": {"type": "string"}}})


class Caller:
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


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(client, "_learned", {})
    with FakeModel() as fake:
        yield fake


@pytest.fixture(params=["responses-plain", "responses-streamed", "chat-plain", "chat-streamed"])
def ask(request, model):
    dialect, mode = request.param.split("-")
    return Caller(model, dialect, mode == "streamed")


@pytest.fixture
def chat(model):
    return Caller(model, "chat", streamed=True)


@pytest.fixture
def responses(model):
    return Caller(model, "responses", streamed=True)


def completion(**message):
    return {"choices": [{"message": message}]}


def chunks(*deltas):
    return "".join(event({"choices": [{"delta": delta}]}) for delta in deltas) + "data: [DONE]\n\n"


def fragment(name=None, arguments=None, **fields):
    return {"tool_calls": [{**fields, "function": {"name": name, "arguments": arguments}}]}


def answers(turn):
    return [turn, *(ToolOutput(call.id, "found") for call in turn.calls)]


def test_importing_loads_neither_the_sdk_nor_django():
    code = "import sys, contextsite.agent.llm; print({'openai', 'django'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[3]).strip() == b"set()"


def test_endpoint_hides_its_key_and_defaults_to_openai():
    endpoint = Endpoint(KEY, "", "responses", "gpt-5.6-sol")
    assert KEY not in repr(endpoint)
    assert endpoint.url == "https://api.openai.com/v1"


def test_text_arrives_whole(model, ask):
    text = "Zoë runs\u2028the lab 🧪\n\ndata: [DONE]"
    model.script(says(text))
    turn = ask(Said("system", "It is noon."))
    [prompt] = model.prompts
    assert (turn.text, turn.calls, turn.truncated) == (text, (), False)
    assert "".join(ask.shown) == (text if ask.streamed else "")
    assert model.requests[0].json["stream"] is ask.streamed
    assert (prompt.instructions, prompt.tools) == ("Be brief.", [vars(LOOKUP)])
    assert prompt.messages == [("user", "Who is Zoë?"), ("system", "It is noon.")]
    assert turn.usage.input_tokens == -(-prompt.size // 4)


def test_a_repeated_prefix_is_reported_as_cached(model, ask):
    model.respond_with(says("Yes."))
    long = Said("user", "word " * 1000)
    assert ask(long).usage.cached_tokens == 0
    assert ask(long).usage.cached_tokens > 1024


def test_calls_go_round(model, ask):
    model.script(
        together(
            says("Looking."),
            calls("lookup", name="Zoë"),
            calls_raw("lookup", "{oops"),
            calls_raw("lookup", ""),
        ),
        lambda prompt: says(" ".join(prompt.tool_outputs)),
    )
    turn = ask()
    assert [call.arguments for call in turn.calls] == ['{"name": "Zoë"}', "{oops", "{}"]
    assert ask.fails(*answers(turn)[:-1]).kind == "bad_request"
    assert ask(*answers(turn)).text == "found found found"
    assert ("assistant", "Looking.") in model.prompts[-1].messages


def test_a_turn_rebuilt_from_storage_is_replayed(model, ask):
    model.script(says("Done."))
    ask(*answers(Turn("Looking.", (ToolCall("c1", "lookup", '{"name":"Al"}'),))))
    assert model.prompts[0].text.endswith('Looking.\nlookup({"name":"Al"})\nfound')


def test_reasoning_and_phase_are_replayed_and_nothing_is_stored(model, responses):
    model.script(together(says("Looking."), calls("lookup")), says("Done."))
    responses(*answers(responses()))
    sent = model.requests[-1].json
    assert sent["store"] is False
    assert sent["input"][1]["encrypted_content"] == "sealed-1"
    assert sent["input"][2]["phase"] == "commentary"


def test_reasoning_that_cannot_be_replayed_is_left_out(model, responses):
    output = [{"type": "reasoning", "id": "rs"}, {"type": "function_call", "id": "fc", "name": "lookup"}]
    model.fail_next(200, {"output": output})
    model.script(truncated(), says("Done."))
    first, second = responses(), responses()
    assert responses(*answers(first), second).text == "Done."
    assert [(item["type"], item.get("id")) for item in model.requests[-1].json["input"][1:]] == [
        ("function_call", None),
        ("function_call_output", None),
    ]


def test_truncation_keeps_only_whole_calls(model, ask):
    model.script(together(truncated("So"), calls("lookup"), calls_raw("lookup", '{"na')), says("Done."))
    turn = ask()
    assert (turn.text, turn.truncated, [call.arguments for call in turn.calls]) == ("So", True, ["{}"])
    assert ask(*answers(turn)).text == "Done."


def test_bad_tool_names_and_an_exhausted_script_are_refused(model, ask):
    assert ask.fails(tools=[replace(LOOKUP, name="look up")]).kind == "bad_request"
    assert model.unscripted == []
    assert ask.fails().kind == "bad_request"
    assert len(model.unscripted) == 1


@pytest.mark.parametrize("key", ["", f" {KEY}\n"])
def test_keys_as_people_leave_them(model, chat, key):
    model.script(says("Hi."))
    assert chat(endpoint={"api_key": key, "base_url": f" {model.base_url}/"}).text == "Hi."
    assert model.requests[0].bearer == (key.strip() or "none")


@pytest.mark.parametrize(
    ("setting", "named"),
    [({"api_key": "“sk-1”"}, "OPENAI_API_KEY"), ({"base_url": "my server"}, "OPENAI_BASE_URL")],
)
def test_a_mistyped_setting_is_named(model, chat, setting, named):
    assert named in str(chat.fails(endpoint=setting))
    assert model.requests == []


def test_a_wrong_key_is_refused_and_never_repeated(model, ask):
    model.api_key = "right"
    model.script(says("Hi."))
    error = ask.fails()
    assert error.kind == "auth"
    assert KEY not in "".join(traceback.format_exception(error))
    assert ask(endpoint={"api_key": "right"}).text == "Hi."


@pytest.mark.parametrize(
    ("status", "body", "kind", "advice", "tries"),
    [
        (400, {"error": {"message": "Bad input: Who is Zoë?"}}, "bad_request", "HTTP 400", 1),
        (400, {"error": {"code": "context_length_exceeded"}}, "bad_request", "too long", 1),
        (400, {"error": "local does not support tools"}, "bad_request", "cannot call tools", 1),
        (404, {"error": {"code": "model_not_found"}}, "bad_request", "no model named local", 1),
        (404, "404 page not found", "bad_request", "/v1", 1),
        (429, {"error": {"code": "billing_not_active"}}, "quota", "credit", 1),
        (429, None, "rate", "Try again", 2),
        (502, "<html>Bad gateway</html>", "server", "HTTP 502", 2),
        (200, {"error": {"code": 402}}, "quota", "credit", 1),
    ],
)
def test_failures_name_their_cause(model, chat, status, body, kind, advice, tries):
    model.fail_next(status, body, {"Retry-After": "0"}, times=3)
    error = chat.fails()
    assert (error.kind, len(model.requests)) == (kind, tries)
    assert advice in str(error)
    assert "Zoë" not in str(error)


@pytest.mark.parametrize("dialect", ["responses", "chat"])
@pytest.mark.parametrize("body", ["<html>Sign in</html>", "", [], {"choices": []}, {"choices": [1], "output": [1]}])
def test_a_200_without_an_answer_is_an_error(model, dialect, body, monkeypatch):
    monkeypatch.setattr(client, "LONGEST_RETRY_WAIT", 0)
    model.fail_next(200, body)
    error = Caller(model, dialect, streamed=False).fails()
    assert error.kind == "server"
    assert "OPENAI_BASE_URL" in str(error)


def test_exhausted_quota_is_not_retried(model, ask):
    model.script(out_of_quota(), says("Unused."))
    assert (ask.fails().kind, len(model.requests)) == ("quota", 1)


def test_one_passing_failure_is_retried(model, ask):
    model.script(says("Hi."))
    model.fail_next(503, headers={"Retry-After": "0"})
    assert ask().text == "Hi."


def test_a_lost_connection_is_retried_once(model, chat):
    model.drop_next(times=3)
    model.script(says("Hi."))
    assert chat.fails().kind == "unreachable"
    assert chat().text == "Hi."


def test_a_retry_that_does_not_fit_is_skipped(model, chat):
    model.outage = "throttle"
    assert chat.fails().kind == "rate"
    model.fail_next(503, headers={"Retry-After": "2"})
    assert chat.fails(timeout=2).kind == "server"
    assert len(model.requests) == 2


def test_shown_text_is_never_repeated_by_a_retry(model, ask):
    model.script(breaks_midstream("Zoë runs"), says("Unused."))
    assert ask.fails().kind == "server"
    assert len(model.requests) == 1
    assert "".join(ask.shown) == ("Zoë runs" if ask.streamed else "")


@pytest.mark.parametrize("dropped", [False, True])
def test_a_stream_that_just_ends_is_not_an_answer(model, chat, dropped):
    def body():
        yield event({"choices": [{"delta": {"content": "Half"}}]})
        if dropped:
            raise Drop

    model.fail_next(200, body())
    assert chat.fails().kind == ("unreachable" if dropped else "server")


def test_a_slow_model_times_out(model, ask):
    model.script(slowly(60, says("Late.")))
    assert ask.fails(timeout=0.1).kind == "timeout"


def endless(model, piece, closed):
    try:
        while True:
            yield piece
            model.pause(0.01)
    finally:
        closed.set()


@pytest.mark.parametrize("piece", [" ", ": still working\n\n"])
def test_a_dripping_body_times_out_and_is_closed(model, chat, piece):
    model.script(says("Warm."))
    chat()
    closed = threading.Event()
    model.handle = lambda request: Response(endless(model, piece, closed))
    assert chat.fails(timeout=0.3).kind == "timeout"
    assert closed.wait(10)


def test_raising_in_on_text_stops_the_stream(model, chat):
    def stop(text):
        raise LookupError(threading.current_thread())

    closed = threading.Event()
    piece = event({"choices": [{"delta": {"content": "More "}}]})
    model.handle = lambda request: Response(endless(model, piece, closed))
    with pytest.raises(LookupError) as caught:
        chat(on_text=stop)
    assert caught.value.args == (threading.current_thread(),)
    assert closed.wait(10)
    assert len(model.requests) == 1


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
    model.fail_next(500, {"error": {"message": "System message must be at the beginning."}})
    model.script(says("Hello there."))
    assert chat(Said("system", "It is noon.")).usage.output_tokens == 3
    assert "stream_options" not in model.requests[-1].json
    assert model.prompts[0].messages[-1] == ("user", "It is noon.")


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


def test_a_refusal_is_the_text(model, chat, responses):
    model.fail_next(200, completion(content=None, refusal="I can't."))
    model.fail_next(200, {"output": [{"type": "message", "content": [{"type": "refusal", "refusal": "I can't."}]}]})
    assert chat().text == responses().text == "I can't."
    assert chat.shown == responses.shown == ["I can't."]


def test_the_fake_suits_the_typed_sdk(model):
    model.respond_with(together(says("Hi there."), calls("lookup", name="Al")))
    with openai.OpenAI(api_key=KEY, base_url=model.base_url) as sdk:
        assert [listed.id for listed in sdk.models.list()] == model.models
        assert sdk.responses.create(model="local", input="Hi").output_text == "Hi there."
        with sdk.chat.completions.stream(model="local", messages=[{"role": "user", "content": "Hi"}]) as stream:
            [call] = stream.get_final_completion().choices[0].message.tool_calls
        assert call.function.arguments == '{"name": "Al"}'
        with pytest.raises(openai.BadRequestError, match="not found"):
            sdk.responses.create(model="local", input=[{"type": "reasoning", "id": "rs_1", "summary": []}])
