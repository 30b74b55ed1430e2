"""How the program behind `--agent-cmd` is started: in the user's shell, with `goalkeeper` on its PATH."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from goalkeeper.core.errors import RefusedError
from goalkeeper.hosts.command.host import CONVERSATION_VARIABLE
from goalkeeper.hosts.headless import Invocation
from goalkeeper.workspace.checks import user_shell


class HeadlessProgram:
    def __init__(self, line: str, scratch: Path) -> None:
        self._line, self._bin = line, scratch / "bin"

    def prepare(self, folder: str) -> None:
        _write_launcher(self._bin)
        program = re.match(r"\s*([\w./+-]+)(?:\s|$)", self._line)
        if program and not _exists(program[1], folder):
            raise RefusedError(f"--agent-cmd can't start: there is no program `{program[1]}`.")

    def invocation(self, prompt: str, conversation: str) -> Invocation:
        path = os.pathsep.join([str(self._bin), os.environ.get("PATH", os.defpath)])
        return Invocation(_in_shell(self._line), prompt, {"PATH": path, CONVERSATION_VARIABLE: conversation})


def _in_shell(line: str) -> list[str]:
    shell = user_shell()
    return [shell, "-c", line] if shell else ["cmd", "/c", line]


def _exists(program: str, folder: str) -> bool:
    """Asks the shell, which also knows its own words, such as `cd` and `for`."""
    if shutil.which(program) or not user_shell():
        return True
    asking = _in_shell(f"command -v {program} || type {program}")
    done = subprocess.run(asking, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return done.returncode == 0


def _write_launcher(folder: Path) -> None:
    """The agent's `goalkeeper` is this one, even if it was started by its path or through `uvx`."""
    folder.mkdir()
    command = [sys.executable, "-P", "-m", "goalkeeper"]
    if sys.platform == "win32":
        (folder / "goalkeeper.cmd").write_text(f"@{subprocess.list2cmdline(command)} %*\n")
    (folder / "goalkeeper").write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'))
    (folder / "goalkeeper").chmod(0o700)
