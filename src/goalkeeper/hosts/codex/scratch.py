"""Small files about one conversation, which its hooks leave for each other. None holds goal state."""

from __future__ import annotations

import os

from goalkeeper.system.home import state_home, write_private

# The conversation is open.
PRESENT = "present"
# A goal has the conversation. Without this, the frequent hooks end at once: see only_if.sh.
DRIVING = "driving"
# The conversation's watcher.
WATCHER = "watcher"
# The last failure that the user was told of.
TOLD = "told"
# Words that came up in a hook that can't pass them on.
FOR_AGENT, FOR_USER = "for-agent", "for-user"
# When an agent's latest request went out. It stays until the engine has ruled on the reply.
UNRULED = "unruled"
# An agent's latest turn, as of some point in its rollout.
TURN = "turn"
# An agent was told to stop. It holds a character for each of its requests since.
HALTED = "halted"


def _root() -> str:
    return os.path.join(state_home(), "codex")


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except FileNotFoundError:
        return []


def conversations() -> list[str]:
    return _names_in(_root())


class Scratch:
    """`agent` is a subagent's id, for the files that each agent has of its own."""

    def __init__(self, conversation: str, agent: str = "") -> None:
        self._folder = os.path.join(_root(), os.path.basename(conversation))
        self._agent = os.path.basename(agent)

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, f"{name}.{self._agent}" if self._agent else name)

    def read(self, name: str) -> str:
        return _read(self._path(name))

    def write(self, name: str, content: str, *, append: bool = False) -> None:
        if not append and content == self.read(name):
            return  # Rewriting it would show a hook beside us an empty file.
        os.makedirs(state_home(), mode=0o700, exist_ok=True)
        write_private(self._path(name), content, append=append)

    def take(self, name: str) -> str:
        """Read a file and remove it. Of hooks that run side by side, only one gets it."""
        taken = f"{self._path(name)}-{os.getpid()}"
        try:
            os.rename(self._path(name), taken)
        except FileNotFoundError:
            return ""
        content = _read(taken)
        _remove(taken)
        return content

    def remove_every(self, name: str) -> None:
        """Every agent's file of that name."""
        for file in _names_in(self._folder):
            if file.partition(".")[0] == name:
                _remove(os.path.join(self._folder, file))

    def remove(self) -> None:
        import shutil

        shutil.rmtree(self._folder, ignore_errors=True)


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def _remove(path: str) -> None:
    try:
        os.remove(path)
    except FileNotFoundError:
        return
