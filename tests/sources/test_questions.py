"""Questions with no model."""

import pytest

from contextsite.agent import turns
from contextsite.agent.run import Run
from sources import added, calls, rules


@pytest.fixture
def papers(owner, tmp_path):
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers/boiler.md").write_text("# Boiler\n\nIt was fitted in May. The warranty runs for *seven* years.")
    (tmp_path / "papers/garden.md").write_text("The hedge is long overdue for a trim.")
    added.add(owner, "folder", {"path": str(tmp_path / "papers")}, name="Papers")


def test_the_passage_is_quoted_and_its_file_cited(papers, owner_api, owner):
    reply = owner_api.post("chat/", message="How long is the boiler warranty?").json()
    assert "[boiler.md](/sources/papers/files/boiler.md#L1): The warranty runs for \\*seven\\* years." in reply["reply"]
    assert "garden" not in reply["reply"] and "Workspace" not in reply["reply"] and reply["filed"] == []
    message = turns.respond(owner, "How long is the boiler warranty?").message
    assert [cited["name"] for cited in message.citations] == ["boiler.md"] and message.untrusted


def test_records_answer_beside_folders(papers, owner):
    calls.update(owner, "crm", [{"op": "save_note", "body": "The boiler warranty card is in the blue drawer."}])
    said = turns.respond(owner, "Where is the boiler warranty?").message.text
    assert "blue drawer" in said and "boiler.md" in said


def test_a_source_that_is_down_gets_one_line(papers, owner, tmp_path):
    (tmp_path / "stick").mkdir()
    added.add(owner, "folder", {"path": str(tmp_path / "stick")}, name="Stick")
    (tmp_path / "stick").rmdir()
    said = turns.respond(owner, "How long is the boiler warranty?").message.text
    assert "seven" in said and said.count("Stick is unavailable") == 1


def test_nothing_found_is_said_plainly(papers, owner):
    added.edit(owner, "papers", {}, read=False)
    message = turns.respond(owner, "How long is the boiler warranty?").message
    assert message.text == "I found nothing for “How long is the boiler warranty?”."
    assert (message.citations, message.untrusted) == ([], False)


@pytest.mark.parametrize("question", ["How do I write a provider for Context?", "What does stream_steps do?"])
def test_context_answers_about_itself(owner, question):
    assert "/sources/workspace/files/docs/providers.md" in turns.respond(owner, question).message.text


def test_statements_and_guests_are_not_answered(papers, owner, guest):
    assert rules.answer_question(Run(owner, "The boiler warranty came today.")) is None
    assert "seven" not in turns.respond(guest, "How long is the boiler warranty?").message.text
