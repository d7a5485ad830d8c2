import httpx
import pytest

from tests.fakes.server import FakeServer, Response


class Notebook(FakeServer):
    def __init__(self):
        super().__init__()
        self.notes = []

    def handle(self, request):
        self.notes.append(request.form["note"])
        return Response(self.notes)


@pytest.fixture
def notebook():
    with Notebook() as fake:
        yield fake


@pytest.fixture
def write(notebook):
    with httpx.Client(base_url=notebook.url) as http:
        yield lambda note, path="/", timeout=10: http.post(path, data={"note": note}, timeout=timeout)


def test_a_fault_waits_for_its_path(notebook, write):
    notebook.fail_next(418, path="/tea", times=2)
    assert [write("a", path).status_code for path in ("/", "/tea", "/tea", "/tea")] == [200, 418, 418, 200]


@pytest.mark.parametrize(("after", "kept"), [(False, ["b"]), (True, ["a", "b"])])
def test_a_drop_loses_the_request_or_only_its_answer(notebook, write, after, kept):
    notebook.drop_next(after=after)
    with pytest.raises(httpx.TransportError):
        write("a")
    assert write("b").json() == kept


def test_an_outage_lasts_until_lifted(notebook, write):
    notebook.outage = "fail"
    assert write("a").status_code == write("a").status_code == 503
    notebook.outage = "hang"
    with pytest.raises(httpx.TimeoutException):
        write("a", timeout=0.2)
    notebook.outage = None
    assert write("b").json() == ["b"]


def test_it_restarts_on_the_same_port_without_waiting_for_a_hang(notebook, write):
    notebook.hang_next(3600)
    with pytest.raises(httpx.TimeoutException):
        write("a", timeout=0.2)
    notebook.stop()
    notebook.start()
    assert write("b").json() == ["b"]


def test_a_crash_in_the_fake_is_raised_on_stop(notebook):
    with pytest.raises(httpx.TransportError):
        httpx.get(notebook.url)
    with pytest.raises(KeyError, match="note"):
        notebook.stop()
