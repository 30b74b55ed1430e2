"""Installs the plugin with Claude Code's own plugin commands, from a marketplace that we write."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from goalkeeper.core.errors import GoalkeeperError

PROGRAM = "claude"
_NAME = "goalkeeper"
_PLUGIN = f"{_NAME}@{_NAME}"
_FILES = Path(__file__).parent / "plugin"


def write_plugin(folder: Path) -> None:
    """The plugin as the repository has it, with a note of this interpreter in place of the package."""
    files = folder / "goalkeeper" / "hosts" / "claude" / "plugin"
    shutil.copytree(_FILES, files, dirs_exist_ok=True)
    (files / "runtime").write_bytes(os.fsencode(f"{sys.executable}\n{_FILES.parents[1] / 'start.py'}\n"))
    (folder / ".claude-plugin").mkdir(exist_ok=True)
    (files / "plugin.json").replace(folder / ".claude-plugin" / "plugin.json")


def _marketplace(home: str) -> Path:
    return Path(home) / "plugins" / "claude"


def _claude(project: str | None, *arguments: str) -> str:
    done = subprocess.run(
        [shutil.which(PROGRAM) or PROGRAM, "plugin", *arguments],
        cwd=project,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if done.returncode:
        raise GoalkeeperError(
            f"`claude plugin {' '.join(arguments)}` failed: {(done.stderr or done.stdout).strip()}"
        )
    return done.stdout


def install(home: str, project: str | None) -> str:
    folder, scope = _marketplace(home), "local" if project else "user"
    write_plugin(folder / "plugin")
    listing = {"name": _NAME, "owner": {"name": _NAME}, "plugins": [{"name": _NAME, "source": "./plugin"}]}
    (folder / ".claude-plugin").mkdir(exist_ok=True)
    (folder / ".claude-plugin" / "marketplace.json").write_text(json.dumps(listing), encoding="utf-8")
    _claude(project, "marketplace", "add", str(folder), "--scope", scope)
    _claude(project, "install", _PLUGIN, "--scope", scope)
    return "Start Claude Code afresh and type /goalkeeper:goal <objective>."


def uninstall(home: str, project: str | None) -> str:
    scope = "local" if project else "user"
    _claude(project, "uninstall", _PLUGIN, "--scope", scope)
    _claude(project, "marketplace", "remove", _NAME, "--scope", scope)
    shutil.rmtree(_marketplace(home))
    return "Your goals are kept."
