import re
from io import StringIO

import pytest
from django.core.management import call_command

from contextsite.errors import Invalid
from contextsite.identity.models import Token
from tests.support import Api


def token(*arguments):
    out = StringIO()
    call_command("token", *arguments, stdout=out)
    [secret] = out.getvalue().splitlines()
    return Api(secret)


def test_a_token_is_hashed_named_and_revocable(owner_client):
    api = token("--owner", "--name", "Backup script")
    row = Token.objects.get()
    assert api.secret not in str(Token.objects.values().get())
    assert (api.get("me/").json()["role"], row.trusted, row.can_approve) == ("owner", True, False)
    assert "Backup script" in owner_client.get("/settings/tokens/").text

    owner_client.post(f"/tokens/{row.pk}/revoke/")
    assert (api.get("me/").status_code, api.get("me/")["WWW-Authenticate"]) == (401, "Bearer")


def test_a_guest_token_for_the_owners_address_is_a_guests(env):
    env(OWNER_ID="me@corp.example")
    assert token("--guest", "me@corp.example").get("me/").json() == {
        "role": "guest",
        "tools": ["my_updates", "remember", "submit_update"],
    }


@pytest.mark.parametrize("arguments", [("--guest", "not an address"), ("--guest", "a@b.example", "--approve")])
def test_a_bad_request_makes_no_token(arguments):
    with pytest.raises(Invalid):
        token(*arguments)
    assert not Token.objects.exists()


def test_a_read_only_token_holds_only_reads():
    tools = set(token("--owner", "--read-only").get("me/").json()["tools"])
    assert {"query_crm", "rundown"} <= tools
    assert not tools & {"update_crm", "acknowledge", "remember", "submit_update"}


def test_a_guest_makes_and_revokes_only_their_own(guest_client, owner_api):
    owners = Token.objects.get()
    page = guest_client.post("/tokens/", {"name": "My bot", "kind": "approver", "email": "omar@guest.example"}).text
    api = Api(re.search(r"ctx_[\w-]+", page)[0])
    assert api.post("updates/", title="Hi").json()["sender"] == "dana@guest.example"

    assert guest_client.post(f"/tokens/{owners.pk}/revoke/").status_code == 404
    guest_client.post(f"/tokens/{Token.objects.get(name='My bot').pk}/revoke/")
    assert (api.get("me/").status_code, owner_api.get("me/").status_code) == (401, 200)
