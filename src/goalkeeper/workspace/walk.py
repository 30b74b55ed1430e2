"""List the files of a folder that git doesn't list for us."""

from __future__ import annotations

import os
import time

from goalkeeper.workspace import limits
from goalkeeper.workspace.contents import read_small

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from goalkeeper.workspace.ignore import IgnoreFile

# Written by tools and never by hand.
_SKIPPED_NAMES = {
    *(".git", ".hg", ".svn", ".jj", ".DS_Store"),
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv"),
    *("node_modules", ".next", ".turbo", ".gradle", ".cache"),
}
# A folder that holds one of these is a cache or a virtual environment, whatever its name.
_CACHE_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg")


def walk(root: str, prefix: str, leave_out: Callable[[str, bool], bool]) -> list[str]:
    """Root-relative paths of the files under `prefix`. Links are listed and not followed.

    `leave_out` is asked about each folder, with its prefix and whether it has a `.git`.
    """
    deadline = time.monotonic() + limits.MAX_SECONDS
    files: list[str] = []
    pending: list[tuple[str, tuple[IgnoreFile, ...]]] = [(prefix, _ignore_files_above(root, prefix))]
    while pending:
        folder, ignore_files = pending.pop()
        entries = _entries(os.path.join(root, folder))
        is_cache = folder != "" and any(marker in entries for marker in _CACHE_MARKERS)
        if is_cache or leave_out(folder, ".git" in entries):
            continue
        if ".gitignore" in entries:
            ignore_files = (_read_ignore_file(root, folder), *ignore_files)
        for name, is_folder in entries.items():
            path = folder + name
            if name in _SKIPPED_NAMES or (ignore_files and _is_ignored(path, is_folder, ignore_files)):
                continue
            if is_folder:
                pending.append((path + "/", ignore_files))
            else:
                files.append(path)
        limits.check_file_count(len(files), root)
        if time.monotonic() > deadline:
            raise limits.LimitError(f"Listing the files in {root} takes over {limits.MAX_SECONDS} s")
    return files


def _entries(folder: str) -> dict[str, bool]:
    """Each name in the folder, and whether it is a folder."""
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
    except OSError:
        return {}


def _ignore_files_above(root: str, prefix: str) -> tuple[IgnoreFile, ...]:
    folders = [prefix[:end] for end in range(len(prefix)) if end == 0 or prefix[end - 1] == "/"]
    return tuple(_read_ignore_file(root, folder) for folder in reversed(folders))


def _read_ignore_file(root: str, folder: str) -> IgnoreFile:
    from goalkeeper.workspace.ignore import IgnoreFile

    text = read_small(os.path.join(root, folder, ".gitignore")) or b""
    return IgnoreFile(folder, text.decode(errors="replace"))


def _is_ignored(path: str, is_folder: bool, nearest_first: tuple[IgnoreFile, ...]) -> bool:
    for ignore_file in nearest_first:
        if (verdict := ignore_file.ignores(path, is_folder)) is not None:
            return verdict
    return False
