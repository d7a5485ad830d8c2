"""One turn, from a caller's message to a stored reply. Every door that takes words comes here."""

import logging
import threading
import time
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import IntegrityError, transaction
from django.utils import timezone

from contextsite import inputs, limits, options, text
from contextsite.agent import commands, conversations, gate, llm, loop, model, prompt, prose, toolset
from contextsite.agent.conversations import Reply
from contextsite.agent.models import Approval, Conversation, Message, Trace
from contextsite.agent.run import TURN_SECONDS, Listener, Run, Stopped
from contextsite.changes.models import Filing
from contextsite.errors import ContextError, Unavailable
from contextsite.identity.caller import Caller
from contextsite.registry import Registry

logger = logging.getLogger(__name__)

# By now the process that ran it must have died.
ABANDONED = timedelta(seconds=TURN_SECONDS + 60)
RULES_TOOK_OVER = "I handled your message by rule instead."
SAVED_NOTHING = "The model saved nothing."
CORRECTION = "Nothing was saved in this turn."
PRINTED_CALL = "The model wrote a tool call as plain text, so it did not run. Use a model that supports tools."


class Asked(inputs.Input):
    message: inputs.Words
    conversation: inputs.Line = ""


@dataclass
class Outcome:
    path: Trace.Path
    text: str
    problem: str = ""


def respond(
    caller: Caller,
    message: str,
    conversation: Conversation | UUID | str | None = None,
    *,
    key: str | None = None,
    written_at: datetime | None = None,
    seconds: float = TURN_SECONDS,
    metadata: dict[str, Any] | None = None,
    dependencies: dict[str, Any] | None = None,
    listener: Listener | None = None,
    stop: threading.Event | None = None,
) -> Reply:
    """The message is stored before anything else is tried. A repeated `key` gets the first turn's reply."""
    words = inputs.parse(Asked, {"message": message}).message
    key = f"{caller.require_account()}:{key}" if key else None
    if key and (earlier := Trace.objects.filter(key=key).first()):
        return _reply_to(earlier)
    if not isinstance(conversation, Conversation):
        conversation = (
            conversations.access_conversation(caller, conversation) if conversation else conversations.new(caller)
        )
    if caller.is_guest:
        limits.consume(f"chat:{caller.rate_key}", options.GUEST_RATE.get())
    run = Run(
        caller,
        words,
        now=written_at or timezone.now(),
        conversation_id=conversation.pk,
        metadata=metadata or {},
        dependencies=dependencies or {},
        listener=listener,
        stop=stop or threading.Event(),
        deadline=time.monotonic() + min(seconds, TURN_SECONDS),
    )
    try:
        _begin(run, conversation, key)
    except IntegrityError:
        if key is None:
            raise
        return _reply_to(Trace.objects.get(key=key))
    run.emit("start", conversation=str(conversation.pk))
    return _finish(run, _answer(run))


@transaction.atomic
def _begin(run: Run, conversation: Conversation, key: str | None) -> None:
    conversation.title = conversation.title or text.shorten(run.words, 80)
    conversation.updated_at = timezone.now()
    conversation.save()
    Trace.objects.create(id=run.id, key=key, caller=run.caller.to_json(), conversation=conversation)
    conversation.messages.create(
        role=Message.Role.USER,
        text=run.words,
        run_id=run.id,
        untrusted=bool(run.untrusted),
        created_at=run.now,
    )


def _answer(run: Run) -> Outcome:
    owner = run.caller.acts_for_owner
    if (said := _by_rule(commands.owner_commands if owner else commands.guest_commands, run)) is not None:
        return Outcome(Trace.Path.COMMAND, said)
    if not model.is_on():
        return _fall_back(run, "")
    tools = toolset.toolset(run.caller)
    try:
        history = [*conversations.history(run), llm.Said("user", run.words)]
        said = loop.converse(run, prompt.instructions(run), history, tools, stream_text=True)
    except Stopped:
        return Outcome(Trace.Path.STOPPED, "Stopped." if run.wrote else "Stopped. Nothing was filed.")
    except loop.Unfinished as error:
        return _fall_back(run, str(error), prose.checked(error.partial, run))
    except llm.ModelError as error:
        return _fall_back(run, str(error))
    except Exception:
        logger.exception("A turn failed.")
        return _fall_back(run, "Something went wrong on our side while the model was working.")
    if prose.is_printed_call(said, tools):
        return _fall_back(run, PRINTED_CALL)
    said = prose.checked(said, run)
    return Outcome(Trace.Path.MODEL, said) if run.wrote else _when_nothing_was_saved(run, said)


