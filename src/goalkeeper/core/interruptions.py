"""Turns that don't come to a proper end: errors, Esc, crashes, and commands typed meanwhile."""

from __future__ import annotations

from goalkeeper.core import usage, waiting
from goalkeeper.core.status import move
from goalkeeper.core.turns import close_turn, compare_with_verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from goalkeeper.core.facts import Failure
    from goalkeeper.core.goal import Goal
    from goalkeeper.core.step import Step


def failed(step: Step, failure: Failure) -> None:
    """A failed request ended the turn. The retry goes on with that turn, so it costs none."""
    goal = step.goal
    if not goal.running:
        abandon(step)
        return
    if goal.status == "waiting":
        move(step, "wake")
    goal.turn = None
    # The wrap-up that was asked for never came.
    goal.pressure.wrap_up_for = ""
    waiting.after_failure(step, failure)


def abandon(step: Step) -> None:
    """The turn is over without a proper end, so a verdict that needed a second look is void."""
    goal = step.goal
    if goal.closing and goal.verdict and goal.verdict.stale:
        move(step, "reopen")
        move(step, "pause", "interrupted", "the workspace changed after the verdict")
    close_turn(step)


def is_hit_by_interrupt(goal: Goal, at: float) -> bool:
    """Interrupts are noticed late, so one may belong to a turn that is long over."""
    return at >= goal.turn.prompted_at if goal.turn else waiting.is_deferred(goal)


def interrupted(step: Step, cause: str, at: float | None = None) -> None:
    """Esc, an exit or a crash, at wall time `at` if it was noticed later."""
    goal = step.goal
    usage.tick(step, until=at)
    abandon(step)
    if goal.reason in ("retry", "quota") and goal.running:
        move(
            step,
            "pause",
            "error" if goal.reason == "retry" else "quota",
            goal.wake.detail if goal.wake else "",
        )
    elif goal.running:
        move(step, "pause", "interrupted", cause)


def user_typed_ahead(step: Step, held: Sequence[str | None], command_hidden: bool) -> None:
    """A host may hold commands back until the turn ends. One that stops the goal can't wait that long."""
    step.input_held, step.command_hidden = bool(held), command_hidden
    stops = any(command and command.strip().casefold() in ("pause", "clear") for command in held)
    if stops and step.goal.running and step.goal.turn:
        move(step, "pause", "user")


def cannot_inspect(step: Step, cause: str) -> None:
    """A workspace that we can't read must not pass for one in which nothing moves."""
    if step.goal.running:
        move(step, "pause", "error", cause)
    else:
        compare_with_verdict(step, "unknown")
        abandon(step)


def cut_after_verdict(step: Step) -> None:
    """The agent worked on for too long after its claim. The gates have had their second look."""
    interrupted(step, "the agent kept working after its claim, and undid it")
