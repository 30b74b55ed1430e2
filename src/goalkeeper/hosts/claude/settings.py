"""Claude Code's settings files, and putting them back as they were.

The host's plugin commands reformat a file that they touch, and leave empty tables in it.
"""

from __future__ import annotations

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict

from goalkeeper.core.errors import GoalkeeperError

_MARKETPLACES = "extraKnownMarketplaces"
_PLUGIN_TABLES = ("enabledPlugins", _MARKETPLACES)
_LOCAL = Path(".claude", "settings.local.json")
_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")


class Snapshot(TypedDict):
    path: str
    text: str | None
    had_folder: bool


def user_file() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute() / "settings.json"


def local_files(project: str) -> list[Path]:
    """In a linked worktree, newer versions of the host use the main worktree's file."""
    main = _git(project, "worktree", "list", "--porcelain").partition("\n")[0].removeprefix("worktree ")
    return [Path(root) / _LOCAL for root in dict.fromkeys(filter(None, (project, main)))]


def is_committed(file: Path) -> bool:
    return file.exists() and bool(_git(file.parent, "ls-files", "--", file.name))


def hooks_switched_off(project: str) -> tuple[str, Path] | None:
    """The setting that keeps a plugin's hooks from running, and its file."""
    managed = [Path(folder, "managed-settings.json") for folder in _MANAGED]
    by_rank = [*managed, *local_files(project), Path(project, ".claude", "settings.json"), user_file()]
    for name, files in (("allowManagedHooksOnly", managed), ("disableAllHooks", by_rank)):
        deciding = next((file for file in files if name in read(file)), None)
        if deciding and read(deciding)[name]:
            return name, deciding
    return None


def read(file: Path) -> dict[str, Any]:
    try:
        return _parse(_text(file))
    except ValueError as error:
        raise GoalkeeperError(f"Can't read {file}: {error}. Repair it first.") from error


def snapshot(file: Path) -> Snapshot:
    read(file)
    return {"path": str(file), "text": _text(file), "had_folder": file.parent.is_dir()}


def restore(before: Snapshot, marketplace: Path) -> None:
    """Take `marketplace` out. If no other change was made since the snapshot, the file is as it was then."""
    file, earlier = Path(before["path"]), _parse(before["text"])
    if not file.exists():
        return
    settings = read(file)
    for name, declared in list(settings.get(_MARKETPLACES, {}).items()):
        if declared.get("source", {}).get("path") == str(marketplace):
            del settings[_MARKETPLACES][name]
    for table in _PLUGIN_TABLES:
        if settings.get(table) == {} and table not in earlier:
            del settings[table]

    # Written in place, so that a link into the user's dotfiles stays one.
    if settings == earlier and before["text"] is None:
        file.unlink()
        if not before["had_folder"]:
            with suppress(OSError):
                file.parent.rmdir()
    elif settings == earlier and before["text"] is not None:
        file.write_bytes(before["text"].encode())
    elif settings != read(file):
        file.write_text(json.dumps(settings, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def _text(file: Path) -> str | None:
    return file.read_bytes().decode() if file.exists() else None


def _parse(text: str | None) -> dict[str, Any]:
    settings = json.loads((text or "").lstrip("\ufeff").strip() or "{}")
    if not isinstance(settings, dict):
        raise ValueError("it holds no JSON object")
    return settings


def _git(folder: str | Path, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=False)
    except FileNotFoundError:
        return ""
    return os.fsdecode(done.stdout)
