"""Small files about one Claude Code process, which its hooks leave for each other. None holds goal state."""

from __future__ import annotations

import os

from goalkeeper.hosts.claude.payloads import host_pid

# The conversation that has a goal. launch.sh starts no Python for the frequent events without it.
DRIVING = "driving"
# The latest waker, which relieves any before it.
WAKER = "waker"
# The last failure that the user was told of.
TOLD = "told"
# Present once the host has been seen to have a prompt scheduled.
SCHEDULED = "scheduled"


def path(name: str) -> str:
    folder = os.environ.get("CLAUDE_PLUGIN_DATA")
    return os.path.join(folder, f"{host_pid()}.{name}") if folder else os.devnull


def read(name: str) -> str:
    try:
        with open(path(name), "rb") as file:
            return file.read().decode()
    except OSError:
        return ""


def write(name: str, content: str) -> None:
    if content != read(name):
        os.makedirs(os.path.dirname(path(name)) or ".", exist_ok=True)
        with open(path(name), "wb") as file:
            file.write(content.encode(errors="replace"))


def remove_all() -> None:
    for name in (DRIVING, WAKER, TOLD, SCHEDULED):
        if os.path.isfile(path(name)):
            os.remove(path(name))
