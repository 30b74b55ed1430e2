"""Installs the plugin with Claude Code's own plugin commands, from a marketplace that we write."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from goalkeeper.core.errors import GoalkeeperError, RefusedError
from goalkeeper.hosts import health
from goalkeeper.hosts.claude import plugin_files, settings
from goalkeeper.hosts.claude.plugin_files import write_plugin
from goalkeeper.hosts.programs import output_of
from goalkeeper.system.home import write_private

__all__ = ["OLDEST", "PROGRAM", "TESTED", "diagnose", "install", "uninstall", "write_plugin"]

PROGRAM = "claude"
TESTED, OLDEST = "2.1.358", "2.1.163"
_NAME = "goalkeeper"
_PLUGIN = f"{_NAME}@{_NAME}"
_HOW_TO_START = "Start Claude Code afresh and type /goalkeeper:goal <objective>."

# A marketplace or an installed plugin, as the host lists it.
Listed = dict[str, Any]


def install(home: str, project: str | None) -> str:
    """`project` gets the scope "local": the project's shared settings must not name this machine's paths."""
    files = _settings_files(project)
    if committed := next((file for file in files if project and settings.is_committed(file)), None):
        raise RefusedError(
            f"{committed} is tracked by git, and would get a path on this machine. "
            "Untrack it, or install without --project."
        )
    snapshots = [settings.snapshot(file) for file in files]
    marketplace = _marketplace()
    installed = _installed() if marketplace else []
    is_new = not any(_is_at(plugin, project) for plugin in installed)
    source = _other_source(marketplace, home)
    from_elsewhere = (
        f"It comes from the marketplace that you added ({source}), and is upgraded with that. To have it "
        f"follow this package, run `{PROGRAM} plugin marketplace remove {_NAME}` and install again."
    )
    if source and not is_new:
        return f"It was there already. {from_elsewhere}"

    if is_new and not (receipt := _receipt(home, project)).exists():
        write_private(str(receipt), json.dumps(snapshots))
    try:
        if not source:
            _write_marketplace(_folder(home), installed)
            _claude(project, "marketplace", "add", str(_folder(home)), "--scope", _scope(project))
        _claude(project, "install", _PLUGIN, "--scope", _scope(project))
    except (GoalkeeperError, OSError):
        if is_new:
            with suppress(GoalkeeperError, OSError):
                uninstall(home, project)
        raise
    return f"{from_elsewhere} {_HOW_TO_START}" if source else _HOW_TO_START


def uninstall(home: str, project: str | None) -> str:
    marketplace, installed, receipt = _marketplace(), _installed(), _receipt(home, project)
    source = _other_source(marketplace, home)
    others = [plugin for plugin in installed if not _is_at(plugin, project)]
    is_here = len(others) < len(installed)
    if not receipt.exists() and not is_here:
        return f"goalkeeper is not installed for {project or 'all projects'}.{_still_installed(others)}"
    if not receipt.exists() and source:
        return f"You installed it from {source}, so it stays. Use `{PROGRAM} plugin uninstall {_PLUGIN}`."

    snapshots = json.loads(receipt.read_bytes()) if receipt.exists() else _blank_snapshots(project)
    if is_here:
        keep_data = ["--keep-data"] if others else []
        _claude(project, "uninstall", _PLUGIN, "--scope", _scope(project), *keep_data)
    # Worktrees share a settings file, so their installs may have ended with this one.
    others = list(filter(_is_in_settings, others))
    # The host would uninstall the plugin from every other project along with its marketplace.
    if marketplace and not source and not others:
        _claude(None, "marketplace", "remove", _NAME)
        shutil.rmtree(settings.user_file().parent / "plugins" / "cache" / _NAME, ignore_errors=True)
    for before in snapshots:
        settings.restore(before, _folder(home))
    receipt.unlink(missing_ok=True)
    if not others and not any(receipt.parent.glob("*")):
        shutil.rmtree(_folder(home), ignore_errors=True)
        with suppress(OSError):
            _folder(home).parent.rmdir()
    return f"Uninstalled. Your goals are kept.{_still_installed(others)}"


def diagnose(home: str, project: str) -> Iterator[health.Finding]:
    yield health.version(PROGRAM, tested=TESTED, oldest=OLDEST)
    plugins = [plugin for plugin in _installed(project) if plugin.get("projectPath") in (None, project)]
    if not plugins:
        yield health.not_installed(PROGRAM)
        return
    plugin = plugins[0]
    yield health.ok("installed", "for this project" if plugin.get("projectPath") else "for all projects")
    yield _loads(plugin)
    if switch := settings.hooks_switched_off(project):
        name, file = switch
        yield health.problem(
            "trusted", f"{name} keeps its hooks from running", f"Remove `{name}` from {file}."
        )
    else:
        yield health.ok("trusted", "hooks are switched on")

    folder = Path(plugin.get("readFromFolder") or plugin["installPath"])
    if runtime := plugin_files.runtime(folder):
        yield health.interpreter(PROGRAM, *runtime)
        yield health.current(
            PROGRAM, same=runtime[1] == plugin_files.START and plugin_files.is_current(folder)
        )
    elif _other_source(_marketplace(), home):
        yield _finds_python(folder)
        yield _matches_package(plugin)
    else:
        yield health.current(PROGRAM, same=False)


def _loads(plugin: Listed) -> health.Finding:
    if errors := plugin.get("errors"):
        return health.problem("loads", "; ".join(map(str, errors)), f"Run `goalkeeper install {PROGRAM}`.")
    if not plugin.get("enabled"):
        return health.problem("loads", "the plugin is disabled", f"Run `{PROGRAM} plugin enable {_PLUGIN}`.")
    return health.ok("loads", "enabled")


def _finds_python(folder: Path) -> health.Finding:
    """A hook for no event says nothing, unless it can't start."""
    if output_of("sh", str(folder / plugin_files.LAUNCHER), "hook", folder=str(folder), stdin="{}"):
        return health.problem("interpreter", "the plugin finds no Python", "Put `python3` (3.11+) on PATH.")
    return health.ok("interpreter", "found on PATH")


