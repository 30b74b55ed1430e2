"""The engine's replies as the JSON that Claude Code reads from a hook."""

from __future__ import annotations

from goalkeeper.engine.host import Reply
from goalkeeper.hosts import hook_output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.hosts.hook_output import Output, Payload


def output(payload: Payload, reply: Reply, **specific: object) -> Output:
    # A desktop notification where the terminal knows the sequence, and the bell everywhere.
    alert = {"terminalSequence": f"\x1b]9;goalkeeper: {reply.alert}\x07\x07"} if reply.alert else {}
    return hook_output.output(payload, reply, **specific) | alert


def instead_of_prompt(payload: Payload, reply: Reply) -> Output:
    rest = output(payload, Reply(alert=reply.alert), suppressOriginalPrompt=True)
    return hook_output.dropped_prompt(reply) | rest


def instead_of_request(payload: Payload, reply: Reply) -> Output:
    """End the turn, or a subagent's work, between two model requests."""
    why = reply.to_user or "goalkeeper stopped this work."
    return {"continue": False, "stopReason": why} | output(payload, Reply(alert=reply.alert))


def tool_result(payload: Payload, reply: Reply) -> Output:
    return output(payload, reply.replace(to_agent=""), **hook_output.relaying(payload, reply))
