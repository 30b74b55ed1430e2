"""Wakes an idle agent, in whichever way this kind of session allows."""

from __future__ import annotations

import os
import time

from goalkeeper.core.status import frees_queue, resumes_on_message
from goalkeeper.engine.host import Reply
from goalkeeper.engine.queue import queue_behind
from goalkeeper.engine.waking import wake_due, woken
from goalkeeper.hosts.claude import payloads, scratch, transcript
from goalkeeper.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from goalkeeper.core.goal import Goal
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation

_POLL_SECONDS, _POLL_SECONDS_IN_A_TURN = 0.25, 1
# The hook that rules on an event runs beside us, and on a busy machine is slow even to start.
_RULED_WITHIN = 10


def wait_for_wake_up(engine: Engine, conversation: Conversation) -> bool:
    """With a user present, the host runs this beside each prompt and turn's end. True starts a turn.

    It can't tell when the hook beside it has ruled, so it stays until the next waker or the goal's end.
    """
    if not payloads.is_attended():
        return False
    own_id = str(os.getpid())
    scratch.write(scratch.WAKER, own_id)
    deadline = time.monotonic() + _RULED_WITHIN
    while _may_be_resuming(engine, conversation) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return _sleep_until_due(engine, conversation, lambda goal: scratch.read(scratch.WAKER) == own_id)


def sit_out_wait(engine: Engine, conversation: Conversation) -> Reply:
    """With no user present the host exits once the agent is idle, so the turn's end lasts out the wait."""

    def is_ours_to_end(goal: Goal) -> bool:
        # What the host has for the agent, such as a subagent's report, is held back until we return.
        is_waiting = goal.status == "waiting" and goal.trail is not None
        return is_waiting and not transcript.may_hold_input(goal.trail or {})

    if _sleep_until_due(engine, conversation, is_ours_to_end):
        return woken(engine, conversation, ours=True)
    goal = engine.goal_of(conversation)
    return engine.apply(goal.id, lambda step: None, conversation) if goal else Reply()


def wait_for_retry(engine: Engine, conversation: Conversation) -> bool:
    """With no user present the host exits after a failed request, and at its cap on continuations.

    No hook can stop that, but the mod can, by awaiting this.
    """
    deadline = time.monotonic() + _RULED_WITHIN

    def is_ours_to_end(goal: Goal) -> bool:
        if goal.turn:
            return goal.closing or time.monotonic() < deadline
        if goal.reason in ("retry", "quota"):
            return True
        return goal.status == "active" and not transcript.may_hold_input(goal.trail or {})

    return _sleep_until_due(engine, conversation, is_ours_to_end)


def _sleep_until_due(engine: Engine, conversation: Conversation, stay: Callable[[Goal], bool]) -> bool:
    """True when the agent is to be woken, false when there turns out to be nothing to wait for."""
    host_process = conversation.driver.process
    while process.is_alive(host_process):
        goal = _goal_at_work(engine, host_process)
        if goal is None or goal.driver is None or not stay(goal):
            return False
        # A message that the loop stood back for starts its turn with no hook to tell us.
        has_prompt = transcript.awaits_reply(goal.trail or {})
        if not has_prompt and wake_due(engine, conversation.replace(driver=goal.driver)):
            return True
        # The state file may be moved away or restored while we sleep.
        engine.close()
        time.sleep(_POLL_SECONDS_IN_A_TURN if goal.turn else _POLL_SECONDS)
    return False


def _may_be_resuming(engine: Engine, conversation: Conversation) -> bool:
    goal = engine.goal_of(conversation)
    return goal is not None and resumes_on_message(engine.look(goal.id).goal)


def _goal_at_work(engine: Engine, host_process: str) -> Goal | None:
    """Found by the process, since `/clear` changes the conversation's id under us."""
    stored = engine.store.in_process(host_process) if engine.has_state() else []
    for goal in (engine.look(goal.id).goal for goal in stored if goal.attached):
        if goal.running or goal.closing or (frees_queue(goal) and queue_behind(engine, goal)):
            return goal
    return None
