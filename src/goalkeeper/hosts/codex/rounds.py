"""Gets the engine's ruling once for each model reply, though Codex only reports single tool calls.

The first call to end brings the ruling. A reply that reports none (a failed patch, a command that is still
running, JavaScript that calls no tool) gets it just before the next request, where a hook can say nothing.
"""

from __future__ import annotations

import time

from goalkeeper.core.step import HALT
from goalkeeper.hosts.codex import brake, payloads, rollout
from goalkeeper.hosts.codex.event import keep
from goalkeeper.hosts.codex.scratch import UNRULED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from goalkeeper.core.facts import ToolCall
    from goalkeeper.engine.host import Reply
    from goalkeeper.hosts.codex.event import Event


def begin(event: Event) -> None:
    """A request is about to go out."""
    if began := event.scratch.take(UNRULED):
        recorded = rollout.calls_since(event.log, float(began))
        # With no calls the reply was a subagent's last, or the request failed and this is another try.
        if recorded or not event.log:
            calls = [payloads.recorded_call(item, output) for item, output in recorded]
            keep(event.scratch, _rule(event, calls, began))
    event.scratch.write(UNRULED, str(time.time()))


def end(event: Event) -> None:
    """The latest reply needs no ruling on its calls: the turn is over, or has a new prompt."""
    event.scratch.take(UNRULED)


def report(event: Event, calls: Sequence[ToolCall]) -> Reply:
    return _rule(event, calls, event.scratch.take(UNRULED))


def _rule(event: Event, calls: Sequence[ToolCall], began: str) -> Reply:
    from goalkeeper.engine.loop import tools_ran

    def settle() -> None:
        rollout.wait_for_usage(event.log, float(began))

    conversation = event.conversation.replace(settle=settle if began else None)
    reply = tools_ran(event.engine, conversation, calls, event.agent, new_reply=bool(began))
    return brake.engage(event, reply) if reply.action == HALT else reply
