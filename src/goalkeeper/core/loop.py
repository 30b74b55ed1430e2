"""The loop's two rulings: after each reply's tool calls, and at each turn's end."""

from __future__ import annotations

from goalkeeper.core import budgets, progress, text, usage, waiting
from goalkeeper.core.goal import Turn
from goalkeeper.core.prompting import carry_on, give_brief
from goalkeeper.core.status import move, was_forced
from goalkeeper.core.step import HALT
from goalkeeper.core.turns import close_turn, compare_with_verdict, open_turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from goalkeeper.core.facts import Inspection, ToolCall, TurnEnd
    from goalkeeper.core.step import Step

# An agent that stopped the goal itself may tidy up, but not for ever.
REPLIES_AFTER_STOP = 25
_WRAP_UP_BYTES = 8000


def is_cut(step: Step, subagent: bool = False) -> bool:
    goal = step.goal
    goal.streaks.replies_after_stop += 1
    over = goal.streaks.replies_after_stop > REPLIES_AFTER_STOP or goal.pressure.requests_past > 0
    return was_forced(goal) or over or (subagent and bool(budgets.spent(step, ("tokens", "usd"))))


def tools_ran(
    step: Step, calls: Sequence[ToolCall], agent: str = "", content: str = "", new_reply: bool = True
) -> None:
    """One model reply's tool calls have run, and the next request is about to go out.

    `new_reply` is false for further calls of a reply that has had its ruling.
    """
    from goalkeeper.core.calls import take_calls

    goal = step.goal
    if not goal.attached:
        return
    if goal.running and new_reply:
        usage.count_reply(step)
    if goal.running:
        # A subagent can work between two turns. Its calls then belong to neither.
        turn = (goal.turn or Turn(prompted_at=step.now.wall)) if agent else open_turn(step)
        take_calls(step, turn, calls, agent, content)
    elif goal.turn:
        goal.turn.calls += len(calls)
        compare_with_verdict(step, content)

    if not goal.running:
        if is_cut(step, bool(agent)) if new_reply else was_forced(goal):
            step.action = HALT
    elif step.command_hidden and not agent:
        _give_way(step)
    elif new_reply:
        allowed = budgets.allow_request(step, subagent=bool(agent))
        if allowed and not agent:
            give_brief(step)
        elif agent and not allowed:
            waiting.hurry(step)
    if step.action == HALT:
        step.cues.clear()
        if not agent and not goal.closing:
            close_turn(step)


def _give_way(step: Step) -> None:
    """What the user typed may be `pause`, so it runs now. The turn goes on afterwards, and costs none."""
    step.goal.turn, step.goal.pressure.wrap_up_for = None, ""
    waiting.defer(step)
    step.notes.append("goalkeeper lets your command run first.")
    step.action = HALT


def ended(
    step: Step, end: TurnEnd, inspection: Inspection | None, *, defer: bool = False, reopened: bool = False
) -> None:
    """The agent handed control back. With `defer`, the next turn waits for what the user typed."""
    goal = step.goal
    if not goal.attached or (not goal.running and goal.turn is None):
        return
    if goal.closing and end.running_subagents:
        move(step, "reopen")
        step.record("claim", "claim lapsed while a subagent ran; claim again", gate="subagent")
    if goal.running:
        usage.count_reply(step)
    turn = open_turn(step)
    wake = waiting.awaited(step, end) if goal.running else None
    moved, touched = None, inspection.touched if inspection else []
    on_track = inspection is not None and progress.is_on_track(goal, inspection) and not turn.blocker
    if inspection:
        moved = progress.judge_turn(
            step, turn, inspection, excused=bool(wake) or turn.user_wrote or end.planning
        )
    if wake and moved and turn.user_wrote and wake.reason == "agent" and not turn.asked_to_wait:
        # The user's message led to new work, so the earlier wait no longer says what comes next.
        goal.wake = None
        wake = waiting.awaited(step, end)
    close_turn(step, moved, touched)

    if not goal.running:
        pass
    elif turn.pause_asked:
        move(step, "pause", "user")
    elif end.planning:
        stand_back_from_plan(step)
    elif name := goal.pressure.wrap_up_for or budgets.spent(step, budgets.BETWEEN_TURNS):
        budgets.exhaust(step, name)
    elif wake and not budgets.closing(step):
        waiting.begin(step, wake)
    elif stall := progress.stall(step, turn, touched):
        move(step, "block", "stalled", stall)
    elif defer:
        waiting.defer(step)
    else:
        news = "The workspace changed after your claim, so it no longer holds." if reopened else ""
        carry_on(step, news, on_track=on_track and bool(moved))
    if not goal.running:
        step.action = ""
        goal.wrap_up = text.clip(end.last_message, _WRAP_UP_BYTES)


def stand_back_from_plan(step: Step) -> None:
    move(step, "pause", "interrupted", "plan mode is on, and only you can leave it")
