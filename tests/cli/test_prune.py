import sqlite3
from contextlib import closing

import pytest


def stored(sandbox, table, column):
    with closing(sqlite3.connect(sandbox.state / "state.db")) as database:
        return {goal for (goal,) in database.execute(f"SELECT {column} FROM {table}")}


def test_only_old_finished_goals_go_and_they_leave_nothing_behind(sandbox, start_goal):
    complete = start_goal("--check true " + "A long objective. " * 300, "a", days_ago=40).finishes().id
    cleared = start_goal("Cleared", "b", days_ago=40).stops().types("clear").stops().id
    start_goal("--check true Recent", "c", days_ago=20).finishes()
    start_goal("Paused", "d", days_ago=400).types("queue Queued").types("pause")
    start_goal("In review", "e", days_ago=400).claims().claims().stops()
    start_goal("Crashed", "f", days_ago=400).process.kill()
    start_goal("--check true Still in its last turn", "g", days_ago=40).claims()
    places = [("goals", "id"), ("ledger", "goal"), ("shelf", "goal")]
    before = [stored(sandbox, *place) for place in places]
    [objective_file] = (sandbox.state / "objectives").iterdir()

    rehearsal = sandbox.cli("prune", "--dry-run").check().stdout
    assert "Would delete 2 finished goals" in rehearsal
    assert [stored(sandbox, *place) for place in places] == before

    assert sandbox.cli("prune").check().stdout == rehearsal.replace("Would delete", "Deleted")
    assert [stored(sandbox, *place) for place in places] == [ids - {complete, cleared} for ids in before]
    assert not objective_file.exists()


def test_the_agent_cant_prune(sandbox, start_goal):
    start_goal("--check true Done", "other", days_ago=90).finishes()
    start_goal("At work").owns_the_shell()
    assert sandbox.cli("prune").returncode == 2
    assert "Would delete 1" in sandbox.cli("prune", "--dry-run").stdout


def test_a_bare_number_is_days(sandbox, start_goal):
    start_goal("--check true Done", days_ago=3).finishes()
    assert "Deleted 0" in sandbox.cli("prune", "--older-than", "4").stdout
    assert "Deleted 1" in sandbox.cli("prune", "--older-than", "48h").stdout
    assert sandbox.status()["goal"] is None


@pytest.mark.parametrize("age", ["0", "-3", "soon", "", "nan"])
def test_an_unreadable_age_deletes_nothing(sandbox, start_goal, age):
    start_goal("--check true Done", days_ago=90).finishes()
    refused = sandbox.cli("prune", "--older-than", age)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "--older-than 30d" in refused.stderr
    assert sandbox.status()["goal"]
