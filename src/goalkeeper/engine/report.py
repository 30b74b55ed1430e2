"""The facts of the report: the goal's view, with its evidence and its ledger."""

from __future__ import annotations

from contextlib import suppress

from goalkeeper.core import text, usage
from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.core.verdict import requirements
from goalkeeper.engine.view import goal_view, pinned

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from goalkeeper.core.goal import Goal
    from goalkeeper.engine.engine import Engine

_LATEST_ENTRIES = 10


def pinned_view(goal: Goal, command: str) -> dict[str, Any]:
    view = goal_view(goal, command)
    return {**view, "next": pinned(view["next"], goal)}


def report_view(engine: Engine, goal: Goal, command: str) -> dict[str, Any]:
    evidence = goal.claim.evidence if goal.claim else ()
    return {
        **pinned_view(_priced(engine, goal), command),
        "grounds": " ".join(_grounds(goal)),
        "requirements": [
            {
                "number": number,
                "text": line,
                "evidence": [e.fields() for e in evidence if e.requirement == number],
            }
            for number, line in enumerate(requirements(goal), 1)
        ],
        "findings": [finding.fields() for finding in goal.findings],
        "test_changes": goal.claim.test_changes if goal.claim else "",
        "audit_report": goal.audit.report if goal.audit else "",
        "changed_files": list(goal.changed_files),
        "changed_count": goal.changed_count,
        "ledger": [entry.fields() for entry in engine.store.ledger(goal.id, last=_LATEST_ENTRIES)],
    }


def _grounds(goal: Goal) -> Iterator[str]:
    """What a verdict rests on, in sentences, with whatever weakens it."""
    if goal.verdict is None:
        if goal.claim:
            yield "The evidence below is from a claim that has not been accepted."
        return
    basis = goal.verdict.basis
    if "checks" in basis:
        yield f"goalkeeper saw {text.count(len(goal.results), 'check')} pass on the finished work."
        if goal.first_results and all(result.passed for result in goal.first_results):
            yield "No check failed at the start either."
    if "audit" in basis:
        yield "An auditor with a fresh context passed the work."
    if "checks" not in basis and "audit" not in basis:
        proof = (
            "commands that the agent chose, which were seen to pass" if "commands" in basis else "its word"
        )
        yield f"No check or audit backs the agent's claim, only {proof}."
    if goal.findings:
        allowed = ", which this goal allows" if goal.terms.allow_test_changes else ""
        yield f"Existing tests were changed{allowed}."
    if "user" in basis:
        yield "You accepted it."


def _priced(engine: Engine, goal: Goal) -> Goal:
    """A copy with a dollar figure, which the engine only works out where there is a dollar budget."""
    if not goal.usage.unpriced:
        return goal
    requests = [request for request in engine.store.shelf(goal.id).requests() if request.usd is None]
    rates = {model: _rates(engine, model) for model in {request.model for request in requests}}
    if len(requests) != goal.usage.unpriced or not all(rates.values()):
        return goal
    dollars = sum(usage.price(request, rates[request.model]) for request in requests)
    return goal.replace(usage=goal.usage.replace(usd=goal.usage.usd + dollars, unpriced=0))


def _rates(engine: Engine, model: str) -> dict[str, Any]:
    """Empty for a model with no price. That is kept too, since a look-up takes longer than the report."""
    rates = engine.store.rates(model)
    if rates is None:
        from goalkeeper.engine.pricing import look_up

        # The report does without a price table, and on state that can't be written.
        with suppress(GoalkeeperError):
            rates = look_up(model) or {}
            engine.store.put_rates(model, rates, engine.now().wall)
    return rates or {}
