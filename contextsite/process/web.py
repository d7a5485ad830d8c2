"""uvicorn, serving the ASGI app."""

import argparse
import logging
import os
import secrets
import time

import uvicorn

from contextsite import cli, environment, logs
from contextsite.process import child, listening
from contextsite.web.bodies import App, Message, Receive, Send

logger = logging.getLogger("contextsite.process.web")


def with_request_ids(app: App) -> App:
    """For sockets and MCP, which do not pass through Django's middleware."""
    from contextsite.agent.mcp import PATHS

    async def logged(scope: Message, receive: Receive, send: Send) -> None:
        is_socket = scope["type"] == "websocket"
        if not is_socket and scope.get("path") not in PATHS:
            return await app(scope, receive, send)
        current, started = secrets.token_hex(6), time.monotonic()
        fields: dict[str, object] = {} if is_socket else {"method": scope["method"], "route": scope["path"][1:]}

        async def tagged(message: Message) -> None:
            if message["type"] == "http.response.start":
                fields["status"] = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", current.encode())]
            await send(message)

        token = logs.request_id.set(current)
        try:
            return await app(scope, receive, tagged)
        finally:
            fields["ms"] = round((time.monotonic() - started) * 1000)
            logger.info("socket" if is_socket else "request", extra={"fields": fields})
            logs.request_id.reset(token)

    return logged


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    listening.add_arguments(parser)
    arguments = parser.parse_args()
    host, port = arguments.host, arguments.port
    os.environ["CONTEXT_BIND_HOST"] = "" if host in listening.EVERYWHERE else host
    child.begin()
    if not child.supervised:
        from contextsite.process import startup

        with cli.plain_failures():
            listening.check(host, port)
            listening.record(host, port)
            print(startup.greeting(host), flush=True)
    from contextsite.asgi import application

    proxies = environment.trusted_proxies()
    # uvicorn takes the signals while it runs, and repeats them to this handler once it has shut down.
    child.on_stop(child.leave)
    uvicorn.run(
        with_request_ids(application),  # type: ignore[arg-type]
        host=host,
        port=port,
        proxy_headers=bool(proxies),
        forwarded_allow_ips=proxies,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=3,
        ws_max_size=256 * 1024,
        workers=1,
    )


if __name__ == "__main__":
    main()
