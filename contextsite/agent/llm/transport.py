"""One HTTP request through the SDK, under a deadline.

The SDK's timeout applies to each read, so a dripping body or a stalled name lookup outlasts it. The request
therefore runs on its own thread, and the caller waits for that thread only until the deadline.
"""

import json
import queue
import threading
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from .errors import QUICK_RETRY_SECONDS, ModelError, Rejected, timed_out, unreachable, unreadable
from .types import Endpoint, Json

if TYPE_CHECKING:
    from openai import OpenAI

CONNECT_SECONDS = 5.0
MAX_ANSWER_BYTES = 64 * 2**20
END_OF_STREAM: Json = {"type": "[DONE]"}


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._at = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return max(self._at - time.monotonic(), 0)


def post(endpoint: Endpoint, path: str, body: bytes, deadline: Deadline) -> Generator[Json, None, None]:
    """Yield the answer: one document, or each event of a stream. Closing the generator ends the request."""
    arrived: queue.SimpleQueue[Json | Exception | None] = queue.SimpleQueue()
    abandoned = threading.Event()

    def fetch() -> None:
        try:
            with closing(_download(endpoint, path, body, deadline, abandoned)) as chunks:
                for document in _documents(chunks):
                    arrived.put(document)
            arrived.put(None)
        except Exception as error:
            arrived.put(error)

    threading.Thread(target=fetch, name="model-request", daemon=True).start()
    try:
        while left := deadline.left:
            try:
                document = arrived.get(timeout=left)
            except queue.Empty:
                break
            if document is None:
                return
            if isinstance(document, Exception):
                raise document from None  # The SDK's exception may quote the key.
            yield document
        raise timed_out(deadline.seconds)
    finally:
        abandoned.set()


@lru_cache(maxsize=8)
def _sdk(api_key: str, url: str) -> "OpenAI":
    if not (api_key.isascii() and api_key.isprintable()):
        raise ModelError("auth", "OPENAI_API_KEY holds a character that no key has. Paste the key again.")
    if not _is_web_address(url):
        raise ModelError(
            "unreachable", "OPENAI_BASE_URL is not a web address. Write it like http://localhost:11434/v1."
        )
    from openai import OpenAI

    # The SDK insists on a key, and its own retries ignore both our deadline and an exhausted quota.
    return OpenAI(api_key=api_key or "none", base_url=url, max_retries=0)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return url.isprintable() and parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _download(
    endpoint: Endpoint, path: str, body: bytes, deadline: Deadline, abandoned: threading.Event
) -> Generator[bytes, None, None]:
    sdk = _sdk(endpoint.api_key.strip(), endpoint.url)
    import httpx2
    import openai

    left = deadline.left
    if not left:
        raise timed_out(deadline.seconds)
    try:
        # The SDK's typed methods walk every tool schema on each call, so we use its plain `post`.
        stream = sdk.post(
            path,
            cast_to=object,
            content=body,
            options={"timeout": openai.Timeout(left, connect=min(left, CONNECT_SECONDS))},
            stream=True,
            stream_cls=openai.Stream[object],
        )
        with closing(stream.response) as response:
            size = 0
            for chunk in response.iter_bytes():
                if abandoned.is_set():
                    return
                if (size := size + len(chunk)) > MAX_ANSWER_BYTES:
                    raise ModelError("server", "The model's answer ran past 64 MB. Check the model server.")
                yield chunk
    except openai.APIStatusError as error:
        raise Rejected(error.body, error.status_code, _retry_in(error.response.headers)) from None
    except (openai.APIConnectionError, httpx2.HTTPError):
        raise (unreachable() if deadline.left else timed_out(deadline.seconds)) from None


def _retry_in(headers: Mapping[str, str]) -> float | None:
    if headers.get("x-should-retry") == "false":
        return None
    try:
        return max(0.0, float(headers.get("retry-after", QUICK_RETRY_SECONDS)))
    except ValueError:  # A date, which is never soon enough.
        return None


def _documents(chunks: Iterator[bytes]) -> Iterator[Json]:
    """Go by the body itself: some servers stream when not asked to, or the reverse, or mislabel it."""
    first = next(filter(None, (chunk.removeprefix(b"\xef\xbb\xbf").lstrip() for chunk in chunks)), b"")
    if not first.startswith((b"d", b"e", b"i", b"r", b":")):  # data, event, id, retry or a comment
        yield _parse(b"".join(chain([first], chunks)))
        return
    pending = b""
    data: list[bytes] = []
    for chunk in chain([first], chunks, [b"\n\n"]):
        *lines, pending = (pending + chunk).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                data.append(line[5:].strip())
            elif not line.strip():
                if event := b"\n".join(data):
                    yield END_OF_STREAM if event == b"[DONE]" else _parse(event)
                data = []


def _parse(data: bytes) -> Json:
    try:
        document = json.loads(data.decode(errors="replace"))
    except (ValueError, RecursionError):
        raise unreadable() from None
    if not isinstance(document, dict):
        raise unreadable()
    if document.get("error"):
        raise Rejected(document["error"])
    return document
