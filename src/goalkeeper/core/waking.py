"""What a prompt that is not the user's does to an idle goal."""

from __future__ import annotations

from goalkeeper.core import text, waiting
from goalkeeper.core.loop import is_cut, stand_back_from_plan
from goalkeeper.core.prompting import carry_on, prompt
from goalkeeper.core.status import move
from goalkeeper.core.step import HALT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.step import Step


def woken(step: Step, ours: bool, path_stamp: str, planning: bool = False) -> None:
    """A prompt that is not the user's: our wake-up, or a notification from the host."""
    goal, wake = step.goal, step.goal.wake
    if not goal.running:
        if ours or (goal.attached and is_cut(step)):
            step.action = HALT
    elif goal.turn is not None:
        # It joins the turn in progress, and may be what the agent was about to wait for.
        goal.wake = None if not ours else wake
    elif ours and not (wake and wake.sent):
        step.action = HALT
    elif ours and planning:
        stand_back_from_plan(step)
        step.action = HALT
    elif waiting.is_fruitless(step):
        move(
            step, "block", "stalled", f"{text.duration(goal.streaks.waited_seconds)} of waiting moved nothing"
        )
        step.action = HALT
    elif wake and wake.reason in ("retry", "quota"):
        prompt(step, "The last request failed; this is a retry.")
    elif wake and wake.reason != "deferred" and ours:
        changed = path_stamp != wake.path_stamp
        carry_on(step, f"{text.one_line(wake.path, 90)} changed." if changed else "The wait ran out.")
    else:
        carry_on(step)
