"""What a run tells whoever is watching."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Protocol

from goalkeeper.core.goal import Entry
from goalkeeper.hosts.headless import Sign


class Audience(Protocol):
    """All text is as the user or the agent wrote it, and must be made safe to show."""

    def started(self, goal: Mapping[str, Any], agent: str, understood: str) -> None:
        """`goal` is its view, and `understood` the echo of its terms."""

    def recorded(self, goal_id: str, entry: Entry) -> None:
        """The ledger has a new entry."""

    def observed(self, sign: Sign) -> None: ...

    def progressed(self, goal: Mapping[str, Any]) -> None:
        """The goal's view, several times a second."""
