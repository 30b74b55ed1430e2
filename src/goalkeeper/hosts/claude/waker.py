"""Wakes an idle agent. Claude Code runs this beside each turn's end, and starts a turn if it exits with 2."""

from __future__ import annotations

import os
import time

from goalkeeper.engine.loop import wake_due
from goalkeeper.hosts.claude import scratch
from goalkeeper.hosts.claude.hooks import watched
from goalkeeper.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation

_POLL_SECONDS = 0.25
# On a busy machine the hook that rules on the turn may be slow even to start.
_DECIDER_STARTS_WITHIN = 10


def _is_deciding() -> bool:
    pid = scratch.read(scratch.DECIDER)
    return bool(pid and process.identify(int(pid)))


def _decider_started_after(moment: float) -> bool:
    path = scratch.path(scratch.DECIDER)
    return os.path.exists(path) and os.path.getmtime(path) > moment


def wait_for_wake_up(engine: Engine, conversation: Conversation) -> bool:
    """True when the agent is to be woken, false when there turns out to be nothing to wait for."""
    began = time.time()
    while process.is_alive(conversation.driver.process):
        current = watched(conversation)
        # Looked at before the goal, so that a ruling can't slip in between the two.
        deciding = _is_deciding()
        ruled = not deciding and (
            _decider_started_after(began) or time.time() > began + _DECIDER_STARTS_WITHIN
        )
        goal = engine.goal_of(current)
        if wake_due(engine, current):
            return True
        is_waiting = goal is not None and goal.wake is not None and goal.turn is None and not goal.wake.sent
        is_over = not deciding and (goal is None or not (goal.running or goal.closing))
        if is_over or (ruled and not is_waiting):
            return False
        time.sleep(_POLL_SECONDS)
    return False
