"""The report's chart as numbers: spend by turn against the budget, with checks, stalls and waits.

Places along the turns and heights are in percent, so that the page can draw the chart at any size.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from goalkeeper.core import budgets, text
from goalkeeper.core.goal import Entry

# Beyond this, several turns share a column.
_MOST_COLUMNS = 400
_MOST_TICKS = 12
_NOTES_IN_A_TIP = 4
_TITLES = {"tokens": "Tokens", "minutes": "Time", "usd": "Dollars"}
# The rows of marks below the bars, from the top, each with its tone.
_ROWS = {"No progress": "wary", "Waited": "quiet", "Claim refused": "wary", "Stopped": "bad"}
STALLS, WAITS, REFUSALS, STOPS = _ROWS


@dataclass
class Column:
    """A turn, or a run of turns."""

    first: int
    last: int
    spent: float = 0
    so_far: float = 0
    checks: Sequence[bool] = ()
    notes: list[str] = field(default_factory=list)
    marks: set[str] = field(default_factory=set)

    @property
    def tone(self) -> str:
        return "good" if all(self.checks) else "wary" if any(self.checks) else "bad"


class Chart:
    def __init__(self, facts: Mapping[str, Any], ledger: Sequence[Entry]) -> None:
        turns = [entry for entry in ledger if entry.kind == "turn"]
        meter = _meter(facts, turns)
        self.measure, self.limit = meter["name"], meter["limit"]
        self.title = _TITLES[self.measure]
        columns = _columns(turns, self.measure, meter["used"], still_going=facts["ticking"])
        _add_marks(columns, turns, ledger)
        self.turns_per_column = math.ceil(len(columns) / _MOST_COLUMNS) or 1
        self.columns = list(_merged(columns, self.turns_per_column))
        self.rows = {row: tone for row, tone in _ROWS.items() if any(row in c.marks for c in self.columns)}
        self.width = 100 / max(len(self.columns), 1)
        self.top = max([self.limit or 0, *(column.so_far for column in self.columns)]) or 1
        self.dearest = max((column.spent for column in self.columns), default=0) or 1

    def show(self, value: float) -> str:
        return budgets.show(self.measure, value, unit=False)

    def curve(self) -> str:
        """The running total, as the points of a line that reaches each total at its column's end."""
        totals = [0, *(column.so_far for column in self.columns)]
        return " ".join(f"{n * self.width:.2f},{100 - 100 * t / self.top:.2f}" for n, t in enumerate(totals))

    def levels(self) -> list[float]:
        """Round amounts to draw lines at."""
        step = _round_step(self.top / 4)
        return [step * n for n in range(1, 5) if step * n <= self.top]

    def ticks(self) -> list[tuple[float, int]]:
        """Round turn numbers, each with its place."""
        last = self.columns[-1].last
        step = 1 if last <= _MOST_TICKS else int(_round_step(last / 8))
        numbers = sorted({1, *range(step, last + 1, step)})
        return [((number - 0.5) / self.turns_per_column * self.width, number) for number in numbers]

    def tip(self, column: Column) -> str:
        turns = (
            f"Turn {column.first}" if column.first == column.last else f"Turns {column.first}–{column.last}"
        )
        spent = f"{budgets.show(self.measure, column.spent)}, {self.show(column.so_far)} so far"
        return "\n".join([f"{turns}: {spent}", *column.notes[-_NOTES_IN_A_TIP:]])


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


def _meter(facts: Mapping[str, Any], turns: Sequence[Entry]) -> Mapping[str, Any]:
    """The budget that is nearest to its end. With none, tokens, or time where no tokens are counted."""
    meters = {meter["name"]: meter for meter in facts["meters"] if meter["name"] in _TITLES}
    if any(turn.data.get("usd_so_far") is None for turn in turns):
        meters.pop("usd", None)
    limited = [meter for meter in meters.values() if meter["limit"]]
    unlimited = meters["tokens" if facts["usage"]["tokens"] else "minutes"]
    chosen: Mapping[str, Any] = max(limited, key=lambda m: m["used"] / m["limit"], default=unlimited)
    return chosen


def _columns(turns: Sequence[Entry], measure: str, total: float, *, still_going: bool) -> list[Column]:
    columns, so_far = [], 0.0
    for number, turn in enumerate(turns, 1):
        data = turn.data
        if measure == "usd":
            spent = data["usd_so_far"] - so_far
        else:
            spent = data["tokens"] if measure == "tokens" else data["seconds"] / 60
        so_far += spent
        # A turn that was cut short only repeats the results from before it.
        checks = [check["passed"] for check in data["checks"]] if data["moved"] is not None else []
        marks = {STALLS} if data["moved"] is False else set()
        columns.append(Column(number, number, spent, so_far, checks, [turn.text], marks))
    if total > so_far and (still_going or not columns):
        columns.append(Column(len(turns) + 1, len(turns) + 1, notes=["not finished"]))
    if columns and total > so_far:
        # Hosts report the last request after its turn has been written down.
        columns[-1].spent += total - so_far
        columns[-1].so_far = total
    return columns


def _mark_for(entry: Entry) -> str:
    status = entry.data.get("status")
    if entry.kind == "claim":
        return REFUSALS
    if status == "waiting":
        return WAITS
    is_stop = status in ("paused", "blocked", "budget_limited") and entry.data["reason"] != "detached"
    return STOPS if is_stop else ""


def _add_marks(columns: Sequence[Column], turns: Sequence[Entry], ledger: Sequence[Entry]) -> None:
    """An event belongs to the turn that ended with it, else to the next that ended."""
    ends = [turn.at for turn in turns]
    for entry in ledger if columns else ():
        if mark := _mark_for(entry):
            column = columns[min(bisect_left(ends, entry.at), len(columns) - 1)]
            column.marks.add(mark)
            column.notes.append(text.one_line(entry.text, 120))


def _merged(columns: Sequence[Column], size: int) -> Iterator[Column]:
    for start in range(0, len(columns), size):
        run = columns[start : start + size]
        yield Column(
            first=run[0].first,
            last=run[-1].last,
            spent=sum(column.spent for column in run),
            so_far=run[-1].so_far,
            checks=run[-1].checks,
            notes=run[-1].notes,
            marks={mark for column in run for mark in column.marks},
        )
