"""Goals across all projects: finding them, counting them and deleting them."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from goalkeeper.store.store import Store

FINISHED = ("complete", "cleared")
_IS_FINISHED = f"status IN {FINISHED}"


class Outline(NamedTuple):
    """Enough of a goal to sort it by, at a fraction of the cost of loading it."""

    id: str
    status: str
    reason: str
    process: str | None
    updated_at: float


class History:
    def __init__(self, store: Store) -> None:
        self._database = store.database

    def outlines(self) -> list[Outline]:
        """Every goal, the latest to change first."""
        reason = f"CASE WHEN {_IS_FINISHED} THEN '' ELSE json_extract(record, '$.reason') END"
        query = f"SELECT id, status, {reason}, process, updated_at FROM goals ORDER BY updated_at DESC"
        return list(map(Outline._make, self._database.run(query)))

    def finished_before(self, moment: float) -> list[str]:
        query = f"SELECT id FROM goals WHERE {_IS_FINISHED} AND updated_at < ? ORDER BY updated_at"
        return [goal_id for (goal_id,) in self._database.run(query, (moment,))]

    def delete_finished(self, goal_id: str, before: float) -> bool:
        """Delete a goal with all that it has stored, unless it was resumed or changed meanwhile."""
        condition = f"id = ? AND {_IS_FINISHED} AND updated_at < ?"
        with self._database:
            if not self._database.run(f"SELECT 1 FROM goals WHERE {condition}", (goal_id, before)):
                return False
            for table, column in (("ledger", "goal"), ("shelf", "goal"), ("goals", "id")):
                self._database.run(f"DELETE FROM {table} WHERE {column} = ?", (goal_id,))
        return True

    def shrink(self) -> None:
        """Give free space back to the disk. Every writer waits meanwhile."""
        self._database.run("VACUUM")

    def damage(self) -> list[str]:
        """What SQLite finds wrong with the file."""
        return [line for (line,) in self._database.run("PRAGMA quick_check(3)") if line != "ok"]
