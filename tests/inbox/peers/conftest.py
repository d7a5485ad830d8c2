import pytest
from django.db import connections
from django.test import Client

from contextsite.identity import links
from inbox.peers import services
from sources.crm.models import Contact
from tests.fakes.server import FakeServer, Response
from tests.support import run_jobs, use


class OtherSide(FakeServer):
    """Our own routes at another address, so that the receiver is real and the network can fail."""

    def handle(self, request):
        headers = {
            name: request.headers[name] for name in ("Authorization", "Idempotency-Key") if request.headers[name]
        }
        try:
            answer = Client().generic(request.method, request.path, request.body, "application/json", headers=headers)
        finally:
            connections.close_all()
        return Response(answer.content, answer.status_code, {"Retry-After": answer.get("Retry-After", "")})


@pytest.fixture
def there():
    with OtherSide() as server:
        yield server


@pytest.fixture
def invite(owner, there):
    return lambda: f"{there.url}/invite/{links.invite(owner, 'me@home.example').split('/')[-2]}/"


@pytest.fixture
def add(owner):
    def contact(name):
        use(owner, "update_crm", changes=[{"op": "save_contact", "name": name}])
        return Contact.objects.get(name=name)

    return contact


@pytest.fixture
def ana(add):
    return add("Ana Ruiz")


@pytest.fixture
def paste(owner, invite):
    return lambda contact, link=None: services.connect(
        owner, services.Connection(contact=contact.pk, link=link or invite())
    )


@pytest.fixture
def peer(ana, paste):
    linked = paste(ana)
    run_jobs()
    linked.refresh_from_db()
    assert linked.status == "connected"
    return linked
