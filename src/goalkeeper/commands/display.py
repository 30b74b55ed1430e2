"""Plain text about a goal, for a host's message area or a terminal."""

from __future__ import annotations

import time

from goalkeeper.core import budgets, control, text
from goalkeeper.engine import view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from goalkeeper.core.goal import Entry, Goal
    from goalkeeper.core.step import Step

CHECKS_RUN_AS_YOU = "Checks run as you, in your shell, outside the agent's sandbox."
_OBJECTIVE_BYTES = 1000


def indent(block: str, by: str = "  ") -> str:
    """Foreign text stays under its heading, so none of its lines can pass for ours."""
    return "\n".join(by + line for line in text.plain(block).splitlines())


def objective(goal: Goal) -> str:
    return indent(text.clip(goal.whole_objective, _OBJECTIVE_BYTES))


def checks(goal: Goal, *, new: bool = False) -> list[str]:
    lines = []
    for number, check in enumerate(view.checks(goal), 1):
        outcome = "already passing" if new and check["passed"] else check["outcome"]
        lines.append(f"Check {number}: {text.one_line(check['command'], 500)} ({outcome})")
    return lines


def budget(step: Step) -> str:
    sizes = {name: budgets.limit(step, name) for name in (*budgets.USER_BUDGETS, "continuations", "requests")}
    shown = {name: budgets.show(name, size) for name, size in sizes.items() if size is not None}
    own = ", ".join(words for name, words in shown.items() if name in budgets.USER_BUDGETS)
    caps = " or ".join(words for name, words in shown.items() if name not in budgets.USER_BUDGETS)
    return f"Budget: {own or 'none'}" + (f" (stops after {caps} without you)" if caps else "")


def usage(goal: Goal) -> str:
    return f"Used: {view.cost(view.goal_view(goal, ''))}"


def terms(goal: Goal) -> list[str]:
    given = goal.terms
    switches = {
        "an auditor must pass it": given.audit,
        "test changes are allowed": given.allow_test_changes,
        "waits out an exhausted quota": given.resume_on_quota,
        f"checks time out after {text.duration(given.check_timeout or 0)}": given.check_timeout,
    }
    options = [words for words, is_on in switches.items() if is_on]
    protected = [f"Protected: {text.one_line(', '.join(given.protect), 500)}"] if given.protect else []
    return [*protected, *([f"Options: {'; '.join(options)}"] if options else [])]


def understood(step: Step, verb: str = "set") -> str:
    """The echo of a new or changed goal."""
    goal = step.goal
    lines = [f"Goal {goal.id} {verb}:", objective(goal), *checks(goal, new=verb == "set")]
    if goal.terms.checks:
        lines.append(CHECKS_RUN_AS_YOU)
    elif not goal.terms.audit:
        lines.append("No check is set, so only the agent's own commands can prove it done.")
    return "\n".join([*lines, *terms(goal), budget(step)])


def queued(goal: Goal, position: int) -> str:
    given, sizes = control.with_options(goal, goal.options or {})
    goal = goal.replace(terms=given)
    own = [budgets.show(name, size) for name, size in sizes.fields().items() if size is not None]
    rest = "the rest as for" if own else "as for"
    lines = [f"Queued as number {position} (goal {goal.id}):", objective(goal), *checks(goal), *terms(goal)]
    lines += [CHECKS_RUN_AS_YOU] if given.checks else []
    return "\n".join([*lines, f"Budget: {', '.join([*own, rest])} the goal before it"])


def queue(goals: Sequence[Goal]) -> list[str]:
    return [f'  {n}. "{text.one_line(goal.objective, 100)}" ({goal.id})' for n, goal in enumerate(goals, 1)]


def entry(line: Entry) -> str:
    data, cost = line.data, ""
    if line.kind == "turn":
        calls = text.count(data["tool_calls"], "tool call")
        tokens = f"{text.amount(data['tokens'])} tokens, " if data["tokens"] else ""
        cost = f" ({tokens}{text.duration(data['seconds'])}, {calls})"
    return (
        f"{time.strftime('%b %d %H:%M:%S', time.localtime(line.at))}  {text.one_line(line.text, 400)}{cost}"
    )


def headline(goal: Goal) -> str:
    return f"{view.label(goal)}: {goal.detail}" if goal.detail else view.label(goal)
