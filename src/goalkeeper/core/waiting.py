"""Waits and outages: the agent is idle, and a deadline wakes it."""

from __future__ import annotations

from goalkeeper.core import budgets, text
from goalkeeper.core.facts import Moment
from goalkeeper.core.goal import Wake
from goalkeeper.core.status import move

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.facts import Failure, TurnEnd
    from goalkeeper.core.goal import Goal, Turn
    from goalkeeper.core.step import Step

LONGEST_WAIT = 3600
FRUITLESS_WAITING_LIMIT = 6 * 3600
LONGEST_RETRY_DELAY = 15 * 60
RESTARTS = 5
# Time for the host to run what the user typed, or to send a wake-up of its own first.
DEFERRAL = 1.0
_HOST_GOES_FIRST = 60
_RESEND_AFTER = 120


def _in(step: Step, seconds: float, reason: str, detail: str) -> Wake:
    if reason != "quota":
        seconds = min(seconds, budgets.left(step, ("minutes",)).get("minutes", seconds) * 60)
    at = Moment(wall=step.now.wall + seconds, awake=step.now.awake + seconds)
    return Wake(reason=reason, detail=detail, at=at)


def is_due(wake: Wake, now: Moment, path_stamp: str) -> bool:
    # Either clock will do: the wall clock can be set back, and the other stops during sleep.
    is_late = now.wall >= wake.at.wall or now.awake >= wake.at.awake
    return is_late or (path_stamp != wake.path_stamp and not wake.sent)


def send(step: Step, wake: Wake) -> None:
    """The wake-up is on its way. Should the host lose it, it falls due again."""
    wake.sent = True
    wake.at = Moment(wall=step.now.wall + _RESEND_AFTER, awake=step.now.awake + _RESEND_AFTER)


def request(step: Step, turn: Turn, reason: str, seconds: float, path: str, path_stamp: str) -> None:
    """The agent's `wait`. It takes effect when the turn ends."""
    turn.asked_to_wait = True
    seconds = min(seconds, LONGEST_WAIT)
    wake = _in(step, seconds, "agent", text.one_line(reason, 200))
    step.goal.wake = wake.replace(path=path, path_stamp=path_stamp)
    early = (
        f", or as soon as {path} {'changes (it exists already)' if path_stamp else 'appears'}" if path else ""
    )
    step.answer = f"End your turn now, without polling. You will be woken in {text.duration(seconds)}{early}."


def defer(step: Step, seconds: float = DEFERRAL) -> None:
    step.goal.wake = _in(step, seconds, "deferred", "")


def is_deferred(goal: Goal) -> bool:
    return goal.wake is not None and goal.wake.reason == "deferred"


def hurry(step: Step) -> None:
    """What the goal waits for will not report back, so bring its deadline forward."""
    wake = step.goal.wake
    if wake:
        wake.at = _in(step, 5 * DEFERRAL, wake.reason, "").at


def awaited(step: Step, end: TurnEnd) -> Wake | None:
    """What there is to wait for at this turn's end. A background shell alone is nothing."""
    goal = step.goal
    if goal.wake and goal.wake.reason == "agent":
        return goal.wake
    if end.running_subagents:
        return _in(step, LONGEST_WAIT, "background", text.count(end.running_subagents, "running subagent"))
    if goal.scheduled and end.next_wake_up is not None:
        seconds = max(0, end.next_wake_up - step.now.wall) + _HOST_GOES_FIRST
        return _in(step, min(seconds, LONGEST_WAIT), "background", "a wake-up that the agent scheduled")
    return None


def begin(step: Step, wake: Wake) -> None:
    step.goal.wake = wake
    move(
        step,
        "wait",
        wake.reason,
        f"{wake.detail} (at most {text.duration(max(0, wake.at.wall - step.now.wall))})",
    )


def is_fruitless(step: Step) -> bool:
    return step.goal.streaks.waited_seconds >= FRUITLESS_WAITING_LIMIT


def after_failure(step: Step, failure: Failure) -> None:
    goal, streaks = step.goal, step.goal.streaks
    cause = text.one_line(failure.message, 300)
    if budgets.spent(step, ("minutes",)):
        budgets.exhaust(step, "minutes")
    elif failure.kind == "lasting":
        move(step, "pause", "error", cause)
    elif failure.kind == "crash":
        _wait_for_restart(step, cause)
    elif failure.kind == "quota" and not goal.terms.resume_on_quota:
        move(step, "pause", "quota", cause)
    elif failure.kind == "quota":
        _wait_for_quota(step, failure, cause)
    elif streaks.retry_seconds >= step.settings.retry_for:
        move(step, "pause", "error", f"still failing after {text.duration(streaks.retry_seconds)}: {cause}")
    else:
        first = step.settings.retry_delay
        delay = min(first * 2 ** min(streaks.retries, 30), max(first, LONGEST_RETRY_DELAY))
        streaks.retries += 1
        streaks.retry_seconds += delay
        begin(step, _in(step, delay, "retry", cause))


def _wait_for_restart(step: Step, cause: str) -> None:
    """Unlike an outage, a crash is over at once or not at all."""
    streaks = step.goal.streaks
    streaks.crashes += 1
    if streaks.crashes > RESTARTS:
        move(step, "pause", "error", f"still failing after {RESTARTS} restarts: {cause}")
    else:
        delay = min(step.settings.retry_delay, 1) * 2 ** (streaks.crashes - 1)
        begin(step, _in(step, delay, "retry", cause))


def _wait_for_quota(step: Step, failure: Failure, cause: str) -> None:
    streaks = step.goal.streaks
    known = failure.resets_at is not None and failure.resets_at > step.now.wall
    # With no reset time to go by, try once an hour, for the week that the longest quota lasts.
    seconds = (failure.resets_at or 0) - step.now.wall + step.settings.retry_delay if known else LONGEST_WAIT
    streaks.retries += 1
    if streaks.retries > 7 * 24:
        move(step, "pause", "quota", cause)
    else:
        begin(step, _in(step, seconds, "quota", cause))
