"""Waking an idle agent."""

from __future__ import annotations

import os

from goalkeeper.core import waiting, waking
from goalkeeper.core.step import HALT
from goalkeeper.engine.host import Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.goal import Goal
    from goalkeeper.core.step import Step
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation


def path_stamp(path: str) -> str:
    """Changes when the file appears, changes or goes."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{found.st_mtime_ns}:{found.st_size}:{found.st_ino}"


def wake_due(engine: Engine, conversation: Conversation) -> bool:
    """Poll this while the agent is idle. It is true once for each wake-up; follow it with `woken`."""

    def is_due(goal: Goal | None) -> bool:
        wake = goal.wake if goal and goal.running and goal.turn is None else None
        return wake is not None and waiting.is_due(wake, engine.now(), path_stamp(wake.path))

    goal = engine.goal_of(conversation)
    if goal is None or not is_due(goal):
        return False
    taken = False

    def take(step: Step) -> None:
        nonlocal taken
        if step.goal.wake and is_due(step.goal):
            waiting.send(step, step.goal.wake)
            taken = True

    # With no conversation given, whatever there is to announce is kept for an event that can show it.
    engine.apply(goal.id, take)
    return taken


def woken(engine: Engine, conversation: Conversation, *, ours: bool, planning: bool = False) -> Reply:
    """A prompt that is not the user's is about to reach the agent. HALT drops it."""
    goal = engine.goal_of(conversation)
    if goal is None:
        return Reply(action=HALT if ours else "")
    stamp = path_stamp(goal.wake.path) if goal.wake else ""
    return engine.apply(goal.id, lambda step: waking.woken(step, ours, stamp, planning), conversation)
