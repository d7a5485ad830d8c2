"""Request bodies are read, within a limit, before they take up a thread."""

import json
from collections.abc import Awaitable, Callable, MutableMapping
from tempfile import SpooledTemporaryFile
from typing import Any

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]

MEGABYTE = 1024 * 1024
DEFAULT_LIMIT = 4 * MEGABYTE
# By path prefix, for the few routes that take files.
larger_limits: dict[str, int] = {}


def with_whole_bodies(app: App) -> App:
    """Also gives a chunked request the Content-Length that WSGI needs."""

    async def limited(scope: Message, receive: Receive, send: Send) -> None:
        limit = next((size for path, size in larger_limits.items() if scope["path"].startswith(path)), DEFAULT_LIMIT)
        declared = dict(scope["headers"]).get(b"content-length", b"0")
        if declared.isdigit() and int(declared) > limit:
            return await _too_large(send, limit)
        with SpooledTemporaryFile(DEFAULT_LIMIT) as body:
            more = True
            while more:
                message = await receive()
                if message["type"] != "http.request":
                    return None
                body.write(message.get("body", b""))
                more = message.get("more_body", False)
                if body.tell() > limit:
                    return await _too_large(send, limit)
            size, sent = body.tell(), False
            body.seek(0)

            async def replay() -> Message:
                nonlocal sent
                if sent:
                    return await receive()
                piece = body.read(MEGABYTE)
                sent = body.tell() >= size
                return {"type": "http.request", "body": piece, "more_body": not sent}

            # A name with an underscore would pass for the same name with a hyphen.
            headers = [
                (name, value) for name, value in scope["headers"] if name != b"content-length" and b"_" not in name
            ]
            return await app({**scope, "headers": [*headers, (b"content-length", b"%d" % size)]}, replay, send)

    return limited


async def _too_large(send: Send, limit: int) -> None:
    body = json.dumps({"detail": f"The request is too large: the limit is {limit // MEGABYTE} MB."}).encode()
    await send({"type": "http.response.start", "status": 413, "headers": [(b"content-type", b"application/json")]})
    await send({"type": "http.response.body", "body": body})
