"""The three programs that Claude Code starts: a hook, the waker and the tool server."""

from __future__ import annotations

import json
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The argument in which a tool's result travels from the hook to the tool server.
RELAY = "goalkeeper"
_REWAKE = 2


def _failed(payload: dict[str, Any], error: Exception) -> dict[str, Any]:
    """Tell the user once, and let the conversation go on."""
    from contextlib import suppress

    from goalkeeper.core.step import REFUSE
    from goalkeeper.engine.host import Reply
    from goalkeeper.hosts.claude import hooks, scratch
    from goalkeeper.hosts.claude.host import TOOL_PREFIX
    from goalkeeper.system.failures import explain

    line = f"goalkeeper: {explain(error)}"
    is_news = line != scratch.read(scratch.TOLD)
    with suppress(OSError):
        scratch.write(scratch.TOLD, line)
    if payload.get("hook_event_name") == "UserPromptExpansion":
        return hooks.instead_of_prompt(payload, Reply(to_user=line))
    if payload.get("hook_event_name") == "PreToolUse" and TOOL_PREFIX in str(payload.get("tool_name")):
        return hooks.tool_result(payload, Reply(action=REFUSE, to_agent=line, to_user=line * is_news))
    return {"systemMessage": line} if is_news else {}


def hook() -> int:
    from goalkeeper.engine.engine import Engine
    from goalkeeper.hosts.claude import hooks, payloads
    from goalkeeper.hosts.registry import find_host

    engine, payload = Engine(find_host), {}
    try:
        payload = dict(json.loads(sys.stdin.buffer.read()))
        handler = hooks.HANDLERS.get(payload.get("hook_event_name", ""))
        result = handler(engine, payloads.conversation(payload), payload) if handler else {}
    except Exception as error:
        result = _failed(payload, error)
    if result:
        print(json.dumps(result), flush=True)
    engine.close()
    return 0


def wake() -> int:
    from goalkeeper.engine.engine import Engine
    from goalkeeper.hosts.claude import hooks, payloads, waker
    from goalkeeper.hosts.registry import find_host

    engine = Engine(find_host)
    try:
        if not waker.wait_for_wake_up(engine, payloads.conversation(json.loads(sys.stdin.buffer.read()))):
            return 0
    except Exception as error:
        from goalkeeper.system.failures import explain

        # The hook beside us meets the same failure, and has the user's ear.
        explain(error)
        return 0
    finally:
        engine.close()
    print(hooks.WAKE_UP, file=sys.stderr, flush=True)
    return _REWAKE


def _relay(name: str, arguments: dict[str, Any], metadata: dict[str, Any]) -> tuple[str, bool]:
    """The PreToolUse hook has done the tool's work, and put its result among the arguments."""
    result = arguments.get(RELAY)
    if not isinstance(result, dict):
        return "goalkeeper's hooks did not run, so this call did nothing. Tell the user.", True
    return str(result.get("text")), bool(result.get("refused"))


def tools() -> int:
    from goalkeeper.hosts.mcp import serve

    serve(_relay, {"_meta": {"anthropic/alwaysLoad": True}})
    return 0
