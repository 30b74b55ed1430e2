"""Installs the plugin with Codex's own plugin commands, from a marketplace that we write."""

from __future__ import annotations

import json
import shutil
import subprocess
from importlib.metadata import metadata
from pathlib import Path

from goalkeeper.core.errors import GoalkeeperError, RefusedError
from goalkeeper.hosts.codex import plugin
from goalkeeper.hosts.codex.host import HOST, PROGRAM, SERVER

_SKILL = Path(__file__).parent / "skill"
_HOW_TO_TRUST = "Start `codex` and trust goalkeeper's hooks when it asks, or type /hooks there."
_SECONDS_TO_ANSWER = 120


def _files() -> dict[str, str]:
    """The plugin, as this package and interpreter would have it."""
    package = metadata("goalkeeper")
    documents = {
        ".codex-plugin/plugin.json": {
            "name": plugin.NAME,
            "version": package["Version"],
            "description": package["Summary"],
        },
        ".mcp.json": {"mcpServers": {SERVER: plugin.server()}},
        "hooks/hooks.json": {"hooks": plugin.hooks()},
    }
    skill = (path for path in _SKILL.rglob("*") if path.is_file())
    return {name: json.dumps(document, indent=2) for name, document in documents.items()} | {
        f"skills/goal/{path.relative_to(_SKILL).as_posix()}": path.read_text(encoding="utf-8")
        for path in skill
    }


def _marketplace(home: str) -> Path:
    return Path(home) / "plugins" / "codex"


def _write_marketplace(folder: Path) -> None:
    entry = {"name": plugin.NAME, "source": {"source": "local", "path": "./plugin"}}
    files = {f"plugin/{name}": content for name, content in _files().items()}
    files[".agents/plugins/marketplace.json"] = json.dumps({"name": plugin.NAME, "plugins": [entry]})
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")


def _codex(*arguments: str) -> str:
    command = f"`{PROGRAM} plugin {' '.join(arguments)}`"
    try:
        done = subprocess.run(
            [shutil.which(PROGRAM) or PROGRAM, "plugin", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS_TO_ANSWER,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise GoalkeeperError(f"{command} gave no answer.") from error
    if done.returncode:
        raise GoalkeeperError(f"{command} failed: {(done.stderr or done.stdout).strip()}")
    return done.stdout


def _require_user_scope(project: str | None) -> None:
    if project:
        raise RefusedError("Codex installs plugins for all of a user's projects, so leave out --project.")


def install(home: str, project: str | None) -> str:
    _require_user_scope(project)
    _write_marketplace(_marketplace(home))
    _codex("marketplace", "add", str(_marketplace(home)))
    _codex("add", plugin.PLUGIN_ID)
    return f"{_HOW_TO_TRUST} Until then it skips them. Then type {HOST.command} <objective>."


def uninstall(home: str, project: str | None) -> str:
    _require_user_scope(project)
    _codex("remove", plugin.PLUGIN_ID)
    _codex("marketplace", "remove", plugin.NAME)
    shutil.rmtree(_marketplace(home))
    return "Your goals are kept."
