"""OpenCode under `goalkeeper run`. `opencode run` exits at the first idle, so we drive its server."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from goalkeeper.core.errors import RefusedError
from goalkeeper.hosts.headless import Headless, Invocation, Sign
from goalkeeper.hosts.opencode import headless_client, install, records
from goalkeeper.hosts.opencode.host import HOST


class _Flags(argparse.ArgumentParser):
    """The flags of `opencode run` that make sense for a goal. `serve` takes them over HTTP."""

    def __init__(self) -> None:
        super().__init__(add_help=False, allow_abbrev=False)
        self.add_argument("--model", "-m")
        for flag in ("--agent", "--variant", "--title", "--log-level"):
            self.add_argument(flag)
        for flag in ("--auto", "--print-logs"):
            self.add_argument(flag, action="store_true")

    def error(self, message: str) -> NoReturn:
        raise RefusedError(
            f"--agent-arg for OpenCode: {message}. "
            "It takes --model, --agent, --variant, --title, --auto, --print-logs and --log-level."
        )


class HeadlessOpenCode(Headless):
    how_to_allow = "add --agent-arg=--auto, or allow them under `permission` in opencode.json"

    def __init__(self, program: str, arguments: Sequence[str], scratch: Path) -> None:
        super().__init__(program, arguments, scratch)
        self._flags = _Flags().parse_args(arguments)
        self._environment: Mapping[str, str] = {}
        # The messages that are the agent's, and the parts of them that have been shown.
        self._replies: set[str] = set()
        self._shown: set[str] = set()

    def prepare(self, folder: str) -> None:
        # A trial start would take seconds, so any other reason is for the client to find.
        if os.environ.get("OPENCODE_PURE", "").lower() in ("1", "true"):
            raise RefusedError("OpenCode won't load goalkeeper's plugin while OPENCODE_PURE is set.")
        self._environment = install.environment(str(self.scratch))

    def invocation(self, goal_command: str, conversation: str) -> Invocation:
        flags = self._flags
        logging = ["--print-logs"] * flags.print_logs + (
            ["--log-level", flags.log_level] if flags.log_level else []
        )
        chosen = {name: value for name in ("model", "agent", "variant") if (value := getattr(flags, name))}
        job = {
            "server": [self.program, "serve", "--hostname", "127.0.0.1", "--port", "0", *logging],
            "session": conversation,
            "title": flags.title or "goalkeeper run",
            "command": {"command": HOST.command.removeprefix("/"), "arguments": goal_command, **chosen},
            "approves": flags.auto,
        }
        client = [sys.executable, "-P", "-m", headless_client.__name__]
        return Invocation(client, json.dumps(job), self._environment)

    def signs_in(self, event: Mapping[str, Any]) -> Iterator[Sign]:
        kind, facts = event["type"], event["properties"]
        if kind == "permission.asked" and not self._flags.auto:
            yield Sign("denied", facts["permission"])
        elif kind == "session.error" and facts["error"]["name"] != "MessageAbortedError":
            yield Sign("output", facts["error"]["data"]["message"])
        elif kind == "session.status" and facts["status"]["type"] == "retry":
            yield Sign("output", f"OpenCode retries: {facts['status']['message']}")
        elif kind == "message.updated" and facts["info"]["role"] == "assistant":
            self._replies.add(facts["info"]["id"])
        elif kind == "message.part.updated":
            part = facts["part"]
            if part["messageID"] in self._replies and part["id"] not in self._shown and (sign := _sign(part)):
                self._shown.add(part["id"])
                yield sign


def _sign(part: Mapping[str, Any]) -> Sign | None:
    """A part is reported many times as it grows. It says something once its text or its input is whole."""
    if part["type"] == "text" and part["time"].get("end"):
        return Sign("said", part["text"])
    if part["type"] == "tool" and part["state"]["status"] != "pending":
        call = records.tool_call(dict(part), "")
        return Sign("tool", f"{call.name} {call.label}")
    return None


HEADLESS = HeadlessOpenCode
