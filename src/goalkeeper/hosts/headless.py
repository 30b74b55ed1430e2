"""What `goalkeeper run` needs from a host. Each host's `headless.py` defines a subclass as `HEADLESS`."""

from __future__ import annotations

import json
import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from goalkeeper.core.errors import RefusedError
from goalkeeper.core.text import one_line
from goalkeeper.engine.engine import Engine
from goalkeeper.engine.host import Conversation

_PROBE_SECONDS = 120


@dataclass(frozen=True)
class Invocation:
    command: Sequence[str]
    stdin: str = ""
    # Added to our own environment.
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Sign:
    """What the agent is doing. It is shown to the user; the engine's facts come through the plugin."""

    # `output` is any line that isn't one of the host's events, and the host's own complaints.
    kind: Literal["said", "tool", "denied", "output"]
    text: str


class Headless(ABC):
    """A host with no terminal, and with our plugin loaded for that process alone."""

    # Finishes the sentence "To allow them, …".
    how_to_allow: str
    # Flags that would take the conversation, or its record, out of our hands.
    reserved_flags: Sequence[str] = ()

    def __init__(self, program: str, arguments: Sequence[str], scratch: Path) -> None:
        """`arguments` are the user's. `scratch` is a folder that lasts as long as the run."""
        for argument in arguments:
            if (flag := argument.partition("=")[0]) in self.reserved_flags:
                raise RefusedError(f"`run` can't keep a goal and its budgets with {flag}. Leave it out.")
        self.program, self.arguments, self.scratch = program, list(arguments), scratch

    @abstractmethod
    def prepare(self, folder: str) -> None:
        """Set the plugin up, and refuse if its hooks won't run in `folder`. Makes no model request."""

    @abstractmethod
    def invocation(self, goal_command: str, conversation: str) -> Invocation:
        """Types `goal_command` after our command's name, in `conversation` or, with none, in a new one."""

    @abstractmethod
    def signs_in(self, event: Mapping[str, Any]) -> Iterable[Sign]: ...

    def exited(self, engine: Engine, conversation: Conversation) -> None:  # noqa: B027 (optional)
        """The host's process is gone. Tell the engine what its hooks had no time to."""

    def read(self, line: str) -> list[Sign]:
        """The signs in one line of the host's output."""
        event = json_object(line)
        if event is None:
            return [Sign("output", line)]
        try:
            return list(self.signs_in(event))
        except (AttributeError, KeyError, TypeError):
            return []  # An event in a form that we don't know. Only the display misses it.


def json_object(line: str) -> dict[str, Any] | None:
    try:
        found = json.loads(line)
    except ValueError:
        return None
    return found if isinstance(found, dict) else None


def probe(invocation: Invocation, folder: str) -> str:
    """The output of a trial start of a host. Refuses if it fails, as it does for a mistyped flag."""
    name = os.path.basename(invocation.command[0])
    try:
        done = subprocess.run(
            invocation.command,
            input=invocation.stdin,
            cwd=folder,
            env={**os.environ, **invocation.environment},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_PROBE_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RefusedError(f"`{name}` doesn't start: {error}") from error
    if done.returncode:
        raise RefusedError(f"`{name}` doesn't start: {one_line(done.stderr or done.stdout[-400:], 400)}")
    return done.stdout
