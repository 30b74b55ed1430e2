"""What the mod forwards: commands, whose answers then need no blocking hook, and ended turns.

A mod can't start a turn the way a command does. When a command is to start one, its answer is kept, the mod
lets the command through, and the command's own hook gives the kept answer instead of carrying it out again.
"""

from __future__ import annotations

import json
import os

from goalkeeper.hosts.claude import hooks, payloads, scratch
from goalkeeper.hosts.claude.host import WAKE_UP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation
    from goalkeeper.hosts.claude.payloads import Payload

_KEPT = "answer"


def command(engine: Engine, payload: Payload) -> dict[str, Any]:
    """A hook's output that blocks, to be shown. Or nothing, and the command is to go on to its own hook."""
    conversation = payloads.conversation(payload)
    if payload["in_turn"] and _needs_own_turn(engine, conversation, payload["command_args"]):
        return {}
    output = hooks.HANDLERS["UserPromptExpansion"](engine, conversation, payload)
    if output.get("decision") == "block":
        return output
    scratch.write(_KEPT, json.dumps({"command": _identity(payload), "output": output}))
    return {}


def retry(engine: Engine, payload: Payload) -> dict[str, Any] | None:
    """The prompt that takes the goal up again under `claude -p`, once that is due."""
    from goalkeeper.hosts.claude.waker import wait_for_retry

    return {"prompt": WAKE_UP} if wait_for_retry(engine, payloads.conversation(payload)) else None


def kept_answer(payload: Payload) -> dict[str, Any] | None:
    """The output for a command that `command` has already carried out. It is given once."""
    kept = json.loads(scratch.read(_KEPT) or "{}")
    if kept.get("command") != _identity(payload):
        return None
    os.remove(scratch.path(_KEPT))
    output: dict[str, Any] = kept["output"]
    return output


def _identity(payload: Payload) -> list[str]:
    # The host trims the arguments on their way to the hook, by its own idea of white space.
    typed = (payload.get("command_args") or "").replace("\ufeff", "")
    return [payload["session_id"], *typed.split()]


def _needs_own_turn(engine: Engine, conversation: Conversation, arguments: str) -> bool:
    """Whether the command would start a goal, which must not be charged for the turn in progress."""
    from goalkeeper.commands.parse import parse_text
    from goalkeeper.core.errors import RefusedError

    goal = engine.goal_of(conversation)
    goal_open = goal is not None and goal.open
    try:
        request = parse_text(arguments, goal_open=goal_open)
    except RefusedError:
        return False
    has_nothing_ahead = request.name == "queue" and bool(request.text) and not goal_open
    return request.name in ("set", "resume", "accept") or has_nothing_ahead