def _matches_package(plugin: Listed) -> health.Finding:
    theirs, ours = plugin.get("folderVersion") or plugin.get("version"), version(_NAME)
    if theirs == ours:
        return health.ok("current", f"the plugin and this package are both {ours}")
    fix = f"Upgrade the older: the package, or the plugin with `{PROGRAM} plugin update {_PLUGIN}`."
    return health.warning("current", f"the plugin is {theirs}, this package {ours}", fix)


def _folder(home: str) -> Path:
    return Path(home) / "plugins" / PROGRAM


def _write_marketplace(folder: Path, installed: list[Listed]) -> None:
    write_plugin(folder / "plugin")
    listing = {
        "name": _NAME,
        "description": "Written by `goalkeeper install`.",
        "owner": {"name": _NAME},
        "plugins": [{"name": _NAME, "source": "./plugin"}],
    }
    write_private(str(folder / ".claude-plugin" / "marketplace.json"), json.dumps(listing))
    # Older versions of the host run their own copy, and renew it only for a new version number.
    for plugin in installed:
        write_plugin(Path(plugin["installPath"]))


def _receipt(home: str, project: str | None) -> Path:
    """The file that keeps the settings from before one install."""
    place = hashlib.sha256(os.fsencode(f"{settings.user_file()}\n{project or ''}")).hexdigest()[:16]
    return _folder(home) / "receipts" / f"{place}.json"


def _blank_snapshots(project: str | None) -> list[settings.Snapshot]:
    """What has to do when the receipt was lost, as with the state folder."""
    return [{"path": str(file), "text": "{}\n", "had_folder": True} for file in _settings_files(project)]


def _settings_files(project: str | None) -> list[Path]:
    return settings.local_files(project) if project else [settings.user_file()]


def _scope(project: str | None) -> str:
    return "local" if project else "user"


def _is_at(plugin: Listed, project: str | None) -> bool:
    return (plugin.get("scope"), plugin.get("projectPath")) == (_scope(project), project)


def _is_in_settings(plugin: Listed) -> bool:
    if plugin.get("scope") != "local":
        return True
    files = settings.local_files(plugin["projectPath"])
    return any(file.is_file() and _PLUGIN.encode() in file.read_bytes() for file in files)


def _still_installed(plugins: list[Listed]) -> str:
    places = " and ".join(plugin.get("projectPath") or "all projects" for plugin in plugins)
    return f" It is still installed for {places}." if places else ""


def _installed(project: str | None = None) -> list[Listed]:
    """Each place where the plugin is installed, and whether it is enabled as seen from `project`."""
    ours = (plugin for plugin in _listing(project, "list") if plugin.get("id") == _PLUGIN)
    return [plugin for plugin in ours if os.path.isdir(plugin.get("projectPath") or os.sep)]


def _marketplace() -> Listed | None:
    return next(
        (found for found in _listing(None, "marketplace", "list") if found.get("name") == _NAME), None
    )


def _other_source(marketplace: Listed | None, home: str) -> str:
    """Where the marketplace of our name comes from, if the user added it and `install` didn't."""
    if marketplace is None:
        return ""
    if marketplace.get("source") == "directory":
        path = Path(marketplace["path"])
        if path == _folder(home) or not path.exists() or plugin_files.runtime(path / "plugin"):
            return ""
    return str(marketplace.get("repo") or marketplace.get("url") or marketplace.get("path") or "elsewhere")


def _listing(project: str | None, *command: str) -> list[Listed]:
    output = _claude(project, *command, "--json")
    try:
        return [dict(item) for item in json.loads(output)]
    except (TypeError, ValueError) as error:
        raise GoalkeeperError(f"Can't read the output of `{PROGRAM} plugin {' '.join(command)}`.") from error


def _claude(project: str | None, *arguments: str) -> str:
    # With no project it runs in an empty folder, where no project's settings can be changed by the way.
    with tempfile.TemporaryDirectory() as nowhere:
        return output_of(PROGRAM, "plugin", *arguments, folder=project or nowhere)
