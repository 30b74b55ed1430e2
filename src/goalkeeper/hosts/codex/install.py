"""Installs the plugin with Codex's own plugin commands, from a marketplace that we write."""

from __future__ import annotations

import json
import os
import shutil
import tomllib
from collections.abc import Iterator
from importlib.metadata import metadata
from pathlib import Path
from typing import Any

from goalkeeper.core.errors import GoalkeeperError, RefusedError
from goalkeeper.hosts import health
from goalkeeper.hosts.codex import plugin, trust
from goalkeeper.hosts.codex.host import HOST, PROGRAM, SERVER
from goalkeeper.hosts.programs import output_of

TESTED = "0.177.4"
_SKILL = Path(__file__).parent / "skill"
_HOW_TO_TRUST = "Start `codex` and trust goalkeeper's hooks when it asks, or type /hooks there."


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


def _codex(*arguments: str) -> None:
    output_of(PROGRAM, "plugin", *arguments)


def _codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _configured(table: str, name: str) -> dict[str, Any] | None:
    """An entry of the user's configuration. Codex's own listings fail once a marketplace's folder is gone."""
    path = _codex_home() / "config.toml"
    try:
        entry: dict[str, Any] | None = (
            tomllib.loads(path.read_text(encoding="utf-8")).get(table, {}).get(name)
        )
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise GoalkeeperError(f"{path} can't be read: {error}") from error
    return entry


def _our_hooks(folder: str) -> list[dict[str, Any]]:
    return [hook for hook in trust.list_hooks(folder) if hook.get("pluginId") == plugin.PLUGIN_ID]


def install(home: str, project: str | None) -> str:
    if project:
        raise RefusedError("Codex installs plugins for all of a user's projects, so leave out --project.")
    folder, earlier = _marketplace(home), _configured("marketplaces", plugin.NAME)
    _write_marketplace(folder)
    if earlier and earlier.get("source_type") == "local" and earlier.get("source") != str(folder.resolve()):
        # The state folder has moved since the last install.
        _codex("marketplace", "remove", plugin.NAME)
    _codex("marketplace", "add", str(folder))
    _codex("add", plugin.PLUGIN_ID)
    how_to_start = f"type {HOST.command} <objective>."
    if _trusted(_our_hooks(str(folder))).level == "ok":
        return f"Start Codex afresh and {how_to_start}"
    return f"Codex skips hooks that you haven't trusted. {_HOW_TO_TRUST} Then {how_to_start}"


def uninstall(home: str, project: str | None) -> str:
    is_installed, marketplace = (
        _configured("plugins", plugin.PLUGIN_ID),
        _configured("marketplaces", plugin.NAME),
    )
    if project or not (is_installed or marketplace):
        return f"goalkeeper is not installed for {'this project alone' if project else 'all projects'}."
    if is_installed:
        _codex("remove", plugin.PLUGIN_ID)
    if marketplace:
        _codex("marketplace", "remove", plugin.NAME)
    shutil.rmtree(_marketplace(home), ignore_errors=True)
    return "Uninstalled. Your goals are kept."


def diagnose(home: str, project: str) -> Iterator[health.Finding]:
    yield health.version(PROGRAM, tested=TESTED)
    entry = _configured("plugins", plugin.PLUGIN_ID)
    if entry is None:
        yield health.not_installed(HOST.name)
        return
    yield health.ok("installed", "for all projects")
    reinstall = f"`goalkeeper install {HOST.name}`"
    if not entry.get("enabled", True):
        yield health.problem("loads", "the plugin is disabled", f"Enable it in /plugins, or run {reinstall}.")
        return
    if not (hooks := _our_hooks(project)):
        fix = f"See that `{PROGRAM} features list` has hooks and plugins on, and run {reinstall}."
        yield health.problem("loads", "Codex finds none of its hooks", fix)
        return
    yield health.ok("loads", "enabled")
    yield _trusted(hooks)

    copy = Path(hooks[0]["sourcePath"]).parents[1]
    installed = {
        name: (copy / name).read_text(encoding="utf-8") for name in _files() if (copy / name).exists()
    }
    if server := json.loads(installed.get(".mcp.json", "{}")).get("mcpServers", {}).get(SERVER):
        start = next((word for word in server["args"] if word.endswith("start.py")), "start.py")
        yield health.interpreter(HOST.name, server["command"], start)
    yield health.current(HOST.name, same=installed == _files())


def _trusted(hooks: list[dict[str, Any]]) -> health.Finding:
    skipped = sum(not trust.will_run(hook) for hook in hooks)
    if hooks and not skipped:
        return health.ok("trusted", "you have trusted its hooks")
    detail = f"Codex skips {skipped} of its {len(hooks)} hooks, which are untrusted or switched off"
    return health.problem("trusted", detail, _HOW_TO_TRUST)
