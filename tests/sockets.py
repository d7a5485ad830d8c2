"""Talking to our WebSockets in this process, through the real ASGI app."""

import json

from asgiref.testing import ApplicationCommunicator
from django.conf import settings


def bearer(api):
    return {"authorization": f"Bearer {api.secret}"}


def cookies(client, origin="http://localhost"):
    name = settings.SESSION_COOKIE_NAME
    return {"cookie": f"{name}={client.cookies[name].value}", "origin": origin}


class Socket:
    """`async with Socket(path, headers) as socket`; `socket.accepted` says how it went."""

    def __init__(self, path, headers):
        from contextsite.asgi import application

        path, _, query = path.partition("?")
        pairs = [(name.encode(), value.encode()) for name, value in {"host": "localhost", **headers}.items()]
        scope = {"type": "websocket", "path": path, "query_string": query.encode(), "headers": pairs}
        self.app = ApplicationCommunicator(application, scope)

    async def __aenter__(self):
        await self.app.send_input({"type": "websocket.connect"})
        self.accepted = (await self.app.receive_output(60))["type"] == "websocket.accept"
        return self

    async def __aexit__(self, *problem):
        if not self.app.future.done():
            await self.app.send_input({"type": "websocket.disconnect", "code": 1000})
            await self.app.wait(60)

    async def send(self, **content):
        await self.app.send_input({"type": "websocket.receive", "text": json.dumps(content)})

    async def receive(self):
        message = await self.app.receive_output(60)
        return json.loads(message["text"]) if "text" in message else {"type": "closed"}

    async def until(self, *kinds):
        events = [await self.receive()]
        while events[-1]["type"] not in (*kinds, "error", "closed"):
            events.append(await self.receive())
        return events
