"""A few lines for each goal, under its group's title. `list` prints them, and `watch` adds to them."""

from __future__ import annotations

import os
import textwrap
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from goalkeeper.cli.overview import Section
from goalkeeper.cli.paint import Line
from goalkeeper.cli.statusline import figures
from goalkeeper.core.text import one_line
from goalkeeper.engine.tones import COLOURS, status_tone

View = Mapping[str, Any]
Drawn = TypeVar("Drawn")

INDENT = "    "
_NO_GOALS = "No goals yet. Start one in your agent, or with `goalkeeper run`."
_LINE_BYTES = 300


def grouped(sections: Sequence[Section], card: Callable[[View], Iterator[Drawn]]) -> Iterator[Line | Drawn]:
    if not sections:
        yield [(_NO_GOALS, "")]
    for number, section in enumerate(sections):
        if number:
            yield []
        yield [(section.title, "bold underline")]
        for view in section.views:
            yield from card(view)
        if section.left_out:
            yield [(f"  and {section.left_out:,} more: goalkeeper list --all", "dim")]


def brief(view: View, columns: int) -> Iterator[Line]:
    yield from head(view)
    if view["needs_user"]:
        yield from detail(view)
        yield from next_command(view, columns)


def head(view: View) -> Iterator[Line]:
    project = one_line(os.path.basename(view["root"]) or view["root"], 40)
    objective = one_line(view["objective"], _LINE_BYTES)
    yield [(f"  {view['id']}", "dim"), (f" {project}  ", ""), (objective, "bold")]
    facts = "".join(f" · {fact}" for fact in (_ago(view["updated_at"]), *figures(view)))
    yield [(INDENT + view["label"], COLOURS[status_tone(view)]), (facts, "dim")]


def detail(view: View) -> Iterator[Line]:
    if view["detail"]:
        yield [(INDENT + one_line(view["detail"], _LINE_BYTES), "")]


def next_command(view: View, columns: int) -> Iterator[Line]:
    """Wrapped, not cut, since half a command is of no use."""
    room = max(1, columns - len(INDENT))
    for part in textwrap.wrap(f"Next: {view['next']}", room, break_on_hyphens=False):
        yield [(INDENT + part, "cyan")]


def _ago(moment: float) -> str:
    seconds = time.time() - moment
    for unit, size in (("d", 86_400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit} ago"
    return "just now"
