"""Counting what a goal uses: time, tokens and dollars."""

from __future__ import annotations

from goalkeeper.core import budgets
from goalkeeper.core.status import move

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from goalkeeper.core.facts import Request
    from goalkeeper.core.goal import Goal
    from goalkeeper.core.step import Step

# Hosts report usage a little late. After this many replies with none, it isn't coming.
UNMETERED_LIMIT = 5
# With parallel subagents, one event can bring the usage of many replies whose own events follow.
_MOST_REPORTED_AHEAD = 32
_RECENT_REQUESTS = 4


def is_ticking(goal: Goal) -> bool:
    is_idle = goal.turn is None and goal.wake is None
    return goal.closing or (goal.running and goal.reason != "quota" and not is_idle)


def tick(step: Step, until: float | None = None) -> None:
    """Count the time since the last event, or only up to the wall time `until`."""
    goal = step.goal
    passed = max(0.0, step.now.awake - goal.clock.awake)
    if until is not None:
        passed = min(passed, max(0.0, until - goal.clock.wall))
    if is_ticking(goal):
        goal.usage.seconds += passed
        if goal.reason in ("agent", "background"):
            goal.streaks.waited_seconds += passed
    goal.clock = step.now if until is None else step.now.replace(wall=max(until, goal.clock.wall))


def merge(earlier: Request, later: Request) -> Request:
    """Two reports of one request: the larger of each count is the right one."""
    counts = ("input", "cache_write", "cache_write_1h", "cache_read", "output", "usd")
    known = {
        name: [n for n in (getattr(earlier, name), getattr(later, name)) if n is not None] for name in counts
    }
    return earlier.replace(**{name: max(values, default=None) for name, values in known.items()})


def is_charged(goal: Goal, request: Request) -> bool:
    # Compacting after the goal's last turn is the user's own housekeeping.
    housekeeping = request.source == "compaction" and not goal.running and goal.turn is None
    return goal.attached and not housekeeping


def charge(step: Step, request: Request, earlier: Request | None = None) -> None:
    """Add a request, or what it has grown by since the `earlier` report of it."""
    goal, usage = step.goal, step.goal.usage
    if earlier is None:
        if request.source == "main":
            goal.pressure.requests_past += bool(budgets.spent(step, ("tokens", "usd")))
            # The first request pays for the whole context, so it says little about the next.
            if usage.requests:
                usage.recent = [*usage.recent, (request.tokens, request.usd or 0)][-_RECENT_REQUESTS:]
        usage.requests += 1
        usage.unmetered = max(min(usage.unmetered, 0) - 1, -_MOST_REPORTED_AHEAD)
        goal.streaks.requests += 1
    for report, sign in ((request, 1), (earlier, -1)):
        if report is not None:
            usage.tokens += sign * report.tokens
            usage.cache_read_tokens += sign * report.cache_read
            usage.usd += sign * (report.usd or 0)
            usage.unpriced += sign * (report.usd is None)


def count_reply(step: Step) -> None:
    """The model answered: an outage is over, and the host owes us that request's usage."""
    goal = step.goal
    goal.streaks.retries, goal.streaks.retry_seconds, goal.streaks.crashes = 0, 0, 0
    goal.usage.unmetered += 1
    if goal.usage.unmetered == UNMETERED_LIMIT + 1 and step.expects_usage:
        cannot_meter(step, "the host reports no usage for its requests")


def cannot_meter(step: Step, cause: str) -> None:
    """Usage that we can't read is never taken for zero."""
    goal = step.goal
    if goal.running and (goal.budget.tokens is not None or goal.budget.usd is not None):
        move(step, "pause", "error", f"the budget can't be kept: {cause}")
        goal.usage.unmetered = 0
    elif step.see(f"unmetered:{cause}"):
        step.record("notice", f"token totals are too low: {cause}")
        step.notes.append(f"Token totals are too low: {cause}.")


def cannot_price(step: Step, cause: str) -> None:
    if step.goal.running and step.goal.budget.usd is not None:
        move(step, "pause", "error", f"the dollar budget can't be kept: {cause}. Lift it with --usd none")


def price(request: Request, rates: Mapping[str, Sequence[Sequence[float]]]) -> float:
    """`rates` has, for each kind of token, tiers of (prompt size it applies above, dollars a million)."""
    prompt_size = request.input + request.cache_write + request.cache_read
    counts = {
        "input": request.input,
        "cache_write": request.cache_write - request.cache_write_1h,
        "cache_write_1h": request.cache_write_1h,
        "cache_read": request.cache_read,
        "output": request.output,
    }
    tier = {kind: max((s, usd) for s, usd in rates[kind] if s == 0 or prompt_size > s) for kind in counts}
    return sum(tokens * tier[kind][1] for kind, tokens in counts.items()) / 1e6
