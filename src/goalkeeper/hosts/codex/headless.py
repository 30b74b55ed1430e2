"""Codex under `goalkeeper run`: `codex exec`, with our hooks and tools given as flags."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from goalkeeper.core.errors import GoalkeeperError, RefusedError
from goalkeeper.engine.engine import Engine
from goalkeeper.engine.host import Conversation
from goalkeeper.hosts.codex import trust
from goalkeeper.hosts.codex.host import HOST
from goalkeeper.hosts.codex.watcher import account_for_ended_turn
from goalkeeper.hosts.headless import Headless, Invocation, Sign, probe

_SETTING_FLAGS = ("-c", "--config", "--enable", "--disable")
# A goal's folder need not be a repository. The sandbox stays as it is.
_ANY_FOLDER = "--skip-git-repo-check"
# Codex has no event for a command that its sandbox stopped. These are the system's words for it.
_SANDBOX_ERROR = re.compile("Read-only file system|Operation not permitted")


class HeadlessCodex(Headless):
    how_to_allow = (
        "add --agent-arg=--sandbox=workspace-write, and --agent-arg=--add-dir=DIR for a folder outside "
        "the project"
    )
    reserved_flags = ("--json", "--ephemeral", "--cloud", "--remote", "--cd", "-C", "--worktree")
    _plugin_flags: Sequence[str] = ()

    def prepare(self, folder: str) -> None:
        if self.arguments:
            # A flag that it doesn't know is an error even beside --help.
            probe(Invocation([self.program, "exec", *self.arguments, "--help"]), folder)
        try:
            self._plugin_flags = trust.arguments_for_one_run(folder)
            settings = _settings(self.arguments)
            if settings and not any(
                map(trust.will_run, trust.list_hooks(folder, [*self._plugin_flags, *settings]))
            ):
                raise RefusedError(f"Codex won't run goalkeeper's hooks with {shlex.join(settings)}.")
        except GoalkeeperError as error:
            raise RefusedError(str(error)) from error

    def invocation(self, goal_command: str, conversation: str) -> Invocation:
        own = [flag for flag in ("--json", _ANY_FOLDER) if flag not in self.arguments]
        resuming = ["resume", conversation] if conversation else []
        # The user's flags go first, since one that takes a list would swallow the words after it.
        command = [self.program, "exec", *self.arguments, *own, *self._plugin_flags, *resuming, "-"]
        return Invocation(command, f"{HOST.command} {goal_command}")

    def exited(self, engine: Engine, conversation: Conversation) -> None:
        # The hook that reports a failed turn gets three seconds, which a busy machine can miss.
        account_for_ended_turn(engine, conversation)

    def signs_in(self, event: Mapping[str, Any]) -> Iterator[Sign]:
        item = event.get("item", {})
        match event["type"], item.get("type"):
            case "error", _:
                yield Sign("output", event["message"])
            case "item.completed", "agent_message":
                yield Sign("said", item["text"])
            case "item.started", "command_execution":
                yield Sign("tool", f"shell {_without_shell(item['command'])}")
            case "item.started", "file_change":
                yield Sign("tool", f"edit {', '.join(change['path'] for change in item['changes'])}")
            case "item.started", "mcp_tool_call":
                yield Sign("tool", item["tool"])
            case "item.completed", "command_execution" if item["status"] != "completed":
                if item["status"] == "declined" or _SANDBOX_ERROR.search(item["aggregated_output"]):
                    yield Sign("denied", "shell")
            case "item.completed", "file_change" if item["status"] != "completed":
                yield Sign("denied", "edit")


def _settings(arguments: Sequence[str]) -> list[str]:
    """The arguments that change Codex's configuration, with their values."""
    return [
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if before in _SETTING_FLAGS or word.partition("=")[0] in _SETTING_FLAGS
    ]


def _without_shell(command: str) -> str:
    with suppress(ValueError):
        match shlex.split(command):
            case [_, "-lc" | "-c", line]:
                return line
    return command


HEADLESS = HeadlessCodex
