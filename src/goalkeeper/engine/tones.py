"""How things stand, as one of five tones, so that every display colours them alike."""

from __future__ import annotations

from goalkeeper.core.budgets import WARN_AT
from goalkeeper.core.status import RUNNING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

COLOURS = {"good": "green", "busy": "cyan", "wary": "yellow", "bad": "red", "quiet": "default"}
CHECK_MARKS = {True: "✓", False: "✗", None: "·"}


def status_tone(view: Mapping[str, Any]) -> str:
    if view["needs_user"]:
        return "bad" if view["status"] == "blocked" or view["reason"] == "error" else "wary"
    if view["status"] in RUNNING:
        return "busy"
    return "good" if view["status"] == "complete" else "quiet"


def check_tone(check: Mapping[str, Any]) -> str:
    return {True: "good", False: "bad", None: "quiet"}[check["passed"]]


def share(meter: Mapping[str, Any]) -> float:
    """How full a budget is, from 0 to 1."""
    return min(1.0, float(meter["used"] / meter["limit"]))


def meter_tone(meter: Mapping[str, Any]) -> str:
    return "bad" if share(meter) == 1 else "wary" if share(meter) >= WARN_AT else "busy"
