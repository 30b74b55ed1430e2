"""What may happen to a goal. Every change of status goes through `move`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.goal import Goal
    from goalkeeper.core.step import Step

RUNNING = ("active", "waiting")
STOPPED = ("paused", "blocked", "budget_limited", "review")

# event: (the statuses it can happen in, the status it leads to, the reasons it can give)
TRANSITIONS: dict[str, tuple[tuple[str, ...], str, tuple[str, ...]]] = {
    "drive": (("queued", *STOPPED, "cleared"), "active", ("",)),
    "park": (("queued", *STOPPED, "cleared"), "paused", ("detached", "error")),
    "wait": (("active",), "waiting", ("agent", "background", "retry", "quota")),
    "wake": (("waiting",), "active", ("",)),
    "pause": ((*RUNNING, "paused"), "paused", ("user", "interrupted", "error", "quota")),
    "block": (RUNNING, "blocked", ("agent", "stalled")),
    "exhaust": (
        (*RUNNING, "paused"),
        "budget_limited",
        ("tokens", "turns", "minutes", "usd", "continuations", "requests"),
    ),
    "doubt": (("active",), "review", ("tests", "unverified")),
    "complete": (("active",), "complete", ("",)),
    "reopen": (("complete", "review"), "active", ("",)),
    "void": (("review",), "paused", ("user",)),
    "accept": (("review",), "complete", ("",)),
    "clear": (("queued", *RUNNING, *STOPPED), "cleared", ("",)),
}


def can(goal: Goal, event: str) -> bool:
    return goal.status in TRANSITIONS[event][0]


def move(step: Step, event: str, reason: str = "", detail: str = "") -> None:
    goal = step.goal
    sources, status, reasons = TRANSITIONS[event]
    if goal.status not in sources or reason not in reasons:
        raise ValueError(f"a goal that is {goal.status} can't {event} ({reason})")
    was_running = goal.running
    goal.status, goal.reason, goal.detail, goal.unannounced = status, reason, detail, True
    if goal.running:
        goal.stopped_at, goal.verdict = None, None
    elif was_running or goal.stopped_at is None:
        goal.stopped_at, goal.wake = goal.clock.wall, None
        goal.streaks.replies_after_stop = 0
    name = f"{status}/{reason}" if reason else status
    step.record("status", f"{name}: {detail}" if detail else name, status=status, reason=reason)


def resumes_on_message(goal: Goal) -> bool:
    return goal.status == "paused" and goal.reason in ("interrupted", "error", "quota")


def was_forced(goal: Goal) -> bool:
    """The goal was stopped over the agent's head, so what is left of its work is cut."""
    return goal.status in ("budget_limited", "cleared") or goal.reason in ("stalled", "user", "error")


def frees_queue(goal: Goal) -> bool:
    return (goal.status == "complete" or goal.reason == "unverified") and not goal.closing


def needs_user(goal: Goal) -> bool:
    """The goal stopped by itself, and only the user can take it further."""
    return goal.status in ("blocked", "budget_limited", "review") or (
        goal.status == "paused" and goal.reason in ("error", "quota")
    )
