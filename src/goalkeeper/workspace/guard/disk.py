"""The few things that the guard asks the file system."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator

from goalkeeper.workspace import limits
from goalkeeper.workspace.contents import read_small

# Written by tools and never by hand.
_TOOL_FOLDERS = frozenset(
    (".git", "node_modules", "__pycache__", ".venv", "venv", ".tox", ".nox", ".gradle", ".next")
) | {".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"}


def read(root: str, path: str) -> bytes | None:
    return read_small(os.path.join(root, path))


def files_under(root: str, folder: str, enters: Callable[[str], bool] = lambda name: False) -> Iterator[str]:
    """Ignored files too. `enters` picks the tools' folders that are wanted after all."""
    deadline = time.monotonic() + limits.MAX_SECONDS
    pending = [f"{folder}/" if folder else ""]
    for prefix in pending:
        if time.monotonic() > deadline:
            raise limits.LimitError(f"Listing the files in {root} takes over {limits.MAX_SECONDS} s")
        try:
            with os.scandir(os.path.join(root, prefix)) as listing:
                entries = [(entry.name, entry.is_dir(follow_symlinks=False)) for entry in listing]
        except OSError:
            continue
        for name, is_folder in entries:
            if not is_folder:
                yield prefix + name
            elif name not in _TOOL_FOLDERS or enters(name):
                pending.append(f"{prefix}{name}/")


def changed_after(root: str, path: str, moment: float) -> bool:
    """Whether a file was written after a wall time. For one that is gone, its folder tells."""
    while True:
        try:
            status = os.lstat(os.path.join(root, path))
        except OSError:
            if not path:
                return False
            path = os.path.dirname(path)
        else:
            # Tools put mtime back, and ctime they can't. But on Windows ctime is the time of creation.
            return (max(status.st_ctime, status.st_mtime) if os.name == "nt" else status.st_ctime) > moment
