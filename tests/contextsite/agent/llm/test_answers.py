import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import openai
import pytest

from contextsite.agent.llm import (
    Endpoint,
    Said,
    ToolCall,
    Turn,
)
from tests.contextsite.agent.llm.asking import KEY, LOOKUP, answers, completion
from tests.fakes.openai import (
    calls,
    calls_raw,
    says,
    together,
    truncated,
)


def test_importing_loads_neither_the_sdk_nor_django():
    code = "import sys, contextsite.agent.llm; print({'openai', 'django'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[4]).strip() == b"set()"


def test_endpoint_hides_its_key_and_defaults_to_openai():
    endpoint = Endpoint(KEY, "", "responses", "gpt-5.6-sol")
    assert KEY not in repr(endpoint)
    assert endpoint.url == "https://api.openai.com/v1"


def test_text_arrives_whole(model, ask):
    text = "Zoë runs\u2028the lab 🧪\n\ndata: [DONE]"
    model.script(says(text))
    turn = ask(Said("assistant", "Who?"))
    [prompt] = model.prompts
    assert (turn.text, turn.calls, turn.truncated) == (text, (), False)
    assert "".join(ask.shown) == (text if ask.streamed else "")
    assert model.requests[0].json["stream"] is ask.streamed
    assert (prompt.instructions, prompt.tools) == ("Be brief.", [vars(LOOKUP)])
    assert prompt.messages == [("user", "Who is Zoë?"), ("assistant", "Who?")]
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
