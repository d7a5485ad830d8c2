"""The two wire formats of `FakeModel`: how each reads a request, and how it writes a reply."""

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple


class ApiError(Exception):
    def __init__(self, status, message, code=None, kind=None):
        kind = kind or ("server_error" if status >= 500 else "invalid_request_error")
        self.status = status
        self.body = {"error": {"message": message, "type": kind, "param": None, "code": code}}


class Entry(NamedTuple):
    role: str  # A message's role, or "call", or "tool" for a call's output.
    text: str
    call_id: str | None = None


def tokens(text):
    return -(-len(text) // 4)


def event(data, name=None):
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data, ensure_ascii=False)}\n\n"


def _words(text):
    return re.findall(r"\s*\S+|\s+", text)


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _text(content):
    if isinstance(content, list):
        return "".join(part.get("text") or part.get("refusal") or "" for part in content)
    return content or ""


def _call(function, call_id):
    if not isinstance(function["arguments"], str):
        raise ApiError(400, "Invalid type for 'arguments': expected a string.", "invalid_type")
    return Entry("call", f"{function['name']}({function['arguments']})", call_id or "")


@dataclass
class _Answer:
    reply: Any
    model: str
    serial: int
    counts: tuple  # Input, output and cached tokens.

    def calls(self):
        return [(f"call_{self.serial}_{n}", *call) for n, call in enumerate(self.reply.calls)]

    def usage(self, input_key, output_key):
        read, written, cached = self.counts
        details = {f"{input_key}_details": {"cached_tokens": cached}}
        return {input_key: read, output_key: written, "total_tokens": read + written, **details}


class Responses(_Answer):
    @staticmethod
    def read(body):
        items = body["input"]
        if not items:
            raise ApiError(400, "Missing required parameter: 'input'.", "missing_required_parameter")
        if isinstance(items, str):
            items = [{"role": "user", "content": items}]
        transcript = []
        for item in items:
            match item.get("type", "message"):
                case "message":
                    transcript.append(Entry(item["role"], _text(item["content"])))
                case "function_call":
                    transcript.append(_call(item, item.get("call_id")))
                case "function_call_output":
                    transcript.append(Entry("tool", item["output"], item["call_id"]))
                case "reasoning" if not item.get("encrypted_content"):
                    raise ApiError(400, f"Item with id '{item.get('id')}' not found.")
        return body.get("instructions") or "", body.get("tools", []), transcript

    def output(self):
        status = "incomplete" if self.reply.truncated else "completed"
        sealed = f"sealed-{self.serial}"
        items = [{"type": "reasoning", "id": f"rs_{self.serial}", "summary": [], "encrypted_content": sealed}]
        if self.reply.text:
            message = {"type": "message", "id": f"msg_{self.serial}", "role": "assistant", "status": status}
            content = [{"type": "output_text", "text": self.reply.text, "annotations": []}]
            items.append({**message, "content": content, "phase": "commentary" if self.reply.calls else "final_answer"})
        for call_id, name, arguments in self.calls():
            call = {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "status": status}
            items.append({**call, "name": name, "arguments": arguments})
        return items

    def whole(self):
        return {
            "id": f"resp_{self.serial}",
            "object": "response",
            "created_at": 0,
            "model": self.model,
            "status": "incomplete" if self.reply.truncated else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if self.reply.truncated else None,
            "error": None,
            "output": self.output(),
            "usage": self.usage("input_tokens", "output_tokens"),
        }

    def stream(self, body):
        for number, (kind, fields) in enumerate(self._events()):
            yield event({"type": kind, "sequence_number": number, **fields}, kind)

    def _events(self):
        response = self.whole()
        opening = {**response, "status": "in_progress", "output": [], "usage": None}
        yield "response.created", {"response": opening}
        for index, item in enumerate(self.output()):
            place = {"output_index": index, "item_id": item["id"]}
            blank = {"encrypted_content": None, "content": [], "arguments": ""}
            begun = {key: blank.get(key, value) for key, value in item.items()}
            yield "response.output_item.added", {"output_index": index, "item": begun}
            if item["type"] == "message":
                for word in _words(self.reply.text):
                    yield "response.output_text.delta", {**place, "content_index": 0, "delta": word}
            elif item["type"] == "function_call":
                for half in _halves(item["arguments"]):
                    yield "response.function_call_arguments.delta", {**place, "delta": half}
            if not self.reply.breaks:
                yield "response.output_item.done", {"output_index": index, "item": item}
        if self.reply.breaks:
            error = {"code": "server_error", "message": "The server had an error."}
            yield "response.failed", {"response": {**opening, "status": "failed", "error": error}}
            return
        del response["output"][0]["encrypted_content"]  # Only `output_item.done` holds it.
        yield f"response.{response['status']}", {"response": response}


