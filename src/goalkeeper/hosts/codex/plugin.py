"""The hooks and the tool server as Codex's configuration names them."""

from __future__ import annotations

import json
import os
import sys

from goalkeeper.hosts.codex.entry import ALWAYS
from goalkeeper.hosts.codex.scratch import DRIVING, HALTED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NAME = "goalkeeper"
PLUGIN_ID = f"{NAME}@{NAME}"
_HERE = os.path.dirname(os.path.abspath(__file__))
_START = os.path.join(os.path.dirname(_HERE), "start.py")
_ONLY_IF = os.path.join(_HERE, "only_if.sh")
_GONE = "goalkeeper is not where it was when this plugin was installed. Run goalkeeper install codex again."

# Checks and waits have limits of their own, which no timeout of Codex's may cut short.
_UNLIMITED = {"timeout": 30 * 24 * 3600}
# Codex moves longer context to a file. A brief has to arrive whole.
_WHOLE = {"additionalContextLimit": 0}
# The most that Codex allows these two.
_BRIEFLY = {"timeout": 3}
_EVENTS = {
    "SessionStart": _WHOLE,
    "SessionEnd": _BRIEFLY,
    "UserPromptSubmit": _UNLIMITED | _WHOLE,
    "PreModelRequest": _UNLIMITED,
    "PreToolUse": _UNLIMITED | _WHOLE,
    "PostToolUse": _UNLIMITED | _WHOLE,
    "Stop": _UNLIMITED,
    "Interrupt": _BRIEFLY,
}


def command_line(program: str) -> list[str]:
    return [sys.executable, "-I", "-S", _START, "codex", program]


def _hook_command(event: str) -> str:
    import shlex
    import subprocess

    words = command_line("hook")
    if sys.platform == "win32":
        return subprocess.list2cmdline(words)
    needed = [sys.executable, _START]
    if event not in ALWAYS:
        needed.append(_ONLY_IF)
        # Before one of Codex's own tools there is nothing to do but deny it.
        condition = [HALTED, *words] if event == "PreToolUse" else [DRIVING, *words, "often"]
        words = ["/bin/sh", _ONLY_IF, *condition]
    # A missing script would exit with 2, which to Codex means "block".
    otherwise = ["echo", json.dumps({"systemMessage": _GONE})] if event == "SessionStart" else ["true"]
    is_there = " && ".join(f"test -f {shlex.quote(file)}" for file in needed)
    # With `exec`, the hook's parent is Codex whatever the user's shell.
    return f"{is_there} && exec {shlex.join(words)}; {shlex.join(otherwise)}"


def hooks() -> dict[str, Any]:
    return {
        event: [{"hooks": [{"type": "command", "command": _hook_command(event), **limits}]}]
        for event, limits in _EVENTS.items()
    }


def server() -> dict[str, Any]:
    program, *arguments = command_line("tools")
    return {"command": program, "args": arguments}
