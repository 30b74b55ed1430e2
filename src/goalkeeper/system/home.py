"""Where goalkeeper keeps its files."""

from __future__ import annotations

import os


def state_home() -> str:
    if chosen := os.environ.get("GOALKEEPER_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    base = os.environ.get("XDG_STATE_HOME") or os.path.expanduser(os.path.join("~", ".local", "state"))
    return os.path.abspath(os.path.join(base, "goalkeeper"))


def write_private(path: str, content: str, *, append: bool = False) -> None:
    """Write a file that only the user can read."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    flags = os.O_WRONLY | os.O_CREAT | (os.O_APPEND if append else os.O_TRUNC)
    with open(os.open(path, flags, 0o600), "w", encoding="utf-8", errors="replace") as file:
        file.write(content)
