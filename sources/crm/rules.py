"""What the CRM understands with no model: questions, filings, and finishing or moving a reminder."""

import re

from contextsite import dates, text
from contextsite.agent import commands, gate
from contextsite.agent.run import Run
from contextsite.agent.tool import Result
from contextsite.dates import clock
from contextsite.errors import Invalid, NotFound
from sources.crm import queries
from sources.crm.models import Reminder
from sources.crm.provider import crm, file
from sources.crm.reading import answers, filings, is_question, questions
from sources.recorded import ALREADY_ON_FILE
from sources.source_tools import QueryTool

ANSWER_LENGTH = 25
HELP = (
    "Try “met Ana Ruiz from Globex, follow up next Friday”, “remind me tomorrow to call the bank”, "
    "“who do I know at Globex” or “rundown”. Anything else that you tell me is kept as a note."
)
_FILLER = {"the", "a", "an", "my", "to", "with", "reminder", "about"}


def answer_question(run: Run) -> Result | None:
    is_asking = is_question(run.words) or commands.bare(run.words).startswith("show ")
    asked = questions.intent(run.words) if is_asking else None
    if asked is None or (isinstance(asked, questions.About) and not queries.subjects_called(asked.name[:300])):
        return None
    return gate.call(run, QueryTool(crm), {"question": run.words[:2000], "limit": ANSWER_LENGTH})


def take_answer(run: Run) -> Result | None:
    changes, remark = ([], "") if is_question(run.words) else answers.read(run.words, run.now)
    if not changes:
        return None
    result = file(run, changes)
    if result.receipt:
        result.text = "\n\n".join(filter(None, [text.inline(remark, 400), result.text]))
    return result


def look_up_name(run: Run) -> Result | None:
    """A name alone says nothing to keep, so it asks who or what that is."""
    said = re.fullmatch(r"((?:delete|remove) )?([^\W\d][^:#,<]{1,80})", commands.bare(run.words))
    if not said or not queries.subjects_called(said[2]):
        return None
    result = gate.call(run, QueryTool(crm), {"question": f"tell me about {said[2]}", "limit": ANSWER_LENGTH})
    if said[1]:
        result.text = f"Nothing was deleted. Open the record and press Delete.\n\n{result.text}"
    return result


def small_talk(run: Run) -> Result | None:
    """These hold nothing to keep, and a note called "thanks" would only have to be deleted."""
    said = commands.bare(run.words)
    if said in ("thanks", "thank you", "ok", "okay"):
        return Result(text="Any time.")
    if said in ("yes", "no", "nope", "neither", "never mind", "nevermind", "cancel"):
        return Result(text="Nothing was changed.")
    if said in ("undo", "undo that"):
        return Result(text="Nothing was undone. Use Undo on the receipt, or on the [Activity](/activity/) page.")
    return Result(text=HELP) if said in ("help", "hi", "hey", "hello") else None


def file_words(run: Run) -> Result:
    try:
        changes, remarks = filings.read(run.words, run.now)
        result = file(run, changes) if changes else Result(text=ALREADY_ON_FILE)
    except (Invalid, NotFound) as error:
        result = file(run, [{"op": "save_note", "body": run.words}])
        remarks = [f"I kept that as a note in your words, because I could not file it. {error.message}"]
    result.text = "\n\n".join(filter(None, [*(text.inline(remark, 1000) for remark in remarks), result.text]))
    return result


def rescue_filing(run: Run) -> Result | None:
    return file_words(run) if filings.is_plainly_a_filing(run.words) and not is_question(run.words) else None


def _terms(words: str) -> set[str]:
    return set(re.findall(r"\w+", text.fold(words))) - _FILLER


def _the_reminder(words: str) -> int | None:
    """The one pending reminder whose title has all these words. Bare numbers are the queue's."""
    wanted = _terms(words)
    if all(term.isdecimal() or term in ("and", "it", "that", "this", "all", "up", "for", "now") for term in wanted):
        return None
    pending = Reminder.objects.filter(status=Reminder.Status.PENDING).values_list("pk", "title")
    found = [pk for pk, title in pending if wanted <= _terms(title)]
    return found[0] if len(found) == 1 else None


def finish_reminder(run: Run) -> Result | None:
    said = re.fullmatch(r"done:? (.{1,300})|mark (.{1,300}?) (?:as )?done", commands.bare(run.words))
    if not said or not (pk := _the_reminder(said[1] or said[2])):
        return None
    result = file(run, [{"op": "complete_reminder", "id": pk}])
    if result.receipt is None:
        result.text = f"Done. It repeats, and is next due {clock.describe(Reminder.objects.get(pk=pk).due_at)}."
    return result


def move_reminder(run: Run) -> Result | None:
    said = re.fullmatch(r"(?:snooze|move|reschedule|postpone) (.{1,400})", commands.bare(run.words))
    for cut in re.finditer(r" (to|until|till|for) ", said[1]) if said else ():
        title, when = cut.string[: cut.start()], cut.string[cut.end() :]
        when = f"in {when}" if cut[1] == "for" and re.fullmatch(r"\w+ (?:min|hour|day|week|month)\w*", when) else when
        found = clock.resolve(when, now=run.now)
        if found.at and not dates.without_dates(when, found) and (pk := _the_reminder(title)):
            return file(run, [{"op": "save_reminder", "id": pk, "due": when}])
    return None


commands.owner_commands.add(finish_reminder, order=70)
commands.owner_commands.add(move_reminder, order=70)
commands.owner_fallbacks.add(answer_question, order=40)
commands.owner_fallbacks.add(take_answer, order=70)
commands.owner_fallbacks.add(look_up_name, order=75)
commands.owner_fallbacks.add(small_talk, order=80)
commands.owner_fallbacks.add(file_words, order=90)
commands.owner_rescues.add(rescue_filing)
