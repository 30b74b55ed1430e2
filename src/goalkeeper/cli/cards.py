"""Draws goals for `list` and `watch`: a few lines for each, under its group's title."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from goalkeeper.cli import widgets
from goalkeeper.cli.overview import AT_WORK, NEEDS_YOU, Section
from goalkeeper.cli.statusline import figures
from goalkeeper.cli.widgets import line
from goalkeeper.commands import display
from goalkeeper.commands.caller import Caller
from goalkeeper.core.text import one_line

View = Mapping[str, Any]

_NO_GOALS = "No goals yet. Start one in your agent, or with `goalkeeper run`."
_INDENT = "    "
_LINE_BYTES = 300
_CHECKS_SHOWN = 4
# A card in full has about this many lines, and a brief one at most that many.
_FULL_LINES, _BRIEF_LINES = 9, 4


def listing(sections: Sequence[Section]) -> Group:
    return Group(*_grouped(sections, lambda title, view: _brief(view)))


def dashboard(caller: Caller, sections: Sequence[Section], columns: int, rows: int | None = None) -> Group:
    """Goals that run or need the user are drawn in full, if that many rows have room for them all."""
    counts = {section.title: len(section.views) + section.left_out for section in sections}
    lively = sum(len(section.views) for section in sections if section.title in (NEEDS_YOU, AT_WORK))
    has_room = rows is None or lively * _FULL_LINES + _BRIEF_LINES <= rows

    def card(title: str, view: View) -> Iterator[RenderableType]:
        in_full = has_room and title in (NEEDS_YOU, AT_WORK)
        return _full(caller, view, columns) if in_full else _brief(view)

    totals = [f"{title} {count:,}" for title, count in counts.items()]
    hints = [time.strftime("%H:%M:%S"), *totals, *(["Ctrl-C quits"] if rows else [])]
    return Group(line(("goalkeeper  ", "bold"), (" · ".join(hints), "dim")), "", *_grouped(sections, card))


def _grouped(
    sections: Sequence[Section], card: Callable[[str, View], Iterator[RenderableType]]
) -> Iterator[RenderableType]:
    if not sections:
        yield Text(_NO_GOALS)
    for number, section in enumerate(sections):
        yield from [""] if number else []
        yield line((section.title, "bold underline"))
        for view in section.views:
            yield from card(section.title, view)
        if section.left_out:
            yield line((f"  and {section.left_out:,} more: goalkeeper list --all", "dim"))


def _brief(view: View) -> Iterator[RenderableType]:
    yield from _head(view)
    yield from _call_for_action(view)


def _full(caller: Caller, view: View, columns: int) -> Iterator[RenderableType]:
    unlimited = [meter for meter in view["meters"] if meter["limit"] is None]
    yield from _head({**view, "meters": unlimited, "checks": []})
    if view["detail"] and not view["needs_user"]:
        yield line(_INDENT, one_line(view["detail"], _LINE_BYTES))
    yield Padding.indent(widgets.budget_bars(view, columns), len(_INDENT))
    failing_first = sorted(view["checks"], key=lambda check: check["passed"] is not False)
    for check in widgets.check_lines({"checks": failing_first[:_CHECKS_SHOWN]}):
        yield line(_INDENT, check)
    if len(failing_first) > _CHECKS_SHOWN:
        yield line(_INDENT, (f"and {len(failing_first) - _CHECKS_SHOWN} more", "dim"))
    if view["needs_user"]:
        yield from _call_for_action(view)
    else:
        for entry in caller.engine.store.ledger(view["id"], last=1):
            yield line(_INDENT, (display.entry(entry), "dim"))


def _head(view: View) -> Iterator[Text]:
    project = one_line(os.path.basename(view["root"]) or view["root"], 40)
    yield line("  ", (view["id"], "dim"), f" {project}  ", (one_line(view["objective"], _LINE_BYTES), "bold"))
    facts = "".join(f" · {fact}" for fact in (_ago(view["updated_at"]), *figures(view)))
    yield line(_INDENT, widgets.status_label(view), (facts, "dim"))


def _call_for_action(view: View) -> Iterator[RenderableType]:
    if view["needs_user"]:
        yield line(_INDENT, one_line(view["detail"], _LINE_BYTES))
        # Wrapped, not cut, since half a command is of no use.
        yield Padding.indent(Text.assemble("Next: ", (view["next"], "cyan")), len(_INDENT))


def _ago(moment: float) -> str:
    seconds = time.time() - moment
    for unit, size in (("d", 86_400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit} ago"
    return "just now"
