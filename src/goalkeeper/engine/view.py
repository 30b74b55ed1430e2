"""The one view of a goal that every display draws from. It holds plain data, ready for JSON."""

from __future__ import annotations

from goalkeeper.core import budgets, status, text, usage
from goalkeeper.engine.host import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

    from goalkeeper.core.facts import CheckResult
    from goalkeeper.core.goal import Goal

_LABELS = {
    ("paused", "user"): "Paused (by you)",
    ("paused", "interrupted"): "Paused (interrupted: next message resumes)",
    ("paused", "error"): "Paused (error: next message resumes)",
    ("paused", "quota"): "Paused (quota: next message resumes)",
    ("paused", "detached"): "Paused (detached: no agent is driving it)",
    ("blocked", "agent"): "Blocked (the agent needs you)",
    ("review", "tests"): "In review (tests changed)",
    ("review", "unverified"): "In review (unverified)",
}
_GROUNDS = {
    "checks": "checks passed",
    "audit": "audited",
    "commands": "only the agent's own commands",
    "user": "accepted by you",
}


def rests_on(goal: Goal) -> list[str]:
    basis = goal.verdict.basis if goal.verdict else ()
    stronger = "checks" in basis or "audit" in basis
    return [_GROUNDS[name] for name in basis if not (name == "commands" and stronger)]


def label(goal: Goal) -> str:
    if goal.reason == "error" and goal.driver is None:
        return "Paused (error)"
    why = ", ".join(rests_on(goal)) if goal.status == "complete" else goal.reason
    name = goal.status.replace("_", " ").capitalize()
    return _LABELS.get((goal.status, goal.reason)) or (f"{name} ({why})" if why else name)


def without_advice(full_label: str) -> str:
    """A label for where there is no room, or no next message."""
    return full_label.partition(":")[0] + ")" * (":" in full_label)


def _larger_budgets(goal: Goal) -> Iterator[str]:
    for name, size in goal.budget.fields().items():
        used = budgets.used(goal, name)
        # A change of budget lifts the pressure.
        if size and (used >= size or name == goal.pressure.wrap_up_for):
            yield f"--{name} " + budgets.show(name, max(size, used) * 2, unit=False).lstrip("$").replace(
                ",", ""
            )


def next_command(goal: Goal, command: str) -> str:
    """What the user is most likely to type next. `command` is what their commands start with."""
    if goal.status == "budget_limited":
        return " ".join((command, "resume", *_larger_budgets(goal)))
    if goal.status in ("cleared", "queued"):
        return f"{command} resume --goal {goal.id}"
    if goal.reason == "detached" and command == Host.command:
        return f"{command} run"
    verbs = {"active": "pause", "waiting": "pause", "review": "accept", "complete": "report"}
    return f"{command} {verbs.get(goal.status, 'resume')}"


def pinned(line: str, goal: Goal) -> str:
    """A command for when it is read elsewhere or later, and could otherwise mean another goal."""
    choice = f" --goal {goal.id}"
    return line.removesuffix(choice) + choice


def meters(goal: Goal) -> list[dict[str, Any]]:
    """Usage against each budget. What is unknown is left out, unless it has a budget."""
    shown = []
    for name in budgets.USER_BUDGETS:
        used, size = budgets.used(goal, name), getattr(goal.budget, name)
        unknown = {
            "usd": goal.usage.unpriced or not goal.usage.requests,
            "tokens": goal.usage.turns + goal.usage.unmetered > 0 and not goal.usage.requests,
        }.get(name)
        if size is not None:
            at_least = "at least " if name == "usd" and goal.usage.unpriced else ""
            words = f"{at_least}{budgets.show(name, used, unit=False)} of {budgets.show(name, size)}"
        elif unknown:
            continue
        else:
            words = budgets.show(name, used)
        shown.append({"name": name, "used": used, "limit": size, "text": words})
    return shown


def cost(view: Mapping[str, Any]) -> str:
    """All that a goal has used, on one line."""
    cached = view["usage"]["cache_read_tokens"]
    apart = f" (and {text.amount(cached)} tokens read from cache)" if cached else ""
    return ", ".join(meter["text"] for meter in view["meters"]) + apart


def announcement(goal: Goal, command: str) -> str:
    """A change of status, on one line."""
    state = label(goal)
    line = f"Goal {state[0].lower()}{state[1:]}" + (f": {goal.detail.rstrip('.')}." if goal.detail else ".")
    if not goal.running:
        line += f" Used {', '.join(meter['text'] for meter in meters(goal))}."
    if goal.status == "review":
        line += f" See {pinned(f'{command} report', goal)}, then accept or resume."
    else:
        line += f" {'To stop it' if goal.running else 'Next'}: {next_command(goal, command)}"
    return text.plain(line)


def _outcome(result: CheckResult | None) -> dict[str, Any]:
    if result is None:
        return {"passed": None, "outcome": "not run"}
    words = (
        "passed"
        if result.passed
        else "timed out"
        if result.timed_out
        else f"failed with exit {result.exit_code}"
    )
    words += " when last run" * result.outdated
    return {"passed": result.passed, "outcome": words, "seconds": result.seconds, "output": result.excerpt}


def checks(goal: Goal) -> list[dict[str, Any]]:
    first, latest = ({result.command: result for result in run} for run in (goal.first_results, goal.results))
    return [
        {
            "command": command,
            **_outcome(latest.get(command)),
            "at_start": _outcome(first.get(command))["outcome"],
        }
        for command in goal.terms.checks
    ]


def goal_view(goal: Goal, command: str) -> dict[str, Any]:
    """The user's and the agent's text is given as it is. Whoever displays it must escape it."""
    used = goal.usage
    return {
        "id": goal.id,
        "objective": goal.whole_objective,
        "status": goal.status,
        "reason": goal.reason or None,
        "detail": goal.detail,
        "label": label(goal),
        "rests_on": rests_on(goal),
        "needs_user": status.needs_user(goal),
        "next": next_command(goal, command),
        "usage": {
            "tokens": used.tokens,
            "cache_read_tokens": used.cache_read_tokens,
            "turns": used.turns,
            "seconds": round(used.seconds, 3),
            "requests": used.requests,
            "usd": round(used.usd, 8) if used.requests and not used.unpriced else None,
        },
        "budget": goal.budget.fields(),
        "meters": meters(goal),
        # While true, `usage.seconds` has been growing since the wall time `as_of`.
        "ticking": usage.is_ticking(goal),
        "as_of": goal.clock.wall,
        "checks": checks(goal),
        "protect": list(goal.terms.protect),
        "allow_test_changes": goal.terms.allow_test_changes,
        "audit": goal.terms.audit,
        "resume_on_quota": goal.terms.resume_on_quota,
        "wrap_up": goal.wrap_up,
        "project": goal.project,
        "root": goal.root,
        "host": goal.driver.host if goal.driver else None,
        "created_at": goal.created_at,
        "stopped_at": goal.stopped_at,
    }
