"""The storage that a workspace is given, and the tables that it keeps there."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Protocol

    class Shelf(Protocol):
        """Storage that belongs to one goal."""

        def get(self, key: str) -> bytes | None: ...
        def put(self, key: str, value: bytes) -> None: ...


def load(shelf: Shelf, key: str) -> dict[str, Any]:
    table: dict[str, Any] = json.loads(shelf.get(key) or b"{}")
    return table


def save(shelf: Shelf, key: str, table: dict[str, Any], was: dict[str, Any] | None = None) -> None:
    """Writes nothing when the table is as it `was`."""
    if table != was:
        shelf.put(key, json.dumps(table, separators=(",", ":")).encode())
