"""Codex's hook payloads, turned into the engine's facts."""

from __future__ import annotations

import json
import os
import re
import sys

from goalkeeper.core.facts import ToolCall
from goalkeeper.core.goal import Driver
from goalkeeper.engine.host import Conversation
from goalkeeper.hosts.codex import rollout
from goalkeeper.hosts.codex.host import HOST, TOOL_PREFIX
from goalkeeper.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from goalkeeper.hosts.hook_output import Payload

# Where a skill is picked from a list, its name can arrive as a Markdown link.
_NAME = re.escape(HOST.command)
_COMMAND = rf"(?s)\s*(?:{_NAME}|\[{_NAME}\]\([^)\n]*\))(?:\s+(.*))?"
_PATCHED_FILE = r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)$"


def _host_process() -> str:
    """Codex itself, or the daemon that runs the conversations of all its terminals."""
    ancestors = process.ancestors()
    if sys.platform == "win32":
        next(ancestors, None)  # Windows has no `exec`, so the hook's shell stays in between.
    return next(ancestors, f"{process.parent()}:")


def agent(payload: Payload) -> str:
    """A subagent's id, or that of a thread which Codex runs for its own ends. Empty for the main agent."""
    thread: str = payload.get("agent_id") or payload.get("thread_id") or ""
    return "" if thread == payload["session_id"] else thread


def conversation(payload: Payload) -> Conversation:
    log = payload.get("transcript_path") or ""
    if log and agent(payload):
        from goalkeeper.hosts.codex.activity import find_rollout

        log = find_rollout(log, payload["session_id"])
    driver = Driver(host=HOST.name, process=_host_process(), conversation=payload["session_id"], log=log)
    return Conversation(driver=driver, folder=payload["cwd"])


def command_arguments(prompt: str) -> str | None:
    """What follows our command's name, if the prompt is that command."""
    found = re.fullmatch(_COMMAND, prompt) if HOST.command in prompt else None
    return found and (found[1] or "")


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)


def tool_call(payload: Payload) -> ToolCall:
    name, given = str(payload["tool_name"]), payload.get("tool_input")
    if name.startswith(TOOL_PREFIX):
        # Our own answers carry counters, which would make every call look new.
        return ToolCall(name=name.removeprefix(TOOL_PREFIX), input="", result="")
    command = str(given.get("command") or "") if isinstance(given, dict) else ""
    call = ToolCall(name=name, input=_text(given), result=_text(payload.get("tool_response")), label=command)
    if name == "apply_patch" and (file := re.search(_PATCHED_FILE, command)):
        return call.replace(label=file[1], edited=os.path.realpath(os.path.join(payload["cwd"], file[1])))
    return call


def recorded_call(item: Mapping[str, Any], output: object) -> ToolCall:
    """A call as the rollout has it."""
    return ToolCall(
        name=str(item["name"]), input=_text(item.get("arguments") or item.get("input")), result=_text(output)
    )


def command_outcome(payload: Payload) -> str:
    status = rollout.exit_status(payload.get("transcript_path") or "", payload["tool_use_id"])
    return "unknown" if status is None else "failed" if status else "passed"
