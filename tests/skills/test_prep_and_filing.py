from datetime import timedelta

import pytest

from contextsite.changes.models import Change
from contextsite.dates import clock
from sources.crm.models import Contact, Meeting, Note, Reminder
from sources.knowledge.models import pages
from tests.fakes.openai import calls
from tests.support import use

IVO = {"email": "ivo@initech.example", "displayName": "Ivo Brandt"}


@pytest.fixture
def ana(owner):
    changes = [
        {"op": "save_contact", "name": "Ana Ruiz", "emails": ["ana@globex.example"], "company": "Globex"},
        {"op": "save_note", "body": "Wants a pilot", "contacts": ["Ana Ruiz"], "occurred_at": "yesterday"},
        {"op": "save_reminder", "title": "Send the deck", "due": "in 20 days", "contacts": ["Ana Ruiz"]},
    ]
    use(owner, "update_crm", changes=changes)
    return Contact.objects.get()


@pytest.mark.parametrize("words", ["ana", "my call with Ana Ruiz tomorrow", "Ana from Globex", "Globex"])
def test_someone_on_file_is_never_searched_for(monday, google, ana, say, web, words):
    google.add_mail("Ana Ruiz <ana@globex.example>", "Pilot terms", "Here they are")
    said = say(f"prep for {words}").message.text
    assert [said.count(f"[{title}]") for title in ("Ana Ruiz", "Send the deck", "Wants a pilot", "Pilot terms")] == [
        1
    ] * 4
    assert web.asked == []


def test_namesakes_get_a_question(ana, owner, say):
    use(owner, "update_crm", changes=[{"op": "save_contact", "name": "Ana Berg"}])
    assert say("prep for Ana").message.text.startswith("Who do you mean: Ana Berg or Ana Ruiz")


def test_a_stranger_is_looked_up_by_name_and_company_and_kept_apart(monday, google, ana, say, web, llm):
    web.pages["https://initech.example/team"] = ("Team", "Ivo Brandt runs sales.")
    colleague = {"email": "kim@" + google.email.partition("@")[2], "displayName": "Kim Lund"}
    people = [IVO, "ana@globex.example", colleague]
    google.add_event("Secret merger", "2027-07-12T10:00", attendees=people, description="Offer 4m", response="accepted")
    llm.script(f"- [Ana]({ana.get_absolute_url()}) wants a pilot")
    on_file, _, public = say("prep for my next meeting").message.text.partition("## Public background")
    assert web.asked == [("search", ["Ivo Brandt initech"])]
    assert on_file.startswith("- [Ana]") and "runs sales" in public
    assert "Offer 4m" in llm.prompts[0].text and "runs sales" not in llm.prompts[0].text


@pytest.mark.parametrize(
    ("words", "sent"),
    [
        ("Ivo Brandt from Initech", ["Ivo Brandt Initech"]),
        ("Ivo Brandt tomorrow at 3", ["Ivo Brandt"]),
        ("the layoffs discussion", []),
        ("Project Falcon", []),
        ("Ivo Brandt about the layoffs", []),
    ],
)
def test_only_a_name_goes_to_the_web(say, web, words, sent):
    say(f"prep for {words}")
    assert [query for _, queries in web.asked for query in queries] == sent


