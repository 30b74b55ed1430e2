"""Writes a small plugin that points at this package, and names it in OpenCode's two configuration files."""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.hosts import health
from goalkeeper.hosts.opencode import jsonc

PROGRAM = "opencode"
_TESTED = "1.19.5"
_CODE = Path(__file__).parent / "plugin"
_START = Path(__file__).parents[1] / "start.py"
_INLINE_CONFIG = "OPENCODE_CONFIG_CONTENT"
# Each half has its own configuration. A later file's list of plugins replaces an earlier one's.
_HALVES = {"server": ("opencode.json", "opencode.jsonc"), "TUI": ("tui.json", "tui.jsonc")}
# Read before the others, but only for all projects.
_OLDEST_NAME = "config.json"


def _plugin_folder(home: str) -> Path:
    return Path(home) / "plugins" / "opencode"


def _plugin_files() -> dict[str, str]:
    """The code stays in the package, so that an upgrade can't leave its JavaScript behind its Python."""
    python = [sys.executable, "-I", "-S", str(_START), "opencode", "serve"]
    exports = {"./server": "./server.js", "./tui": "./tui.js"}
    return {
        "package.json": json.dumps(
            {"name": "goalkeeper", "type": "module", "exports": exports, "python": python}
        ),
        "server.js": (
            f"import {{ plugin }} from {json.dumps(str(_CODE / 'server.js'))}\n"
            f"export default plugin({json.dumps(python)})\n"
        ),
        "tui.js": f"export {{ default }} from {json.dumps(str(_CODE / 'tui.tsx'))}\n",
    }


def _write_plugin(home: str) -> str:
    folder = _plugin_folder(home)
    os.makedirs(home, mode=0o700, exist_ok=True)
    for name, text in _plugin_files().items():
        _save(folder / name, text)
    return str(folder)


def _read(file: Path) -> str:
    return file.read_bytes().decode(errors="surrogateescape") if file.exists() else ""


def _save(file: Path, text: str) -> None:
    """All or nothing, through a link if the file is one, and with its mode kept."""
    if text == _read(file):
        return
    file = file.resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    draft.touch()
    if file.exists():
        shutil.copymode(file, draft)
    draft.write_bytes(text.encode(errors="surrogateescape"))
    draft.replace(file)


def _config_folder(project: str | None) -> Path:
    if project:
        return Path(project) / ".opencode"
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"


def _plugins_in(file: Path) -> list[object] | None:
    try:
        return jsonc.load(_read(file)).get("plugin")
    except ValueError as error:
        raise GoalkeeperError(f"Can't read {file}: {error}. Nothing was changed.") from error


def _config_file(project: str | None, half: str) -> Path:
    """The file whose list of plugins counts."""
    files = [_config_folder(project) / name for name in _HALVES[half]]
    oldest = [_config_folder(None) / _OLDEST_NAME] if half == "server" and not project else []
    listing = [file for file in (*oldest, *files) if _plugins_in(file) is not None]
    return (listing or [file for file in files if file.exists()] or files[:1])[-1]


def install(home: str, project: str | None) -> str:
    files = [_config_file(project, half) for half in _HALVES]
    plugin = _write_plugin(home)
    for file in files:
        _save(file, jsonc.add_plugin(_read(file), plugin))
    return "Start OpenCode afresh and type /goal <objective>."


def uninstall(home: str, project: str | None) -> str:
    """The plugin's folder stays: other projects may name it, and it does nothing by itself."""
    plugin, folder = str(_plugin_folder(home)), _config_folder(project)
    files = [folder / name for names in (*_HALVES.values(), [_OLDEST_NAME] * (not project)) for name in names]
    naming = [file for file in files if plugin in (_plugins_in(file) or ())]
    for file in naming:
        rest = jsonc.remove_plugin(_read(file), plugin)
        if rest.strip() == "{}" and not file.is_symlink():
            file.unlink()
        else:
            _save(file, rest)
    if naming and not any(folder.iterdir()) and not folder.is_symlink():
        folder.rmdir()
    return "goalkeeper is uninstalled. Your goals are kept." if naming else "goalkeeper was not installed."


def environment(scratch: str) -> dict[str, str]:
    """Variables that load the server half into one OpenCode process. An installed copy stays as it is."""
    try:
        return {_INLINE_CONFIG: jsonc.add_plugin(os.environ.get(_INLINE_CONFIG, ""), _write_plugin(scratch))}
    except ValueError as error:
        raise GoalkeeperError(f"Can't read ${_INLINE_CONFIG}: {error}.") from error


def diagnose(home: str, project: str) -> Iterator[health.Finding]:
    yield health.version(PROGRAM, tested=_TESTED)
    folder = _plugin_folder(home)

    def is_named(scope: str | None, half: str) -> bool:
        return str(folder) in (_plugins_in(_config_file(scope, half)) or ())

    scopes = [scope for scope in (None, project) if is_named(scope, "server")]
    if not scopes:
        yield health.not_installed(PROGRAM)
        return
    yield health.ok("installed", "for this project" if scopes[0] else "for all projects")

    reinstall = f"Run `goalkeeper install opencode{' --project' * bool(scopes[0])}`."
    if not (folder / "package.json").exists():
        yield health.problem("loads", f"{folder} is gone, which OpenCode passes over in silence", reinstall)
        return
    if os.environ.get("OPENCODE_PURE", "").lower() in ("1", "true"):
        yield health.problem("loads", "OPENCODE_PURE switches all plugins off", "Run `unset OPENCODE_PURE`.")
    elif not any(is_named(scope, "TUI") for scope in (None, project)):
        yield health.warning("loads", "tui.json doesn't name the plugin, so there is no sidebar", reinstall)
    else:
        yield health.ok("loads", "both halves are in OpenCode's configuration")
    python, _, _, start, *_ = json.loads(_read(folder / "package.json"))["python"]
    yield health.interpreter(PROGRAM, python, start)
    yield health.current(
        PROGRAM, same=all(_read(folder / name) == text for name, text in _plugin_files().items())
    )
