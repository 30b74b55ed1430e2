"""The screen of `watch`."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding

from goalkeeper.cli import cards, widgets
from goalkeeper.cli.cards import INDENT, View
from goalkeeper.cli.overview import Section
from goalkeeper.cli.paint import Line
from goalkeeper.commands import display
from goalkeeper.commands.caller import Caller
from goalkeeper.core.status import RUNNING

_CHECKS_SHOWN = 4
# About how many rows a goal takes when it is drawn in full, and how many the titles take.
_FULL_ROWS, _TITLE_ROWS = 9, 4


def dashboard(caller: Caller, sections: Sequence[Section], columns: int, rows: int | None = None) -> Group:
    """Goals that run or need the user are drawn in full, if that many rows have room for them all."""
    lively = sum(_is_lively(view) for section in sections for view in section.views)
    has_room = rows is None or lively * _FULL_ROWS + _TITLE_ROWS <= rows

    def card(view: View) -> Iterator[Line | RenderableType]:
        return _full(caller, view, columns) if has_room and _is_lively(view) else cards.brief(view, columns)

    totals = [f"{section.title} {len(section.views) + section.left_out:,}" for section in sections]
    hints = " · ".join([time.strftime("%H:%M:%S"), *totals, *(["Ctrl-C quits"] if rows else [])])
    parts = (
        widgets.line(*part) if isinstance(part, list) else part for part in cards.grouped(sections, card)
    )
    return Group(widgets.line(("goalkeeper  ", "bold"), (hints, "dim")), "", *parts)


def _is_lively(view: View) -> bool:
    return bool(view["needs_user"] or view["status"] in RUNNING)


def _full(caller: Caller, view: View, columns: int) -> Iterator[Line | RenderableType]:
    unlimited = [meter for meter in view["meters"] if meter["limit"] is None]
    yield from cards.head({**view, "meters": unlimited, "checks": []})
    yield from cards.detail(view)
    yield Padding.indent(widgets.budget_bars(view, columns), len(INDENT))
    failing_first = sorted(view["checks"], key=lambda check: check["passed"] is not False)
    for check in widgets.check_lines({"checks": failing_first[:_CHECKS_SHOWN]}):
        yield widgets.line(INDENT, check)
    if len(failing_first) > _CHECKS_SHOWN:
        yield [(f"{INDENT}and {len(failing_first) - _CHECKS_SHOWN} more", "dim")]
    if view["needs_user"]:
        yield from cards.next_command(view, columns)
    else:
        for entry in caller.engine.store.ledger(view["id"], last=1):
            yield [(INDENT + display.entry(entry), "dim")]
