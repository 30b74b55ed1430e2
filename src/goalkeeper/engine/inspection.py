"""Looks at the workspace and runs the checks. No transaction is open meanwhile."""

from __future__ import annotations

from goalkeeper.core import budgets, usage
from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.core.facts import Inspection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from goalkeeper.core.facts import CheckResult
    from goalkeeper.core.goal import Goal
    from goalkeeper.engine.engine import Engine
    from goalkeeper.workspace.tree import Scan, Workspace


class CancelledError(GoalkeeperError):
    """The user stopped the work while a check was running."""


def run_checks(engine: Engine, goal: Goal, commands: Sequence[str]) -> list[CheckResult]:
    if not commands:
        return []
    from goalkeeper.workspace.checks import run_check

    def cancelled() -> bool:
        latest = engine.store.goal(goal.id) if goal.running else None
        return engine.cancelled() or (latest is not None and not latest.running)

    results = []
    for command in commands:
        step = engine.step(goal.replace(usage=goal.usage.replace(), streaks=goal.streaks.replace()))
        usage.tick(step)
        timeout = budgets.check_timeout(step, command)
        result = run_check(command, goal.root, timeout, cancelled)
        if result.exit_code is None and not result.timed_out:
            raise CancelledError("The check was cancelled.")
        results.append(result)
    return results


def inspect(
    engine: Engine,
    goal: Goal,
    workspace: Workspace,
    before: Scan,
    commands: Sequence[str],
    *,
    ends_turn: bool,
) -> Inspection:
    results = run_checks(engine, goal, commands)
    after = workspace.scan() if results else before
    touched = workspace.touched(before)
    if ends_turn and (touched or after.digest != before.digest):
        workspace.mark(after)
    return Inspection(
        before=before.digest,
        after=after.digest,
        results=results,
        touched=touched,
        changed=sorted(after.changes),
    )
