"""Records to JSON and back."""

from __future__ import annotations

import json

from goalkeeper.core import facts, goal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    from goalkeeper.core.record import Record

    R = TypeVar("R", bound=Record)

# The fields that hold a record, or a list of records.
_PARTS: dict[type[Record], dict[str, type[Record]]] = {
    goal.Goal: {
        "terms": goal.Terms,
        "budget": goal.Budget,
        "driver": goal.Driver,
        "clock": facts.Moment,
        "usage": goal.Usage,
        "pressure": goal.Pressure,
        "streaks": goal.Streaks,
        "turn": goal.Turn,
        "cycles": goal.Cycle,
        "wake": goal.Wake,
        "first_results": facts.CheckResult,
        "results": facts.CheckResult,
        "claim": goal.Claim,
        "findings": facts.Finding,
        "audit": goal.Audit,
        "verdict": goal.Verdict,
    },
    goal.Wake: {"at": facts.Moment},
    goal.Claim: {"evidence": goal.Evidence},
}


def encode(value: object) -> str:
    return json.dumps(value, default=lambda record: record.fields(), separators=(",", ":"))


def decode(kind: type[R], data: str | bytes) -> R:
    return _build(kind, json.loads(data))


def _build(kind: type[R], fields: dict[str, Any]) -> R:
    for name, part in _PARTS.get(kind, {}).items():
        value = fields.get(name)
        if isinstance(value, list):
            fields[name] = [_build(part, item) for item in value]
        elif value is not None:
            fields[name] = _build(part, value)
    return kind(**fields)
