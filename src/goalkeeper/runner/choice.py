"""Which agent a run uses."""

from __future__ import annotations

import importlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from goalkeeper.core.errors import RefusedError
from goalkeeper.hosts.command.headless import HeadlessProgram
from goalkeeper.hosts.registry import HOSTS, find_host
from goalkeeper.runner.agents import Agent, HostAgent, ProgramAgent


@dataclass(frozen=True)
class Choice:
    """`--agent`, `--agent-arg` and `--agent-cmd`."""

    name: str | None = None
    arguments: Sequence[str] = ()
    command: str | None = None

    def words(self) -> list[str]:
        if self.command:
            return ["--agent-cmd", self.command]
        return [*(["--agent", self.name] if self.name else []), *(f"--agent-arg={a}" for a in self.arguments)]


def choose(choice: Choice, scratch: Path) -> Agent:
    if choice.command is not None:
        if choice.name or choice.arguments:
            raise RefusedError("--agent-cmd is a whole command line, so it takes no --agent or --agent-arg.")
        if not choice.command.strip():
            raise RefusedError("--agent-cmd is empty. Give a command that reads a prompt on stdin.")
        return ProgramAgent(HeadlessProgram(choice.command, scratch))

    # Each host's program has the host's name.
    for name in [choice.name] if choice.name else HOSTS:
        if program := shutil.which(name):
            headless = importlib.import_module(f"goalkeeper.hosts.{name}.headless").HEADLESS
            return HostAgent(
                find_host(name), headless(str(Path(program).absolute()), choice.arguments, scratch)
            )
    missing = f"`{choice.name}` is not" if choice.name else f"None of {', '.join(HOSTS)} is"
    raise RefusedError(
        f"{missing} on PATH. Install it, or name another agent's command with --agent-cmd. "
        "`goalkeeper demo` needs no agent."
    )
