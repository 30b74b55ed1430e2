"""Claude Code under `goalkeeper run`: `claude --print`, with the plugin from a temporary folder."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from goalkeeper.core.errors import RefusedError
from goalkeeper.hosts.claude.host import HOST
from goalkeeper.hosts.claude.install import write_plugin
from goalkeeper.hosts.claude.payloads import tool_call
from goalkeeper.hosts.headless import Headless, Invocation, Sign, json_object, probe

# Answered by Claude Code itself, so it costs no request even where hooks are off.
_FREE_PROMPT = "/cost"


class HeadlessClaude(Headless):
    how_to_allow = (
        "add --agent-arg=--permission-mode=acceptEdits for edits and --agent-arg=--allowedTools=Bash "
        "for commands, or allow them in Claude Code's settings"
    )
    reserved_flags = (
        *("--output-format", "--input-format", "--no-session-persistence"),
        *("--continue", "-c", "--resume", "-r", "--session-id", "--fork-session"),
        *("--background", "--bg", "--cloud", "--worktree", "-w"),
        # They hold for one process, so a restart would get round them.
        *("--max-turns", "--max-budget-usd"),
    )

    def prepare(self, folder: str) -> None:
        write_plugin(self.scratch / "plugin")
        output = probe(Invocation(self._command("--no-session-persistence"), _FREE_PROMPT), folder)
        events = {event.get("subtype"): event for event in map(json_object, output.splitlines()) if event}
        start = events.get("init", {})
        if "hook_response" not in events or HOST.command[1:] not in start.get("slash_commands", ()):
            raise RefusedError(
                "Claude Code won't run goalkeeper's hooks here, so no goal could be kept. Look for --bare, "
                "--safe-mode or --disable-slash-commands, and for disableAllHooks in its settings."
            )
        if start.get("permissionMode") == "plan":
            raise RefusedError(
                "Claude Code would start in plan mode, which only you can leave. "
                "Choose another with --agent-arg=--permission-mode=MODE."
            )

    def invocation(self, goal_command: str, conversation: str) -> Invocation:
        resuming = ["--resume", conversation] if conversation else []
        return Invocation(self._command(*resuming), f"{HOST.command} {goal_command}")

    def _command(self, *more: str) -> list[str]:
        # A plugin given by folder takes the place of an installed one of the same name.
        plugin = ["--plugin-dir", str(self.scratch / "plugin")]
        printing = ["--print", "--output-format", "stream-json", "--verbose"]
        return [self.program, *printing, *plugin, *more, *self.arguments]

    def signs_in(self, event: Mapping[str, Any]) -> Iterator[Sign]:
        if event.get("subtype") == "permission_denied":
            yield Sign("denied", event["tool_name"])
        elif event["type"] == "result" and event.get("is_error"):
            yield Sign("output", event.get("result") or " ".join(event["errors"]))
        elif event["type"] == "assistant" and event["message"].get("model") != "<synthetic>":
            for block in event["message"]["content"]:
                if block["type"] == "text":
                    yield Sign("said", block["text"])
                elif block["type"] == "tool_use":
                    call = tool_call({"tool_name": block["name"], "tool_input": block["input"]})
                    yield Sign("tool", f"{call.name} {call.label}")


HEADLESS = HeadlessClaude
