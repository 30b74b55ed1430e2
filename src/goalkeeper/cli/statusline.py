"""The goal on one line. It runs at every prompt, so like a hook it imports little, and late."""

from __future__ import annotations

from goalkeeper.cli.paint import paint
from goalkeeper.cli.shared import terminal
from goalkeeper.core import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from goalkeeper.commands.caller import Caller
    from goalkeeper.core.goal import Goal

_OBJECTIVE_BYTES = 48
# Long enough to be seen in the morning.
_COMPLETE_SHOWN_FOR = 12 * 3600


def show(*, colour: bool) -> None:
    with terminal() as caller:
        goal = _goal(caller) if caller.engine.has_state() else None
        if goal:
            from goalkeeper.engine.view import goal_view

            print(_line(goal_view(goal, caller.command), colour))


def _goal(caller: Caller) -> Goal | None:
    goals = caller.open_goals()
    # Among several, a host's status line is about its own conversation's.
    if len(goals) > 1 and (own := caller.driving_goal()):
        return caller.look(own)
    if goals:
        return min(map(caller.look, goals), key=lambda goal: not goal.running)
    latest = caller.engine.store.latest(caller.project)
    if latest and latest.status == "complete":
        return latest if caller.engine.now().wall - (latest.stopped_at or 0) < _COMPLETE_SHOWN_FOR else None
    return None


def _line(view: Mapping[str, Any], colour: bool) -> str:
    from goalkeeper.engine.tones import COLOURS, status_tone
    from goalkeeper.engine.view import without_advice

    label = without_advice(view["label"])
    if colour:
        label = paint(label, COLOURS[status_tone(view)])
    return " · ".join([label, *figures(view), text.one_line(view["objective"], _OBJECTIVE_BYTES)])


def figures(view: Mapping[str, Any]) -> list[str]:
    """The checks and what has been used, each in a few words."""
    checks = view["checks"]
    passed = [f"checks {sum(bool(check['passed']) for check in checks)}/{len(checks)}"] if checks else []
    return [*passed, *(meter["text"] for meter in view["meters"] if meter["used"] or meter["limit"])]
