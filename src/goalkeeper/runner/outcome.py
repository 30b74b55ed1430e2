"""How a run ended, and the exit code that says so."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

INTERRUPTED = 130
_PAUSED = 6
_EXIT_CODES = {"complete": 0, "blocked": 3, "budget_limited": 4, "review": 5}


@dataclass(frozen=True)
class Outcome:
    # One for each goal that the run worked on, in order.
    reports: Sequence[Mapping[str, Any]]
    interrupted: bool
    # What the user could do differently next time.
    advice: str = ""

    @property
    def exit_code(self) -> int:
        """That of the last goal that isn't complete, so 0 vouches for a whole queue."""
        codes = [_EXIT_CODES.get(report["status"], _PAUSED) for report in reversed(self.reports)]
        return INTERRUPTED if self.interrupted else next(filter(None, codes), 0)
