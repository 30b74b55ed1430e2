"""Stops an agent although no hook can end its turn: its tools are denied, and then its requests held back."""

from __future__ import annotations

import os
import time

from goalkeeper.engine.host import Reply
from goalkeeper.hosts.codex.scratch import HALTED
from goalkeeper.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.hosts.codex.event import Event

END_YOUR_TURN = "goalkeeper has stopped this work, and denies every tool. End your turn now, in a few words."
# The requests that a stopped agent gets in which to end its turn.
LAST_REQUESTS, LAST_SUBAGENT_REQUESTS = 2, 1


def engage(event: Event, reply: Reply) -> Reply:
    """The engine's `reply` was to halt this agent."""
    if is_engaged(event):
        return reply
    event.scratch.write(HALTED, "!")
    return reply.then(Reply(to_agent=END_YOUR_TURN))


def is_engaged(event: Event) -> bool:
    if not event.scratch.read(HALTED):
        return False
    # Subagents are stopped before the goal is. The main agent goes on if a terminal resumes the goal.
    goal = event.goal()
    return bool(goal and (event.agent or not goal.running))


def release(event: Event) -> None:
    event.scratch.remove_every(HALTED)


def denial(event: Event) -> Reply:
    is_last = not event.agent and _requests(event) >= LAST_REQUESTS
    advice = "goalkeeper: the agent won't stop, so its next request is held back. Press Esc to end the turn."
    return Reply(to_agent=END_YOUR_TURN, to_user=advice if is_last else "")


def _requests(event: Event) -> int:
    return len(event.scratch.read(HALTED)) - 1


def before_request(event: Event) -> None:
    """Returns once the request may go out. Esc ends a hook that is holding one back."""
    if not is_engaged(event):
        return
    import signal

    from goalkeeper.engine.supervision import await_end

    await_end(event.engine, event.conversation)
    event.scratch.write(HALTED, ".", append=True)
    if _requests(event) <= (LAST_SUBAGENT_REQUESTS if event.agent else LAST_REQUESTS):
        return
    host = event.conversation.driver.process
    if not event.agent and event.is_in_codex_exec():
        # Nobody is there to press Esc. To `codex exec`, Ctrl-C means the same.
        os.kill(process.pid_of(host), signal.SIGINT)
    while is_engaged(event) and process.is_alive(host):
        time.sleep(0.5)