class Chat(_Answer):
    @staticmethod
    def read(body):
        Chat._check_options(body)
        messages, instructions = list(body["messages"]), ""
        if messages and messages[0]["role"] in ("system", "developer"):
            instructions = _text(messages.pop(0)["content"])
        transcript = []
        for message in messages:
            text, calls = _text(message.get("content")), message.get("tool_calls", [])
            if text or not calls:
                transcript.append(Entry(message["role"], text, message.get("tool_call_id")))
            transcript += [_call(call["function"], call.get("id")) for call in calls]
        return instructions, [tool.get("function", {}) for tool in body.get("tools", [])], transcript

    @staticmethod
    def _check_options(body):
        model, effort = body["model"], body.get("reasoning_effort")
        if "astra" in model and "max_tokens" in body:
            raise ApiError(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "astra" in model and effort == "none":
            raise ApiError(400, "Unsupported value: 'reasoning_effort' cannot be 'none' with this model.")
        reasons = effort != "none" if effort else model.startswith(("gpt-5.6", "gpt-6"))
        if body.get("tools") and reasons and model.startswith(("gpt-5.4", "gpt-5.6", "gpt-6")):
            raise ApiError(400, f"Function tools with reasoning_effort are not supported for {model} here.")
        if body.get("tools") == []:
            raise ApiError(400, "Invalid 'tools': empty array.", "empty_array")
        if "stream_options" in body and not body.get("stream"):
            raise ApiError(400, "'stream_options' is only allowed when 'stream' is enabled.")

    @property
    def finish_reason(self):
        return "length" if self.reply.truncated else "tool_calls" if self.reply.calls else "stop"

    def whole(self):
        message = {"role": "assistant", "content": self.reply.text or None, "refusal": None}
        if self.reply.calls:
            message["tool_calls"] = [self._tool_call(*call) for call in self.calls()]
        choice = {"index": 0, "message": message, "finish_reason": self.finish_reason}
        return self._document("chat.completion", [choice], self.usage("prompt_tokens", "completion_tokens"))

    def stream(self, body):
        yield self._chunk({"role": "assistant", "content": ""})
        for word in _words(self.reply.text):
            yield self._chunk({"content": word})
        if self.reply.breaks:
            yield event(ApiError(500, "The server had an error.").body)
            return
        for index, (call_id, name, _) in enumerate(self.calls()):
            yield self._chunk({"tool_calls": [{"index": index, **self._tool_call(call_id, name, "")}]})
        # Interleaved, so that only the index says which call a fragment belongs to.
        for half in (0, 1):
            for index, (_, arguments) in enumerate(self.reply.calls):
                fragment = {"index": index, "function": {"arguments": _halves(arguments)[half]}}
                yield self._chunk({"tool_calls": [fragment]})
        yield self._chunk({}, self.finish_reason)
        if body.get("stream_options", {}).get("include_usage"):
            yield event(self._document("chat.completion.chunk", [], self.whole()["usage"]))
        yield "data: [DONE]\n\n"

    def _tool_call(self, call_id, name, arguments):
        return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}

    def _chunk(self, delta, finish_reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return event(self._document("chat.completion.chunk", [choice]))

    def _document(self, kind, choices, usage=None):
        head = {"id": f"chatcmpl-{self.serial}", "object": kind, "created": 0, "model": self.model}
        return {**head, "choices": choices, "usage": usage}
