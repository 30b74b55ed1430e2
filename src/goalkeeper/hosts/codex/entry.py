"""The programs that Codex starts, a hook and the tool server, and the watcher that a hook starts."""

from __future__ import annotations

import json
import sys

from goalkeeper.hosts.codex.scratch import DRIVING, TOLD, Scratch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.hosts.hook_output import Output, Payload

# The events that matter with no goal too.
ALWAYS = ("SessionStart", "SessionEnd", "UserPromptSubmit")
# Without these, Codex asks for approval of each call, and `codex exec` refuses it.
_HARMLESS = {"destructiveHint": False, "openWorldHint": False}


def _is_our_tool(payload: Payload) -> bool:
    # Spelled out, since importing the name would cost every call in every conversation.
    return str(payload.get("tool_name")).startswith("mcp__goalkeeper__")


def _failed(payload: Payload, error: Exception) -> Output:
    """Tell the user once, and let the conversation go on."""
    from contextlib import suppress

    from goalkeeper.core.step import REFUSE
    from goalkeeper.engine.host import Reply
    from goalkeeper.hosts.codex import payloads, turns
    from goalkeeper.hosts.hook_output import dropped_prompt, output, relaying
    from goalkeeper.system.failures import explain

    line, event = f"goalkeeper: {explain(error)}", payload.get("hook_event_name")
    if event in ("PreModelRequest", "SessionEnd"):
        return {}  # Codex shows nothing from these, and the next hook will meet the same failure.
    scratch = Scratch(str(payload.get("session_id")))
    told = Reply(to_user=line if line != scratch.read(TOLD) else "")
    with suppress(OSError):
        scratch.write(TOLD, line)
    if event == "PreToolUse" and _is_our_tool(payload):
        return output(payload, told, **relaying(payload, Reply(action=REFUSE, to_agent=line)))
    is_command = payloads.command_arguments(str(payload.get("prompt"))) is not None
    if is_command and not turns.is_under_way(payload.get("transcript_path") or "", scratch):
        return dropped_prompt(Reply(to_user=line))
    return output(payload, told)


def _handle(payload: Payload) -> Output:
    name = payload.get("hook_event_name", "")
    if not (name in ALWAYS or _is_our_tool(payload) or Scratch(payload["session_id"]).read(DRIVING)):
        return {}
    from goalkeeper.hosts.codex.event import Event
    from goalkeeper.hosts.codex.hooks import HANDLERS

    if name not in HANDLERS:
        return {}
    event = Event(payload)
    try:
        return HANDLERS[name](event)
    finally:
        event.before_exit()


def hook() -> int:
    payload = {}
    try:
        payload = dict(json.loads(sys.stdin.buffer.read()))
        result = _handle(payload)
    except Exception as error:
        result = _failed(payload, error)
    if result:
        print(json.dumps(result), flush=True)
    return 0


def watch() -> int:
    from goalkeeper.engine.engine import Engine
    from goalkeeper.hosts.codex import presence, watcher
    from goalkeeper.hosts.registry import find_host

    engine = Engine(find_host)
    watcher.watch(engine, presence.unpack(sys.argv[3]))
    engine.close()
    return 0


def tools() -> int:
    from goalkeeper.hosts.hook_output import relayed
    from goalkeeper.hosts.mcp import serve

    advice = " to type /hooks in Codex and trust them"
    serve(lambda name, arguments, metadata: relayed(arguments, advice), {"annotations": _HARMLESS})
    return 0
