import pytest
from django.conf import settings

from contextsite.agent import turns
from inbox.services import arrivals
from tests.fakes.google_fixtures import *  # noqa: F403
from tests.fakes.parallel import FakeParallel
from tests.fakes.slack import FakeSlack


@pytest.fixture
def slack(env):
    with FakeSlack() as fake:
        yield fake.connect(env)


@pytest.fixture(autouse=True)
def web(env):
    with FakeParallel() as fake:
        env(PARALLEL_API_KEY=fake.api_key, PARALLEL_BASE_URL=fake.url, PARALLEL_MCP_URL=f"{fake.url}/mcp")
        yield fake


@pytest.fixture
def say(owner):
    return lambda words: turns.respond(owner, words)


@pytest.fixture
def leave(guest):
    return lambda title, **more: arrivals.submit(guest, arrivals.Submission(title=title, **more))


@pytest.fixture
def put():
    """Save a SKILL.md in the data folder, as text or as bytes."""

    def save(folder, content, name="SKILL.md"):
        path = settings.CONTEXT_HOME / "skills" / folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
