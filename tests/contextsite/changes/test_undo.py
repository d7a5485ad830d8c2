import pytest

from contextsite.agent.run import Run
from contextsite.changes import services
from contextsite.changes.models import Filing
from contextsite.errors import Conflict, Forbidden, Invalid
from sources.crm.models import Company, Contact, Note
from tests.support import marked_run, use

ANA = {"op": "save_contact", "name": "Ana Ruiz", "company": "Globex", "emails": ["ana@globex.example"]}
NOTE = {"op": "save_note", "title": "Lunch", "contacts": ["Ana Ruiz"]}


def file(who, *changes):
    return use(who, "update_crm", changes=list(changes)).receipt.filing.pk


def edit(who, **fields):
    return file(who, {"op": "save_contact", "id": Contact.objects.get().pk, **fields})


def test_one_call_is_one_undo_and_only_the_owner_has_it(owner, owner_api, guest_api, client_api):
    path = f"changes/{file(owner, ANA, NOTE)}/undo/"
    assert (guest_api.post(path).status_code, client_api.post(path).status_code, Note.objects.count()) == (403, 403, 1)
    assert [owner_api.post(path).status_code for _ in range(2)] == [200, 200]
    assert not (Contact.objects.exists() or Company.objects.exists() or Note.objects.exists())


def test_a_failed_call_leaves_nothing(owner):
    with pytest.raises(Invalid):
        file(owner, ANA, {"op": "save_reminder", "title": "Call", "due": "whenever"})
    assert not (Contact.objects.exists() or Filing.objects.exists())


def test_undo_keeps_later_edits_to_other_fields_and_refuses_to_overwrite_the_same(owner, owner_client):
    file(owner, ANA)
    first = edit(owner, role="CTO")
    edit(owner, about="Likes tea")
    services.undo(owner, first)
    assert (Contact.objects.get().role, Contact.objects.get().about) == ("", "Likes tea")

    second = edit(owner, role="CEO")
    edit(owner, role="Chair")
    with pytest.raises(Conflict, match="edited since"):
        services.undo(owner, second)
    assert "Undo anyway" in owner_client.post(f"/activity/{second}/undo/").text
    owner_client.post(f"/activity/{second}/undo/", {"force": ""})
    assert Contact.objects.get().role == ""


def test_undo_keeps_what_later_records_link_to(owner):
    first = file(owner, ANA)
    file(owner, NOTE)
    assert sorted(services.undo(owner, first)) == ["Ana Ruiz", "Globex"]
    assert Note.objects.get().contacts.get().company.name == "Globex"


def test_a_deleted_record_waits_in_the_trash_and_comes_back_with_its_links(owner, owner_client):
    file(owner, ANA, NOTE)
    deletion = file(owner, {"op": "delete", "kind": "contact", "id": Contact.objects.get().pk})
    file(owner, {"op": "save_note", "id": Note.objects.get().pk, "body": "Added meanwhile"})
    assert "Ana Ruiz" in owner_client.get("/activity/trash/").text

    services.undo(owner, deletion)
    ana = Note.objects.get(body="Added meanwhile").contacts.get()
    assert (ana.company.name, ana.emails.get().address) == ("Globex", "ana@globex.example")
    assert "Ana Ruiz" not in owner_client.get("/activity/trash/").text


def test_restoring_an_address_that_is_taken_says_so(owner):
    file(owner, ANA)
    deletion = file(owner, {"op": "delete", "kind": "contact", "id": Contact.objects.get().pk})
    file(owner, {**ANA, "name": "A. Ruiz"})
    with pytest.raises(Conflict, match="same name or address"):
        services.undo(owner, deletion)
    assert Contact.objects.get().name == "A. Ruiz"


def test_activity_shows_the_cause_and_the_owners_words(owner, owner_client):
    filing = file(Run(owner, "met <b>Ana</b>"), ANA)
    for page in ("/activity/", f"/activity/{filing}/"):
        assert "met &lt;b&gt;Ana&lt;/b&gt;" in owner_client.get(page).text


def test_the_mark_follows_the_text_until_the_owner_clears_it(owner, guest):
    file(marked_run(owner), {"op": "save_note", "title": "From a guest"})
    note = Note.objects.get()
    services.undo(owner, file(owner, {"op": "save_note", "id": note.pk, "body": "My addition"}))
    reading = Run(owner)
    use(reading, "query_crm", question="guest")
    assert reading.untrusted

    with pytest.raises(Forbidden):
        services.trust(guest, "note", str(note.pk))
    seen = services.version_of("note", str(note.pk))
    file(owner, {"op": "save_note", "id": note.pk, "body": "Changed since"})
    with pytest.raises(Conflict):
        services.trust(owner, "note", str(note.pk), seen)
    services.trust(owner, "note", str(note.pk), services.version_of("note", str(note.pk)))
    reading = Run(owner)
    assert use(reading, "query_crm", question="guest").data["results"] and not reading.untrusted
