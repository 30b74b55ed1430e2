"""The blocked audit: when the agent's word that it is stuck stops the goal."""

from __future__ import annotations

from goalkeeper.core import text
from goalkeeper.core.status import move
from goalkeeper.core.turns import open_turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.step import Step

BLOCKER_TURNS = 3


def report_blocker(step: Step, reason: str) -> None:
    """The agent's `block`."""
    goal, turn = step.goal, open_turn(step)
    reason = text.one_line(reason, 600)
    turn.blocker = True
    reports = goal.streaks.blockers + 1
    if turn.user_wrote or reports >= BLOCKER_TURNS:
        move(step, "block", "agent", reason)
        step.answer = "The goal is blocked. Tell the user what you need from them, then end your turn."
        return
    step.record("blocker", f"blocker {reports}/{BLOCKER_TURNS}: {reason}")
    step.refuse(
        f"Noted, but the goal stays open: this is turn {reports} of the {BLOCKER_TURNS} in a row that must "
        "report a blocker. Test that it is real, look for another route, and do the parts that it doesn't "
        "touch. If it still stands, end your turn and report it again in the next."
    )
