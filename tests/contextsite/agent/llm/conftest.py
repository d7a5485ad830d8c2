import pytest

from contextsite.agent.llm import (
    client,
)
from tests.contextsite.agent.llm.asking import Asker
from tests.fakes.openai import (
    FakeModel,
)


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(client, "_learned", {})
    with FakeModel() as fake:
        yield fake


@pytest.fixture(params=["responses-plain", "responses-streamed", "chat-plain", "chat-streamed"])
def ask(request, model):
    dialect, mode = request.param.split("-")
    return Asker(model, dialect, mode == "streamed")


@pytest.fixture
def chat(model):
    return Asker(model, "chat", streamed=True)


@pytest.fixture
def responses(model):
    return Asker(model, "responses", streamed=True)
