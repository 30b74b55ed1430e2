"""The agent's tools as it sees them. They are in every conversation's context, so each byte counts."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TEXT = {"type": "string"}


def _object(required: list[str], **properties: object) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": required}


_EVIDENCE = _object(
    ["requirement", "proof"],
    requirement={"type": "integer"},
    proof=_TEXT,
    command={**_TEXT, "description": "One you ran after your last edit that exited 0"},
)

# name: (description, JSON schema of the arguments)
TOOLS: dict[str, tuple[str, dict[str, Any]]] = {
    "complete": (
        "Claim that the active goal is done, with evidence for each requirement. Its checks are then run.",
        _object(
            ["evidence"],
            evidence={"type": "array", "items": _EVIDENCE},
            test_changes={**_TEXT, "description": "Why existing tests had to change"},
        ),
    ),
    "block": (
        "Report that the active goal is impossible, or needs the user.",
        _object(["reason"], reason=_TEXT),
    ),
    "wait": (
        "Let the active goal sleep at no cost, then end your turn. Wakes early if path appears or changes.",
        _object(["reason", "seconds"], reason=_TEXT, seconds={"type": "number", "maximum": 3600}, path=_TEXT),
    ),
    "status": ("Show the goal's requirements, checks and budget.", _object([])),
}
