"""The Responses dialect, with nothing stored at the provider."""

from collections.abc import Sequence

from .draft import Draft, read_usage
from .errors import Rejected
from .types import Endpoint, Item, Json, Said, ToolOutput, ToolSpec, Turn

PATH = "/responses"


def request(
    endpoint: Endpoint,
    instructions: str,
    items: Sequence[Item],
    tools: Sequence[ToolSpec],
    cap: int,
    stream: bool,
) -> Json:
    body: Json = {
        "model": endpoint.model,
        "instructions": instructions,
        "input": [entry for item in items for entry in _entries(item)],
        "max_output_tokens": cap,
        "store": False,
        "stream": stream,
    }
    if tools:
        body["tools"] = [{"type": "function", **vars(tool), "strict": False} for tool in tools]
    return body


def _entries(item: Item) -> list[Json]:
    if isinstance(item, Said):
        return [{"role": item.role, "content": item.text}]
    if isinstance(item, ToolOutput):
        return [{"type": "function_call_output", "call_id": item.call_id, "output": item.text}]
    return _replay(item.raw) if item.raw else _rebuild(item)


def _replay(raw: Sequence[Json]) -> list[Json]:
    """Reasoning can go back only with its encrypted content and the item that followed it."""
    reasoning = [item for item in raw if item.get("type") == "reasoning"]
    if raw[-1] not in reasoning and all(item.get("encrypted_content") for item in reasoning):
        return list(raw)
    # An item's id would send the server looking for the reasoning that we leave out.
    return [{key: value for key, value in item.items() if key != "id"} for item in raw if item not in reasoning]


def _rebuild(turn: Turn) -> list[Json]:
    said = [{"role": "assistant", "content": turn.text}] if turn.text else []
    return said + [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        for call in turn.calls
    ]


def read(draft: Draft, document: Json) -> None:
    """Take in one event of a stream, or a whole response."""
    match document.get("type"):
        case "response.output_text.delta" | "response.refusal.delta":
            draft.started = True
            draft.text += document.get("delta") or ""
        case "response.output_item.added" if draft.text and document["item"].get("type") == "message":
            draft.text += "\n\n"
        case "response.output_item.done":
            draft.started = True
            draft.output.append(document["item"])
        case "response.completed" | "response.incomplete":
            _finish(draft, document["response"])
        case "response.failed":
            raise Rejected(document["response"].get("error"))
        case "error":
            raise Rejected(document)
        case _ if isinstance(document.get("output"), list):
            _finish(draft, document)


def _finish(draft: Draft, response: Json) -> None:
    if response.get("status") in ("failed", "cancelled"):
        raise Rejected(response.get("error"))
    # Only the stream's own items are sure to hold whole reasoning; the summary may add ones it skipped.
    draft.output += (response.get("output") or [])[len(draft.output) :]
    draft.calls = [item for item in draft.output if item.get("type") == "function_call"]
    messages = [_text(item) for item in draft.output if item.get("type") == "message"]
    draft.text = "\n\n".join(filter(None, messages)) or draft.text
    draft.usage = read_usage(response.get("usage") or {}, "input_tokens", "output_tokens")
    draft.truncated = response.get("status") == "incomplete"
    draft.started = draft.finished = draft.closed = True


def _text(message: Json) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or part.get("refusal") or "" for part in content)
