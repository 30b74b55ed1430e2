"""What the guard keeps on a goal's shelf."""

from __future__ import annotations

import hashlib
import json
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from goalkeeper.workspace.tree import Shelf


class Memory:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def load(self, name: str) -> dict[str, Any]:
        table: dict[str, Any] = json.loads(self._shelf.get(f"guard/{name}") or b"{}")
        return table

    def save(self, name: str, table: dict[str, Any]) -> None:
        encoded = json.dumps(table, separators=(",", ":"), sort_keys=True).encode()
        if encoded != (self._shelf.get(f"guard/{name}") or b"{}"):
            self._shelf.put(f"guard/{name}", encoded)

    def keep(self, content: bytes | None) -> str:
        """Returns the id to recall it by, which is empty for a file that doesn't exist."""
        if content is None:
            return ""
        content_id = hashlib.sha256(content).hexdigest()[:32]
        if self.recall(content_id) is None:
            self._shelf.put(f"guard/content/{content_id}", content)
        return content_id

    def recall(self, content_id: str) -> bytes | None:
        return self._shelf.get(f"guard/content/{content_id}") if content_id else None
