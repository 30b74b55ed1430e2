"""Asks Codex which hooks it would run. It skips those that the user hasn't trusted, without a word."""

from __future__ import annotations

import json
import shutil
import subprocess
import threading
from collections.abc import Sequence
from typing import Any

from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.hosts.codex import plugin
from goalkeeper.hosts.codex.host import PROGRAM, SERVER

_SECONDS_TO_ANSWER = 60


def list_hooks(folder: str, arguments: Sequence[str] = ()) -> list[dict[str, Any]]:
    """Every hook that Codex finds for a folder, when it is started with these arguments."""
    messages = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": plugin.NAME, "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [folder]}},
    ]
    with subprocess.Popen(
        [shutil.which(PROGRAM) or PROGRAM, "app-server", *arguments],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as server:
        assert server.stdin and server.stdout
        deadline = threading.Timer(_SECONDS_TO_ANSWER, server.terminate)
        deadline.start()
        last_line = ""
        try:
            print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
            for last_line in server.stdout:
                answer = json.loads(last_line) if last_line.startswith("{") else {}
                if answer.get("id") == 2 and "result" in answer:
                    return [hook for entry in answer["result"]["data"] for hook in entry["hooks"]]
                if "error" in answer:
                    break
        finally:
            deadline.cancel()
            server.terminate()
    raise GoalkeeperError(f"Codex didn't list its hooks: {last_line.strip()[:400] or 'it gave no answer'}")


def will_run(hook: dict[str, Any]) -> bool:
    return bool(hook.get("enabled")) and hook.get("trustStatus") in ("trusted", "managed")


def arguments_for_one_run(folder: str) -> list[str]:
    """Flags that load goalkeeper into one Codex process, in place of any installed copy.

    They vouch for these hooks alone and for that process alone. Nothing is saved.
    """
    hooks = plugin.hooks()
    settings = {f"hooks.{event}": groups for event, groups in hooks.items()}
    settings |= {f"mcp_servers.{SERVER}": plugin.server(), f"plugins.{plugin.PLUGIN_ID}.enabled": False}
    ours = [hook for hook in list_hooks(folder, _flags(settings)) if hook.get("source") == "sessionFlags"]
    if len(ours) != len(hooks):
        raise GoalkeeperError("Codex won't load goalkeeper's hooks here. Its settings may switch hooks off.")
    trust = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in ours}
    return _flags({**settings, "hooks.state": trust})


def _flags(settings: dict[str, Any]) -> list[str]:
    return [word for key, value in settings.items() for word in ("-c", f"{key}={_toml(value)}")]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
