"""The hooks and the tool server as Codex's configuration names them."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NAME = "goalkeeper"
PLUGIN_ID = f"{NAME}@{NAME}"
_START = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "start.py")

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


def hooks() -> dict[str, Any]:
    import shlex
    import subprocess

    words = command_line("hook")
    # With `exec`, the hook's parent is Codex whatever the user's shell.
    command = subprocess.list2cmdline(words) if sys.platform == "win32" else f"exec {shlex.join(words)}"
    return {
        event: [{"hooks": [{"type": "command", "command": command, **limits}]}]
        for event, limits in _EVENTS.items()
    }


def server() -> dict[str, Any]:
    program, *arguments = command_line("tools")
    return {"command": program, "args": arguments}
