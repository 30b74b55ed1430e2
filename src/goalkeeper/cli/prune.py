"""`goalkeeper prune`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import click

from goalkeeper.cli.helping import examples
from goalkeeper.cli.shared import terminal
from goalkeeper.commands import values
from goalkeeper.core import text
from goalkeeper.core.errors import RefusedError
from goalkeeper.core.goal import Goal
from goalkeeper.core.status import RUNNING
from goalkeeper.engine.engine import Engine
from goalkeeper.engine.speech import objective_file
from goalkeeper.store.history import History


@click.command(epilog=examples("prune --dry-run", "prune --older-than 7d"))
@click.option("--older-than", "age", metavar="TIME", default="30d", help="Days if no unit; 30d if not given.")
@click.option("--dry-run", is_flag=True, help="Only list what would be deleted.")
def prune(age: str, dry_run: bool) -> None:
    """Delete old finished goals, in all projects.

    A complete or cleared goal goes for good, with its ledger. Open and queued goals are never touched.
    """
    age = f"{age}d" if age.replace(".", "", 1).isdecimal() else age
    try:
        seconds = values.read_seconds(age)
    except values.BadValueError as error:
        raise RefusedError(f"--older-than {age[:40]!r} {error}. Write it like `--older-than 30d`.") from None
    with terminal() as caller:
        engine = caller.engine
        if not dry_run:
            caller.require_user()
        count = 0
        for goal in _prune(engine, engine.now().wall - seconds, dry_run) if engine.has_state() else ():
            click.echo(f"{goal.id}  {goal.status:<8}  {text.one_line(goal.objective, 58)}")
            count += 1
    verb = "Would delete" if dry_run else "Deleted"
    click.echo(f"{verb} {text.count(count, 'finished goal')} older than {text.one_line(age, 40)}.")


def _prune(engine: Engine, before: float, dry_run: bool) -> Iterator[Goal]:
    history, deleted = History(engine.store), False
    for goal in filter(None, map(engine.store.goal, history.finished_before(before))):
        if goal.turn and engine.is_driver_alive(goal):
            continue  # Its last turn goes on, and could still reopen it.
        if dry_run:
            yield goal
        elif history.delete_finished(goal.id, before):
            Path(objective_file(engine.home, goal)).unlink(missing_ok=True)
            deleted = True
            yield goal
    if deleted and not any(goal.status in RUNNING for goal in history.outlines()):
        history.shrink()
