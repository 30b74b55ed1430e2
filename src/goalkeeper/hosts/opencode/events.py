"""One function for each event on OpenCode's bus. It doesn't wait for them, and sends them in order."""

from __future__ import annotations

import threading

from goalkeeper.core.facts import Failure, TurnEnd
from goalkeeper.core.step import PROCEED
from goalkeeper.engine import conversations, evidence, loop
from goalkeeper.hosts.amounts import MISREAD
from goalkeeper.hosts.opencode import failures, records
from goalkeeper.hosts.opencode.session import REFUSED, Interruption

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from goalkeeper.hosts.opencode.bridge import Json
    from goalkeeper.hosts.opencode.instance import Instance
    from goalkeeper.hosts.opencode.session import Session


def _created(instance: Instance, event: Json) -> None:
    instance.add(event["info"])


def _deleted(instance: Instance, event: Json) -> None:
    session = instance.sessions.pop(event["info"]["id"], None)
    if session and not session.agent and instance.goal_of(session):
        cause = "its conversation was deleted"
        instance.show(conversations.closed(instance.engine, instance.conversation(session), cause))
        # OpenCode itself lets the turn of a deleted session run on.
        instance.api.tell("POST", f"{session.url}/abort")


def _message(instance: Instance, event: Json) -> None:
    message = event["info"]
    session = instance.session(message["sessionID"])
    # An idle session's messages are not news: a fork replays those of its original.
    if session.busy and message["role"] == "assistant":
        session.take_reply(message)


def _part(instance: Instance, event: Json) -> None:
    part = event["part"]
    session = instance.session(part["sessionID"])
    reply = session.reply or {}
    if part["type"] == "step-finish":
        session.take_calls({})
        _charge(instance, session, part)
    elif part["messageID"] != reply.get("id") or reply.get("summary") or not session.winding_up:
        return
    elif part["type"] == "text":
        session.said = part["text"]
    elif records.is_finished_call(part):
        session.take_calls({part["id"]: records.tool_call(part, instance.folder)})


def _charge(instance: Instance, session: Session, step_finish: Json) -> None:
    reply = session.reply or {}
    source = "compaction" if reply.get("summary") else "subagent" if session.agent else "main"
    goal, conversation = instance.goal_of(session), instance.conversation(session)
    if not (goal and goal.attached):
        return
    try:
        request = records.request(step_finish, reply.get("modelID", ""), source)
        conversation.requests = [request] if request else []
    except MISREAD:
        conversation.problem = "OpenCode reports usage in a form that this goalkeeper can't read"
    instance.show(instance.engine.apply(goal.id, lambda step: None, conversation))


def _context_lost(instance: Instance, event: Json) -> None:
    session = instance.session(event["sessionID"])
    session.compacting, session.context_lost = False, not session.agent


def _error(instance: Instance, event: Json) -> None:
    if event.get("sessionID"):
        instance.session(event["sessionID"]).error = event.get("error")


def _status(instance: Instance, event: Json) -> None:
    session, status = instance.session(event["sessionID"]), event["status"]
    if status["type"] == "busy":
        session.busy = True
    elif status["type"] == "retry":
        _retry(instance, session, status)
    elif status["type"] == "idle" and session.busy and not session.winding_up:
        run_ended(instance, session)


def _retry(instance: Instance, session: Session, status: Json) -> None:
    failure, goal = failures.exhausted_plan(status), instance.goal_of(session)
    if failure and goal and goal.running:
        session.given_up = failure
        instance.api.tell("POST", f"{session.url}/abort")


def run_ended(instance: Instance, session: Session) -> None:
    is_summary = bool(session.reply and session.reply.get("summary"))
    ending = session.end_run(instance.running_subagents(session))
    goal = instance.goal_of(session)
    if goal is None:
        return
    if session.agent:
        _subagent_ended(instance, session, ending)
    # Between two turns the user may compact the conversation, or run a shell command in it.
    elif goal.turn or not (is_summary or isinstance(ending, Interruption)):
        _turn_ended(instance, session, ending)


def _subagent_ended(instance: Instance, session: Session, ending: TurnEnd | Failure | Interruption) -> None:
    session.root.subagent_refused |= ending == Interruption(cause=REFUSED)
    if session.auditing:
        session.auditing = False
        report = ending.last_message if isinstance(ending, TurnEnd) else ""
        conversation = instance.conversation(session)
        instance.show(evidence.auditor_finished(instance.engine, conversation, session.id, report))


def _turn_ended(instance: Instance, session: Session, ending: TurnEnd | Failure | Interruption) -> None:
    engine, conversation = instance.engine, instance.conversation(session)
    ruling = session.ruling = threading.Event()
    try:
        with instance.workers.aside():
            if isinstance(ending, TurnEnd):
                reply = loop.turn_ended(engine, conversation, ending)
            elif isinstance(ending, Failure):
                reply = loop.turn_failed(engine, conversation, ending)
            else:
                reply = conversations.closed(engine, conversation, ending.cause)
    finally:
        session.ruling = None
        ruling.set()
    instance.show(reply)
    if reply.action == PROCEED:
        instance.prompt(session, reply.to_agent)


HANDLERS: dict[str, Callable[[Instance, Json], None]] = {
    "session.created": _created,
    "session.deleted": _deleted,
    "session.compacted": _context_lost,
    "session.error": _error,
    "session.status": _status,
    "message.removed": _context_lost,
    "message.updated": _message,
    "message.part.updated": _part,
}
