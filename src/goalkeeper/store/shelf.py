"""A goal's working data. Each item is read by its key, so a long goal costs no more than a short one."""

from __future__ import annotations

from goalkeeper.core.facts import CommandRun, Request
from goalkeeper.store.codec import decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from goalkeeper.store.database import Database

_COMMANDS_KEPT = 500


class Shelf:
    def __init__(self, database: Database, goal_id: str) -> None:
        self._database = database
        self._goal = goal_id

    def get(self, key: str) -> bytes | None:
        rows = self._database.run(
            "SELECT value FROM shelf WHERE goal = ? AND key = ?", (self._goal, _safe(key))
        )
        return rows[0][0] if rows else None

    def put(self, key: str, value: bytes) -> None:
        self._database.run("INSERT OR REPLACE INTO shelf VALUES (?, ?, ?)", (self._goal, _safe(key), value))

    def empty(self) -> None:
        self._database.run("DELETE FROM shelf WHERE goal = ?", (self._goal,))

    def __contains__(self, seen: object) -> bool:
        return self.get(f"seen/{seen}") is not None

    def remember(self, seen: Iterable[str]) -> None:
        for key in seen:
            self.put(f"seen/{key}", b"")

    def request(self, request_id: str) -> Request | None:
        data = self.get(f"request/{request_id}")
        return decode(Request, data) if data else None

    def put_request(self, request: Request) -> None:
        self.put(f"request/{request.id}", encode(request).encode())

    def requests(self) -> list[Request]:
        return [decode(Request, data) for data in self._all("request")]

    def add_command(self, run: CommandRun) -> None:
        number = int(self.get("command-count") or 0) + 1
        self.put("command-count", str(number).encode())
        self.put(f"command/{number:09}", encode(run).encode())
        oldest = f"command/{number - _COMMANDS_KEPT:09}"
        self._database.run("DELETE FROM shelf WHERE goal = ? AND key = ?", (self._goal, oldest))

    def commands(self) -> list[CommandRun]:
        """The latest commands, newest first."""
        return [decode(CommandRun, data) for data in reversed(self._all("command"))]

    def _all(self, folder: str) -> list[bytes]:
        # "0" is the character after "/".
        query = "SELECT value FROM shelf WHERE goal = ? AND key > ? AND key < ? ORDER BY key"
        return [value for (value,) in self._database.run(query, (self._goal, f"{folder}/", f"{folder}0"))]


def _safe(key: str) -> str:
    return key.encode(errors="backslashreplace").decode()
