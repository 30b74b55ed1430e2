"""The loop: how a turn starts, what its tool calls lead to, and what follows its end."""

from __future__ import annotations

from goalkeeper.core import budgets, progress, text, usage, waiting
from goalkeeper.core.goal import Turn
from goalkeeper.core.status import move, was_forced
from goalkeeper.core.step import HALT, PROCEED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from goalkeeper.core.facts import Failure, Inspection, ToolCall, TurnEnd
    from goalkeeper.core.goal import Goal
    from goalkeeper.core.step import Step

# An agent that stopped the goal itself may tidy up, but not for ever.
REPLIES_AFTER_STOP = 25
BLOCKER_TURNS = 3
_WRAP_UP_BYTES = 8000


def open_turn(step: Step) -> Turn:
    goal = step.goal
    if goal.status == "waiting":
        move(step, "wake")
    if goal.turn is None:
        # A turn that begins while ours stands back is the one for the user's message.
        goal.turn = Turn(prompted_at=step.now.wall, user_wrote=waiting.is_deferred(goal))
    goal.detail = "" if goal.status == "active" else goal.detail
    return goal.turn


def close_turn(step: Step, moved: bool | None = None, touched: Sequence[str] = ()) -> None:
    """Count the turn and write it to the ledger. `moved` is None where nobody could look."""
    goal, used, turn = step.goal, step.goal.usage, step.goal.turn
    if turn is None:
        return
    used.turns += 1
    tokens, seconds = used.tokens - used.ledger_tokens, used.seconds - used.ledger_seconds
    used.ledger_tokens, used.ledger_seconds = used.tokens, used.seconds
    goal.turn = None
    goal.cycles = [cycle for cycle in goal.cycles if cycle.agent]
    goal.streaks.blockers = goal.streaks.blockers + 1 if turn.blocker else 0
    goal.streaks.toolless = 0 if turn.calls else goal.streaks.toolless + 1

    did = {
        True: f"changed {text.some(touched, 2)}" if touched else "moved",
        False: "no progress",
        None: "cut short",
    }
    passed = sum(result.passed for result in goal.results)
    current = goal.results and moved is not None and not any(result.outdated for result in goal.results)
    checks = f", checks {passed}/{len(goal.results)}" if current else ""
    step.record(
        "turn",
        f"turn {used.turns} {did[moved]}{checks}",
        turn=used.turns,
        tokens=tokens,
        seconds=round(seconds, 3),
        usd_so_far=None if used.unpriced else round(used.usd, 6),
        tool_calls=turn.calls,
        files=list(touched[:20]),
        file_count=len(touched),
        checks=[{"command": result.command, "passed": result.passed} for result in goal.results],
        moved=moved,
    )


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


def _continue(step: Step, news: str = "", *, on_track: bool = False) -> None:
    streaks = step.goal.streaks
    streaks.continuations += 1
    prompt(step, news, on_track=on_track and streaks.continuations > 1)


def woken(step: Step, ours: bool, path_stamp: str, planning: bool = False) -> None:
    """A prompt that is not the user's: our wake-up, or a notification from the host."""
    goal, wake = step.goal, step.goal.wake
    if not goal.running:
        if ours or (goal.attached and _is_cut(step)):
            step.action = HALT
    elif goal.turn is not None:
        # It joins the turn in progress, and may be what the agent was about to wait for.
        goal.wake = None if not ours else wake
    elif ours and not (wake and wake.sent):
        step.action = HALT
    elif ours and planning:
        _stand_back_from_plan(step)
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
        _continue(step, f"{text.one_line(wake.path, 90)} changed." if changed else "The wait ran out.")
    else:
        _continue(step)


def _is_cut(step: Step) -> bool:
    goal = step.goal
    goal.streaks.replies_after_stop += 1
    over = goal.streaks.replies_after_stop > REPLIES_AFTER_STOP or goal.pressure.requests_past > 0
    return was_forced(goal) or over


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
        if _is_cut(step) if new_reply else was_forced(goal):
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
        move(step, "reopen", detail="a subagent could still undo the claim, so it must be made again")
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
    elif end.planning:
        _stand_back_from_plan(step)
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
        _continue(step, news, on_track=on_track and bool(moved))
    if not goal.running:
        step.action = ""
        goal.wrap_up = text.clip(end.last_message, _WRAP_UP_BYTES)


def _stand_back_from_plan(step: Step) -> None:
    move(step, "pause", "interrupted", "plan mode is on, and only you can leave it")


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


def compare_with_verdict(step: Step, content: str) -> None:
    verdict = step.goal.verdict
    if verdict and content:
        verdict.stale = content != verdict.content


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
