"""The plugin as `goalkeeper install` lays it out: with a pointer to the package in place of a copy."""

from __future__ import annotations

import os
import sys
from pathlib import Path

_SOURCE = Path(__file__).parent / "plugin"
_INSIDE = Path("goalkeeper", "hosts", "claude", "plugin")
_MANIFEST = Path(".claude-plugin", "plugin.json")
# Two lines that launch.sh reads: the interpreter, and the package's start.py.
_RUNTIME = _INSIDE / "runtime"

LAUNCHER = _INSIDE / "launch.sh"
START = str(_SOURCE.parents[1] / "start.py")


def _files() -> dict[Path, bytes]:
    found = (path for path in _SOURCE.rglob("*") if path.is_file())
    files = {_INSIDE / path.relative_to(_SOURCE): path.read_bytes() for path in found}
    files[_MANIFEST] = files.pop(_INSIDE / _MANIFEST.name)
    return files


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def write_plugin(folder: Path) -> None:
    for name, content in {**_files(), _RUNTIME: os.fsencode(f"{sys.executable}\n{START}\n")}.items():
        if not _holds(path := folder / name, content):
            # Other conversations may be running these files.
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f"{path.name}.{os.getpid()}")
            draft.write_bytes(content)
            draft.replace(path)


def runtime(folder: Path) -> tuple[str, str] | None:
    """The interpreter and the start.py that a plugin names. The repository's plugin names none."""
    if not (folder / _RUNTIME).is_file():
        return None
    python, _, start = os.fsdecode((folder / _RUNTIME).read_bytes()).partition("\n")
    return python, start.removesuffix("\n")


def is_current(folder: Path) -> bool:
    return all(_holds(folder / name, content) for name, content in _files().items())


def follow_package(folder: Path) -> None:
    """Bring an installed plugin up to date with the package that it runs, for the next conversation."""
    if runtime(folder):
        write_plugin(folder)
