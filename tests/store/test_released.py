"""State written by a released version opens, whole, in this one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from goalkeeper.core.goal import Goal
from goalkeeper.core.record import Record
from goalkeeper.engine.engine import Engine
from goalkeeper.engine.host import Host
from goalkeeper.engine.report import report_view
from goalkeeper.store import codec
from goalkeeper.store.database import FORMAT_VERSION
from goalkeeper.store.migrations import MIGRATIONS

RELEASED = sorted((Path(__file__).parent / "released").glob("format-*.db"))


def holds(now, then):
    """All that was stored is still there. Fields may have been added."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_every_format_has_a_fixture():
    assert len(RELEASED) == len(MIGRATIONS) == FORMAT_VERSION


@pytest.mark.parametrize("fixture", RELEASED, ids=lambda path: path.stem)
def test_a_released_database_opens_whole(fixture, tmp_path):
    shutil.copy(fixture, tmp_path / "state.db")
    with closing(sqlite3.connect(tmp_path / "state.db")) as database:
        records = dict(database.execute("SELECT id, record FROM goals"))
        ledger = database.execute("SELECT goal, text FROM ledger ORDER BY seq").fetchall()
    engine = Engine(lambda name: Host(), str(tmp_path))

    goals = [engine.load(goal_id) for goal_id in records]
    assert {goal.status for goal in goals} == {"review", "queued", "waiting", "complete", "active"}
    for goal in goals:
        assert holds(json.loads(codec.encode(goal)), json.loads(records[goal.id]))
        assert [e.text for e in engine.store.ledger(goal.id)] == [t for g, t in ledger if g == goal.id]
        assert sum(request.tokens for request in engine.store.shelf(goal.id).requests()) == goal.usage.tokens
        assert report_view(engine, goal, "goalkeeper")["objective"] == goal.whole_objective
        assert (engine.step(goal).settings.stall_limit, goal.budget.tokens or 2e6) == (5, 2e6)
    reviewed = next(goal for goal in goals if goal.status == "review")
    assert engine.workspace(reviewed).start_contents(["test_a.py"])["test_a.py"].startswith(b"def test_a")
    engine.close()


def test_the_codec_knows_every_field_that_holds_records():
    names = {kind.__name__ for kind in Record.__subclasses__()}
    pending = [Goal]
    while pending:
        kind = pending.pop()
        for field, annotation in kind.__annotations__.items():
            inner = annotation.removeprefix("Sequence[").removesuffix("]").removesuffix(" | None")
            if inner in names:
                assert codec._PARTS[kind][field].__name__ == inner
                pending.append(codec._PARTS[kind][field])
