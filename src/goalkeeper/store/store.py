"""Goals, their ledgers, the user's settings and model prices."""

from __future__ import annotations

import json
import os

from goalkeeper.core.goal import Entry, Goal, Settings
from goalkeeper.core.text import plain
from goalkeeper.store.codec import decode, encode
from goalkeeper.store.database import Database
from goalkeeper.store.shelf import Shelf

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from goalkeeper.core.goal import Driver

_IN_PROJECT = "(project = ?1 OR root = ?1)"
_OPEN = "status IN ('active', 'waiting', 'paused', 'blocked', 'budget_limited', 'review')"


def state_file(home: str) -> str:
    return os.path.join(home, "state.db")


class Store:
    def __init__(self, home: str) -> None:
        self.database = Database(state_file(home))

    def shelf(self, goal_id: str) -> Shelf:
        return Shelf(self.database, goal_id)

    def save(self, goal: Goal, entries: Iterable[Entry] = ()) -> None:
        driver = (goal.driver.process, goal.driver.conversation) if goal.driver else (None, None)
        places = (os.fsencode(goal.project), os.fsencode(goal.root))
        self.database.run(
            """INSERT INTO goals VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (id) DO UPDATE
               SET root = ?3, status = ?4, process = ?5, conversation = ?6, updated_at = ?8, record = ?9""",
            (goal.id, *places, goal.status, *driver, goal.created_at, goal.clock.wall, encode(goal)),
        )
        for entry in entries:
            self.database.run(
                "INSERT INTO ledger (goal, at, kind, text, data) VALUES (?, ?, ?, ?, ?)",
                (goal.id, entry.at, entry.kind, plain(entry.text), encode(entry.data)),
            )

    def _goals(self, condition: str, *values: object) -> list[Goal]:
        rows = self.database.run(f"SELECT record FROM goals WHERE {condition}", values)
        return [decode(Goal, record) for (record,) in rows]

    def goal(self, goal_id: str) -> Goal | None:
        return next(iter(self._goals("id = ?", plain(goal_id))), None)

    def driven_by(self, driver: Driver) -> Goal | None:
        found = self._goals("process = ? AND conversation = ?", driver.process, driver.conversation)
        return next(iter(found), None)

    def in_process(self, process: str) -> list[Goal]:
        """The goals of all conversations in one host process, the latest to change first."""
        return self._goals("process = ? ORDER BY updated_at DESC", process)

    def supervised_by(self, project: str, process: str) -> list[Goal]:
        condition = f"{_IN_PROJECT} AND json_extract(record, '$.supervisor') = ?2 ORDER BY rowid"
        return self._goals(condition, os.fsencode(project), process)

    def open_goals(self, project: str) -> list[Goal]:
        return self._goals(f"{_IN_PROJECT} AND {_OPEN} ORDER BY updated_at DESC", os.fsencode(project))

    def queued(self, project: str) -> list[Goal]:
        return self._goals(f"{_IN_PROJECT} AND status = 'queued' ORDER BY rowid", os.fsencode(project))

    def latest(self, project: str) -> Goal | None:
        """The last goal to change, of those that got further than the queue."""
        ids = f"SELECT id FROM goals WHERE {_IN_PROJECT} AND status != 'queued' ORDER BY updated_at DESC"
        candidates = (self.goal(goal_id) for (goal_id,) in self.database.run(ids, (os.fsencode(project),)))
        return next((goal for goal in candidates if goal and not goal.behind), None)

    def ledger(self, goal_id: str, last: int = -1) -> list[Entry]:
        query = "SELECT at, kind, text, data FROM ledger WHERE goal = ? ORDER BY seq DESC LIMIT ?"
        rows = reversed(self.database.run(query, (goal_id, last)))
        return [Entry(at=at, kind=kind, text=text, data=json.loads(data)) for at, kind, text, data in rows]

    def config(self, scope: str) -> dict[str, Any]:
        """What is set for one project, or with an empty scope for all."""
        rows = self.database.run("SELECT name, value FROM config WHERE scope = ?", (os.fsencode(scope),))
        return {name: json.loads(value) for name, value in rows}

    def settings(self, project: str) -> Settings:
        return Settings(**{**self.config(""), **self.config(project)})

    def configure(self, scope: str, changes: Mapping[str, object]) -> None:
        with self.database:
            for name, value in changes.items():
                key = (os.fsencode(scope), name)
                self.database.run("DELETE FROM config WHERE scope = ? AND name = ?", key)
                if value is not None:
                    self.database.run("INSERT INTO config VALUES (?, ?, ?)", (*key, encode(value)))

    def rates(self, model: str, since: float = 0) -> dict[str, Any] | None:
        query = "SELECT rates FROM prices WHERE model = ? AND looked_up_at >= ?"
        rows = self.database.run(query, (plain(model), since))
        return json.loads(rows[0][0]) if rows else None

    def put_rates(self, model: str, rates: Mapping[str, Any], now: float) -> None:
        self.database.run(
            "INSERT OR REPLACE INTO prices VALUES (?, ?, ?)", (plain(model), encode(rates), now)
        )
