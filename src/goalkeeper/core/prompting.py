"""Which prompt starts the agent's next turn."""

from __future__ import annotations

from goalkeeper.core import budgets, progress
from goalkeeper.core.step import PROCEED
from goalkeeper.core.turns import open_turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.step import Step


def give_brief(step: Step) -> bool:
    """Give the brief, ahead of any other prompt, if the agent's context lacks it."""
    goal = step.goal
    due, goal.brief_due = goal.brief_due, ""
    step.cues[:0] = [
        (name, {}) for name in {"brief": ["brief"], "updated": ["updated", "brief"], "": []}[due]
    ]
    return bool(due)


def prompt(step: Step, news: str = "", *, on_track: bool = False) -> None:
    """Start a turn with a prompt of ours, if the budgets allow one.

    Each prompt is paid for again in every later request, so an agent that is `on_track` gets a short one.
    """
    goal = step.goal
    goal.wake = None
    if not budgets.allow_request(step):
        return
    briefed = give_brief(step)
    open_turn(step).prompted_at = step.now.wall
    step.action = PROCEED
    if goal.pressure.wrap_up_for:
        return
    if budgets.is_last_turn(step):
        step.cues = [cue for cue in step.cues if cue[0] != "warning"]
        advice = "last_turn"
    else:
        advice = "change_approach" if progress.nudge(step) else "keep_going"
    if on_track and advice == "keep_going" and not (briefed or news):
        step.cue("on_track")
    elif not briefed or news or advice == "change_approach":
        step.cue("continuation", news=news, advice=advice, why=progress.nudge(step))
    elif advice == "last_turn":
        step.cue(advice)


def carry_on(step: Step, news: str = "", *, on_track: bool = False) -> None:
    streaks = step.goal.streaks
    streaks.continuations += 1
    prompt(step, news, on_track=on_track and streaks.continuations > 1)