def _when_nothing_was_saved(run: Run, said: str) -> Outcome:
    if not said:
        return _fall_back(run, "The model gave an empty answer.")
    owner, claims = run.caller.acts_for_owner, prose.claims_to_have_saved(said)
    if said.endswith("?") and not claims:  # A question back to the caller is not a broken promise.
        return Outcome(Trace.Path.MODEL, said)
    if (rescued := _by_rule(commands.owner_rescues if owner else commands.guest_rescues, run)) is not None:
        notice = f"{SAVED_NOTHING} {RULES_TOOK_OVER}" if owner else "" if claims else said
        return Outcome(Trace.Path.RULES, f"{notice}\n\n{rescued}".strip(), SAVED_NOTHING)
    # After looking something up, "I saved that on Monday" may be a true answer.
    if claims and not run.has_read and not (owner and run.words.endswith("?")):
        return _fall_back(run, SAVED_NOTHING, said if owner else "")
    return Outcome(Trace.Path.MODEL, f"{said}\n\n{CORRECTION}" if claims else said)


def _fall_back(run: Run, problem: str, partial: str = "") -> Outcome:
    owner = run.caller.acts_for_owner
    if run.wrote:  # Rules would file the same words a second time.
        notice = f"{problem} It had done only what is shown here." if owner else "I got as far as saving that."
        return Outcome(Trace.Path.MODEL, f"{partial}\n\n{notice}".strip(), problem)
    said = _by_rule(commands.owner_fallbacks if owner else commands.guest_fallbacks, run) or ""
    # Why the model failed is the owner's business.
    notice = f"{problem} {RULES_TOOK_OVER}" if problem and owner else ""
    return Outcome(Trace.Path.RULES, "\n\n".join(filter(None, [partial, notice, said])), problem)


def _by_rule(rules: Registry[commands.Rule], run: Run) -> str | None:
    """Rules read only the caller's words, so whatever the model has read does not mark what they file."""
    own = replace(run, untrusted="")
    try:
        result = commands.first_result(rules, own)
        return None if result is None else result.text
    except ContextError as error:
        if not run.caller.acts_for_owner and error.status in (403, 429):
            _finish(run, Outcome(Trace.Path.RULES, text.inline(error.message, 800)))
            raise
        return text.inline(error.message, 800)
    finally:
        run.mark(own.untrusted)
        run.wrote |= own.wrote


@transaction.atomic
def _finish(run: Run, outcome: Outcome) -> Reply:
    message = Message(
        conversation_id=run.conversation_id,
        role=Message.Role.ASSISTANT,
        text=outcome.text,
        run_id=run.id,
        # An approval's summary can quote outside records that the run itself never read.
        untrusted=bool(run.untrusted or run.approvals),
        citations=list({citation["uri"]: citation for citation in run.citations}.values())[:12],
    )
    ended = {
        "path": outcome.path,
        "steps": run.steps,
        "problem": outcome.problem[:500],
        "finished_at": timezone.now(),
    }
    if Trace.objects.filter(pk=run.id).update(**ended):  # Else the conversation was erased meanwhile.
        message.save()
    if run.approvals:
        gate.announce(run, run.approvals[0])
    return Reply(message, run.receipts, run.approvals)


def _reply_to(trace: Trace) -> Reply:
    if trace.path == Trace.Path.RUNNING and trace.started_at < timezone.now() - ABANDONED:
        recover(trace)
    answers = list(Message.objects.filter(run_id=trace.pk, role=Message.Role.ASSISTANT))
    if not answers:
        raise Unavailable("That message is still being answered.", retry_after=20)
    return conversations.with_outcomes(answers)[0]


def recover(trace: Trace) -> None:
    """Finish, by rule, a turn whose process died."""
    if not Trace.objects.filter(pk=trace.pk, path=Trace.Path.RUNNING, started_at=trace.started_at).update(
        started_at=timezone.now()
    ):
        return
    asked = Message.objects.filter(run_id=trace.pk, role=Message.Role.USER).first()
    if asked is None:
        trace.delete()
        return
    run = Run(Caller.from_json(trace.caller), asked.text, asked.created_at, trace.pk, trace.conversation_id)
    run.approvals += Approval.objects.filter(run_id=run.id, conversation_id=trace.conversation_id)
    run.wrote = bool(run.approvals) or Filing.objects.filter(run_id=run.id).exists()
    try:
        outcome = _fall_back(run, "Context was interrupted while answering.")
    except ContextError:
        return  # The refusal is already stored as the reply.
    _finish(run, outcome)
