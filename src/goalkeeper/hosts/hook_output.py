"""The JSON that hooks print, as far as Claude Code and Codex agree on it.

In both, a hook does the work of our tools, and the tool server only hands its result on: Esc ends a hook,
no timeout for tools applies to it, and it has the user's environment.
"""

from __future__ import annotations

from goalkeeper.core.step import REFUSE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from goalkeeper.engine.host import Reply

    Payload = Mapping[str, Any]
    Output = dict[str, Any]

# The argument in which a tool's result travels from the hook to the tool server.
RELAY = "goalkeeper"


def output(payload: Payload, reply: Reply, **specific: object) -> Output:
    if reply.to_agent:
        specific["additionalContext"] = reply.to_agent
    result: Output = {"systemMessage": reply.to_user} if reply.to_user else {}
    if specific:
        result["hookSpecificOutput"] = {"hookEventName": payload["hook_event_name"], **specific}
    return result


def dropped_prompt(reply: Reply) -> Output:
    """Answer the user with no model request."""
    return {"decision": "block", "reason": reply.to_user or "goalkeeper: the goal has stopped."}


def relaying(payload: Payload, result: Reply) -> Output:
    """The fields with which PreToolUse sends a tool's result to the server."""
    relayed = {RELAY: {"text": result.to_agent, "refused": result.action == REFUSE}}
    return {"permissionDecision": "allow", "updatedInput": {**(payload.get("tool_input") or {}), **relayed}}


def relayed(arguments: Mapping[str, Any], advice: str = "") -> tuple[str, bool]:
    """The server's side of `relaying`: the result, and whether it is an error."""
    result = arguments.get(RELAY)
    if not isinstance(result, dict):
        return f"goalkeeper's hooks did not run, so this call did nothing. Tell the user{advice}.", True
    return str(result.get("text")), bool(result.get("refused"))
