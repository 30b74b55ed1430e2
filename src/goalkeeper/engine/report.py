"""The facts of the report: the goal's view, with its evidence and its ledger."""

from __future__ import annotations

from goalkeeper.core.verdict import requirements
from goalkeeper.engine.view import goal_view

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from goalkeeper.core.goal import Goal
    from goalkeeper.engine.engine import Engine

_LATEST_ENTRIES = 10


def report_view(engine: Engine, goal: Goal, command: str) -> dict[str, Any]:
    evidence = goal.claim.evidence if goal.claim else ()
    return {
        **goal_view(goal, command),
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
