"""What the workspace held at the goal's start, and whose doing each change since has been."""

from __future__ import annotations

from goalkeeper.workspace.guard.watch import Guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.goal import Goal
    from goalkeeper.engine.engine import Engine
    from goalkeeper.workspace.tree import Workspace


def guard_of(engine: Engine, goal: Goal, workspace: Workspace) -> Guard:
    return Guard(workspace, engine.store.shelf(goal.id), goal.terms.checks, goal.terms.protect)


def record_start(engine: Engine, goal: Goal) -> list[str]:
    """Returns the protected globs that match no file."""
    workspace = engine.workspace(goal)
    guard = guard_of(engine, goal, workspace)
    workspace.begin(guard.keeps)
    return guard.begin()


def note_terms(engine: Engine, goal: Goal) -> list[str]:
    """The checks or the protected globs have changed. Returns the globs that match no file."""
    return guard_of(engine, goal, engine.workspace(goal)).begin()


def note_stop(engine: Engine, goal: Goal) -> None:
    workspace = engine.workspace(goal)
    guard_of(engine, goal, workspace).stopped(workspace.scan())


def note_resume(engine: Engine, goal: Goal, stopped_at: float) -> int:
    """Take what changed since `stopped_at` as the user's doing. Returns the workspace's digest."""
    workspace = engine.workspace(goal)
    scan = workspace.scan()
    guard_of(engine, goal, workspace).resumed(scan, stopped_at)
    workspace.mark(scan)
    return scan.digest
