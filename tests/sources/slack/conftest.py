import pytest

from tests.fakes.slack import FakeSlack
from tests.support import run_jobs


@pytest.fixture
def slack(env):
    with FakeSlack() as fake:
        yield fake.connect(env)
    assert fake.unfurled == []


@pytest.fixture
def send(slack):
    """Deliver events or presses, then do the worker's part."""

    def deliver(*payloads):
        for payload in payloads:
            assert slack.deliver(payload).status_code == 200
        run_jobs()

    return deliver
