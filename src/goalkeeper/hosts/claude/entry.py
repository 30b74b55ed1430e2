"""The programs that Claude Code starts: a hook, the waker, the tool server, and the mod's."""

from __future__ import annotations

import json
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from goalkeeper.engine.engine import Engine

_REWAKE = 2


def _failed(payload: dict[str, Any], error: Exception) -> dict[str, Any]:
    """Tell the user once, and let the conversation go on."""
    from contextlib import suppress

    from goalkeeper.core.step import REFUSE
    from goalkeeper.engine.host import Reply
    from goalkeeper.hosts.claude import output, scratch
    from goalkeeper.hosts.claude.host import TOOL_PREFIX
    from goalkeeper.system.failures import explain

    line = f"goalkeeper: {explain(error)}"
    is_news = line != scratch.read(scratch.TOLD)
    with suppress(OSError):
        scratch.write(scratch.TOLD, line)
    if payload.get("hook_event_name") == "UserPromptExpansion":
        return output.instead_of_prompt(payload, Reply(to_user=line))
    if payload.get("hook_event_name") == "PreToolUse" and TOOL_PREFIX in str(payload.get("tool_name")):
        return output.tool_result(payload, Reply(action=REFUSE, to_agent=line, to_user=line * is_news))
    return {"systemMessage": line} if is_news else {}


def _respond(handle: Callable[[Engine, dict[str, Any]], dict[str, Any] | None]) -> int:
    """Print the output, if there is any, for the payload on stdin."""
    from goalkeeper.engine.engine import Engine
    from goalkeeper.hosts.registry import find_host

    engine, payload = Engine(find_host), {}
    try:
        payload = dict(json.loads(sys.stdin.buffer.read()))
        result = handle(engine, payload)
    except Exception as error:
        result = _failed(payload, error)
    if result is not None:
        print(json.dumps(result), flush=True)
    engine.before_exit()
    return 0


def _handle_event(engine: Engine, payload: dict[str, Any]) -> dict[str, Any] | None:
    from goalkeeper.hosts.claude import hooks, payloads

    event = payload.get("hook_event_name", "")
    if event == "UserPromptExpansion":
        from goalkeeper.hosts.claude.mod import kept_answer

        if kept := kept_answer(payload):
            return kept
    handler = hooks.HANDLERS.get(event)
    return (handler and handler(engine, payloads.conversation(payload), payload)) or None


def hook() -> int:
    return _respond(_handle_event)


def command() -> int:
    from goalkeeper.hosts.claude import mod

    return _respond(mod.command)


def band() -> int:
    from goalkeeper.hosts.claude.band import follow

    return _respond(follow)


def retry() -> int:
    from goalkeeper.hosts.claude import mod

    return _respond(mod.retry)


def wake() -> int:
    from goalkeeper.engine.engine import Engine
    from goalkeeper.hosts.claude import payloads, waker
    from goalkeeper.hosts.claude.host import WAKE_UP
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
    print(WAKE_UP, file=sys.stderr, flush=True)
    return _REWAKE


def tools() -> int:
    from contextlib import suppress
    from pathlib import Path

    from goalkeeper.hosts.claude.plugin_files import follow_package
    from goalkeeper.hosts.hook_output import relayed
    from goalkeeper.hosts.mcp import serve

    # This program starts once in each conversation, so it is the place to notice an upgrade.
    if root := os.environ.get("CLAUDE_PLUGIN_ROOT"):
        with suppress(OSError):
            follow_package(Path(root))
    serve(lambda name, arguments, metadata: relayed(arguments), {"_meta": {"anthropic/alwaysLoad": True}})
    return 0