def test_process_today_only_adds_and_only_once(monday, google, ana, owner, say, owner_api):
    monday.shift(timedelta(hours=11))
    google.add_event("Intro", "2027-07-12T10:00", attendees=[IVO, {"email": "ana@globex.example", "displayName": "A"}])
    google.add_event("Dinner", "2027-07-12T19:00", attendees=[IVO])
    google.add_mail(google.email, "Quote", "Thanks. I'll send the quote on Thursday.", to="Mo Diaz <mo@hooli.example>")
    words = "We decided to start in Lisbon. I will draft the plan. Have we agreed on price? I will not discount."
    use(owner, "update_crm", changes=[{"op": "save_note", "body": words, "contacts": [ana.pk]}])
    [receipt] = say("process today").receipts
    assert sorted(line.title for line in receipt.lines) == [
        "Draft the plan",
        "Intro",
        "Ivo Brandt",
        "Mo Diaz",
        "Send the quote",
        "We decided to start in Lisbon",
    ]
    assert set(Change.objects.filter(filing=receipt.filing).values_list("action", flat=True)) == {"created"}
    promised = Reminder.objects.get(title="Send the quote")
    assert clock.local(promised.due_at).day == 15 and promised.untrusted and str(promised.contacts.get()) == "Mo Diaz"
    assert Meeting.objects.get().contacts.count() == 2
    again = say("process today")
    assert again.receipts == [] and again.message.text == "There is nothing new to file from today."
    assert owner_api.post(f"changes/{receipt.filing.pk}/undo/").status_code == 200
    assert list(Contact.objects.all()) == [ana] and Note.objects.count() == 2


def test_a_guests_promise_is_not_the_owners(say, leave):
    leave("Vendor", body="We decided on Hooli. I'll wire the money tomorrow.")
    [receipt] = say("process today").receipts
    assert [(line.title, line.untrusted) for line in receipt.lines] == [("We decided on Hooli", True)]


def test_research_files_its_sources_and_never_overwrites(say, web, owner):
    web.pages["https://tides.example/"] = ("Tide tables", "Tides follow the moon.")
    use(owner, "update_crm", changes=[{"op": "save_note", "body": "Our tides project is secret"}])
    say("research tides")
    first = pages().get()
    assert first.untrusted and first.content.index("project is secret") < first.content.index("## From the web")
    assert "(https://tides.example/)" in first.content and web.asked == [("search", ["tides"])]
    assert say("research Tides").receipts[0].lines[0].action == "created"
    assert pages().count() == 2 and pages().get(path="research/tides.md").content == first.content


def test_a_write_ups_web_claims_are_labelled_by_code(say, web, llm):
    web.pages["https://tides.example/"] = ("Tide tables", "Tides follow the moon.")
    llm.script("- The moon does it, [tables](https://tides.example/)")
    say("research tides")
    assert "(https://tides.example/) (from the web)" in pages().get().content and len(llm.prompts) == 1


def test_research_by_the_agent_has_a_receipt_too(say, web, llm):
    web.pages["https://tides.example/"] = ("Tide tables", "Tides follow the moon.")
    llm.script(calls("run_skill", name="research", argument="tides"), "It is the moon.")
    assert len(say("could you dig into tides").receipts) == 1 and len(llm.prompts) == 2


@pytest.mark.parametrize("words", ["my next meeting", "tomorrow", "pilot scope", "Ana"])
def test_a_meeting_that_only_the_crm_holds_is_prepared_for_and_shown_once(monday, ana, owner, say, words):
    meeting = {"op": "save_meeting", "title": "Pilot scope", "starts_at": "tomorrow 11am", "contacts": ["Ana Ruiz"]}
    use(owner, "update_crm", changes=[meeting])
    said = say(f"prep for {words}").message.text
    assert [said.count(f"[{title}]") for title in ("Pilot scope", "Ana Ruiz", "Wants a pilot")] == [1, 1, 1]


@pytest.mark.parametrize("words", ["my next meeting", "tomorrow"])
def test_with_no_such_meeting_the_words_are_not_searched_for(leave, say, words):
    leave("Notes for the meeting tomorrow")
    assert say(f"prep for {words}").message.text == "I found no meeting to prep for."


def test_only_the_owners_real_promises_are_filed(monday, owner, say):
    body = """Ana said "I'll send the contract tomorrow." I'll send the deck on Friday.
Bo Lind: I'll get the order by Thursday.
I have to admit it was fun. I will say that it went well.
Next: I'll review the metrics every Tuesday."""
    use(owner, "update_crm", changes=[{"op": "save_note", "title": "Call", "body": body}])
    say("process today")
    assert dict(Reminder.objects.values_list("title", "repeat")) == {
        "Send the deck": "",
        "Review the metrics": "FREQ=WEEKLY;BYDAY=TU",
    }
    assert Note.objects.count() == 1
