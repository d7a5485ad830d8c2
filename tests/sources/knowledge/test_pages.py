from contextsite.agent import approvals
from contextsite.changes.models import Filing
from tests.support import marked_run


def test_browsing_and_searching(kb, owner_client):
    assert "No pages yet" in owner_client.get("/knowledge/").text
    kb.save("Q&A #1/what? 100%.md", "# <b>Odd</b>\nwalrus")
    assert "?folder=Q%26A%20%231" in owner_client.get("/knowledge/").text
    url = "/knowledge/page/Q&amp;A%20%231/what%3F%20100%25.md"
    for query in ({"folder": "Q&A #1"}, {"q": "walrus"}):
        page = owner_client.get("/knowledge/", query).text
        assert url in page and "<b>Odd" not in page
    assert "walrus" in owner_client.get(url.replace("&amp;", "&")).text


def test_reading_shows_links_backlinks_and_the_mark(kb, owner, owner_client):
    kb.write("plan.md", "# Plan\n\n## Next steps\n\n- [ ] Call")
    content = "[[plan#Next steps|the *plan*]] [[missing]] [[../../secret]] <script>x</script> ![i](http://127.0.0.1/i)"
    approvals.approve(owner, kb.write("note.md", content, marked_run(owner)).approval.pk)  # The image makes it wait.
    note, plan = (owner_client.get(f"/knowledge/page/{name}.md").text for name in ("note", "plan"))
    assert 'href="/knowledge/page/plan.md#h-next-steps"' in note and '<h2 id="h-next-steps">' in plan
    assert "/knowledge/new/?path=missing" in note and "path=.." not in note
    assert "<script>x" not in note and 'src="http://127' not in note
    assert "Linked from" in plan and "Trust this" in note and "Trust this" not in plan
    owner_client.post("/activity/trust/", {"kind": "page", "id": "note.md"})
    assert not kb.read("note.md").untrusted


def test_a_conflict_keeps_what_was_typed(kb, owner_client):
    kb.write("a.md", "first")
    url = "/knowledge/edit/a.md"
    typed = {"version": owner_client.get(url).context["form"]["version"].value(), "content": "what I\r\ntyped"}
    kb.save("a.md", "by hand")
    refused = owner_client.post(url, typed)
    assert refused.status_code == 409 and "what I\ntyped</textarea>" in refused.text and "by hand" in refused.text
    assert kb.files() == {"a.md": "by hand"}
    owner_client.post(url, {**typed, "version": refused.context["form"]["version"].value()})
    assert kb.files() == {"a.md": "what I\ntyped"}


def test_creating_and_deleting(kb, owner_client):
    assert owner_client.post("/knowledge/new/", {"path": "Idea", "content": "one"}).url == "/knowledge/page/Idea.md"
    for path, status in [("idea", 409), ("../idea", 400)]:
        refused = owner_client.post("/knowledge/new/", {"path": path, "content": "still here"})
        assert refused.status_code == status and "still here" in refused.text
    owner_client.post("/knowledge/new-spec/", {"title": "Search", "status": "active"})
    decided = owner_client.post("/knowledge/decide/search/", {"title": "BM25", "decision": "Simple."}, follow=True)
    assert "1. BM25" in decided.text and "1 decision" in owner_client.get("/knowledge/").text
    deleted = owner_client.post("/knowledge/delete/Idea.md", follow=True)
    undo = f"/activity/{Filing.objects.first().pk}/undo/"
    assert undo in deleted.text and "Idea.md" not in kb.files()
    owner_client.post(undo)
    assert kb.files()["Idea.md"] == "one"


def test_the_pages_are_the_owners(kb, owner_client, guest_client):
    kb.write("a.md", "private")
    for url in ("", "page/a.md", "edit/a.md", "new/", "new-spec/", "import/"):
        assert owner_client.get(f"/knowledge/{url}").status_code == 200
        assert guest_client.get(f"/knowledge/{url}").status_code in (302, 403, 404)
    guest_client.post("/knowledge/delete/a.md")
    assert kb.files() == {"a.md": "private"} and owner_client.get("/knowledge/page/b.md").status_code == 404
