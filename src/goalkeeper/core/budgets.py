"""When a budget warns, asks for the wrap-up, and ends the work."""

from __future__ import annotations

from goalkeeper.core import text
from goalkeeper.core.status import move
from goalkeeper.core.step import HALT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from goalkeeper.core.goal import Goal
    from goalkeeper.core.step import Step

WARN_AT = 0.8
_SHORTEST_CHECK_TIMEOUT = 10
# Where several run out at once, the first one named is the reason.
INSIDE_A_TURN = ("tokens", "usd", "minutes", "requests")
BETWEEN_TURNS = ("turns", "continuations")
USER_BUDGETS = ("tokens", "turns", "minutes", "usd")

_FORMATS: dict[str, Callable[[float], str]] = {
    "tokens": text.amount,
    "minutes": lambda minutes: text.duration(minutes * 60),
    "usd": text.dollars,
}


def show(name: str, value: float, unit: bool = True) -> str:
    shown = _FORMATS.get(name, "{:,.0f}".format)(value)
    if not unit or name in ("minutes", "usd"):
        return shown
    return f"{shown} {name.removesuffix('s') if value == 1 else name}"


def used(goal: Goal, name: str) -> float:
    if name == "minutes":
        return goal.usage.seconds / 60
    if name == "requests":
        return goal.streaks.requests + max(0, goal.usage.unmetered - 1)
    return float(getattr(goal.streaks if name == "continuations" else goal.usage, name))


def limit(step: Step, name: str) -> float | None:
    """A budget, or one of the two caps that stand in where the user set none."""
    budget = step.goal.budget
    if name == "continuations":
        return step.settings.max_continuations if budget.turns is None else None
    if name == "requests":
        stands_in = step.expects_usage and (budget.tokens, budget.minutes, budget.usd) == (None,) * 3
        return step.settings.max_requests if stands_in else None
    size: float | None = getattr(budget, name)
    return size


def left(step: Step, names: Iterable[str]) -> dict[str, float]:
    sizes = {name: limit(step, name) for name in names}
    return {name: size - used(step.goal, name) for name, size in sizes.items() if size is not None}


def spent(step: Step, names: Iterable[str]) -> str:
    return next((name for name, room in left(step, names).items() if room <= 0), "")


def _reserve(step: Step, name: str) -> float:
    """The room in which the next request should be the wrap-up, since the one after may not fit."""
    size = limit(step, name) or 0
    if name == "requests":
        return min(2, size)
    if name == "minutes":
        return min(size / 10, 2)
    costs = sorted(request[name == "usd"] for request in step.goal.usage.recent)
    typical = costs[(len(costs) - 1) // 2] if costs else 0
    # A few large reads are no reason to give up much of the budget, but a run of large requests is.
    steady = 2 * costs[0] if len(costs) > 1 else 0
    return max(min(2 * typical, size * (1 - WARN_AT)), steady, size / 50)


def closing(step: Step) -> str:
    """The budget that is spent or has only the wrap-up's share left."""
    rooms = left(step, INSIDE_A_TURN)
    return spent(step, INSIDE_A_TURN) or next(
        (n for n, room in rooms.items() if room < _reserve(step, n)), ""
    )


def is_tight(step: Step) -> bool:
    """One or two unreported requests could decide the next ruling, so they are worth waiting for."""
    rooms = left(step, ("tokens", "usd"))
    return any(
        room < max(3 * _reserve(step, name), used(step.goal, name) / 4) for name, room in rooms.items()
    )


def no_room(step: Step) -> str:
    """The budget that keeps a stopped goal from running again."""
    return closing(step) or spent(step, ("turns",))


def overrun(step: Step) -> str:
    """The limit that a running goal has passed by more than the one request of its wrap-up."""
    goal = step.goal
    past = goal.pressure.requests_past > 1 or left(step, ("requests",)).get("requests", 0) < -1
    return spent(step, INSIDE_A_TURN if past else ("minutes",)) if goal.running else ""


def check_timeout(step: Step, command: str) -> float:
    """A check that hangs must not run through a time budget, but one of its usual length may finish."""
    goal = step.goal
    timeout = goal.terms.check_timeout or step.settings.check_timeout
    minutes = left(step, ("minutes",)).get("minutes")
    if minutes is None:
        return timeout
    usual = max((r.seconds for r in goal.results if r.command == command and not r.timed_out), default=0)
    return min(timeout, max(minutes * 60, 2 * usual, _SHORTEST_CHECK_TIMEOUT))


def is_last_turn(step: Step) -> bool:
    rooms = left(step, BETWEEN_TURNS)
    return rooms.get("turns") == 1 or rooms.get("continuations") == 0


def describe(step: Step, name: str) -> str:
    return f"{show(name, used(step.goal, name), unit=False)} of {show(name, limit(step, name) or 0)} used"


def exhaust(step: Step, name: str) -> None:
    step.goal.pressure.wrap_up_for = name
    since = " since you last wrote" if name not in USER_BUDGETS else ""
    move(step, "exhaust", name, describe(step, name) + since)


def allow_request(step: Step, subagent: bool = False) -> bool:
    """Rule on the model request that is about to go out."""
    pressure = step.goal.pressure
    name = closing(step)
    if not name:
        if not subagent:
            _warn(step)
        return True
    # A request can jump the limit before the wrap-up was asked for. Then the wrap-up may follow it.
    wrap_up_owed = not pressure.wrap_up_for and not pressure.requests_past
    if spent(step, INSIDE_A_TURN) and not wrap_up_owed:
        exhaust(step, name)
    elif not subagent:
        if wrap_up_owed:
            pressure.wrap_up_for = name
            step.cue("wrap_up", spent=describe(step, name))
        return True
    # Subagents stop early: the room that is left belongs to the main agent's wrap-up.
    step.action = HALT
    return False


def _warn(step: Step) -> None:
    goal = step.goal
    for name, room in left(step, USER_BUDGETS).items():
        if not goal.pressure.warned and used(goal, name) >= WARN_AT * (used(goal, name) + room):
            goal.pressure.warned = True
            step.cue("warning", spent=describe(step, name))
