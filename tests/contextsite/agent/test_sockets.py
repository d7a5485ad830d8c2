import asyncio
import threading

import pytest
from django.utils import timezone

from contextsite.identity.models import Token
from sources.crm.models import Note
from tests.fakes.openai import calls, says
from tests.sockets import Socket, bearer, cookies
from tests.support import use


@pytest.mark.parametrize("dialect", ["chat", "responses"])
def test_a_turn_streams_its_steps_and_text(owner_client, llm, env, dialect):
    env(CONTEXT_MODEL_API=dialect)
    answer = "Nobody at **Globex** is on file yet, I'm afraid."
    llm.script(calls("query_crm", question="Globex"), says(answer))

    async def talk():
        async with Socket("/ws/chat/", cookies(owner_client)) as socket:
            await socket.send(message="Who do I know at Globex?")
            return await socket.until("done")

    events = asyncio.run(talk())
    pieces = [event["text"] for event in events if event["type"] == "text"]
    assert [event["type"] for event in events[:2]] == ["start", "step"]
    assert len(pieces) > 1 and "".join(pieces) == events[-1]["reply"] == answer


def test_stop_ends_the_turn_before_it_files(owner_api, llm):
    stopped = threading.Event()
    llm.script(lambda prompt: stopped.wait(30) and calls("update_crm", changes=[{"op": "save_note", "title": "No"}]))

    async def talk():
        async with Socket("/ws/chat/", bearer(owner_api)) as socket:
            await socket.send(message="never mind")
            await socket.until("start")
            await socket.send(message="too soon")
            assert (await socket.receive())["type"] == "error"
            await socket.send(type="stop")
            return await socket.until("done")

    assert asyncio.run(talk())[-1]["reply"] == "Stopped. Nothing was filed."
    stopped.set()
    assert not Note.objects.exists()


@pytest.mark.parametrize(
    ("origin", "accepted"), [("http://localhost", True), ("http://localhost:9999", False), ("", False)]
)
def test_cookies_count_only_from_our_own_pages(owner_client, origin, accepted):
    async def connect():
        async with Socket("/ws/chat/", cookies(owner_client, origin)) as socket:
            return socket.accepted

    assert asyncio.run(connect()) is accepted


def test_a_revoked_token_loses_its_open_socket(owner_api):
    async def talk():
        async with Socket("/ws/chat/", bearer(owner_api)) as socket:
            await socket.send(message="rundown")
            first = await socket.until("done")
            Token.objects.update(revoked_at=timezone.now())
            await socket.send(message="rundown")
            return first[-1]["type"], (await socket.receive())["type"]

    assert asyncio.run(talk()) == ("done", "closed")


def test_the_live_socket_tells_of_arrivals_and_catches_up(owner_client, guest):
    async def listen():
        async with Socket("/ws/live/", cookies(owner_client)) as socket:
            await socket.receive()
            use(guest, "submit_update", title="While connected")
            live = await socket.receive()
        use(guest, "submit_update", title="While away")
        async with Socket(f"/ws/live/?after={live['cursor']}", cookies(owner_client)) as socket:
            return live, await socket.receive()

    live, caught_up = asyncio.run(listen())
    assert [(news["changed"], news["counts"]["queue"]) for news in (live, caught_up)] == [
        (["queue"], 1),
        (["queue"], 2),
    ]
