"""The pieces that the terminal's displays are drawn with. Each takes a goal's view from `engine.view`.

Foreign text goes into `Text` objects only, where rich's markup means nothing.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, Literal

from rich.console import Console
from rich.table import Table
from rich.text import Text

from goalkeeper.cli import paint
from goalkeeper.core.text import one_line
from goalkeeper.engine.tones import CHECK_MARKS, COLOURS, check_tone, meter_tone, share, status_tone

_BAR_CELLS = 20


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # `main` ends every command the same way


def console(*, stderr: bool = False) -> Console:
    """Obeys NO_COLOR and COLUMNS, and doesn't squeeze what goes into a pipe."""
    # Left to itself, rich would keep bold and dim under NO_COLOR.
    colours: Literal["auto"] | None = None if os.environ.get("NO_COLOR") else "auto"
    screen = _Console(stderr=stderr, color_system=colours, markup=False, emoji=False, highlight=False)
    if not screen.is_terminal:
        screen.width = paint.columns()
    return screen


def line(*parts: str | Text | tuple[str, str]) -> Text:
    """One line that is cut, not wrapped, where the terminal ends."""
    return Text.assemble(*parts, no_wrap=True, overflow="ellipsis")


def status_label(view: Mapping[str, Any]) -> Text:
    return Text(view["label"], style=COLOURS[status_tone(view)])


def budget_bars(view: Mapping[str, Any], columns: int = 80) -> Table:
    """A bar for each budget that the goal has, fitted to that many columns."""
    cells = min(_BAR_CELLS, columns // 4)
    bars = Table.grid(padding=(0, 1))
    for meter in view["meters"]:
        if meter["limit"] is not None:
            filled = round(share(meter) * cells)
            bar = line(("━" * filled, COLOURS[meter_tone(meter)]), ("─" * (cells - filled), "dim"))
            bars.add_row(bar, meter["text"])
    return bars


def check_lines(view: Mapping[str, Any]) -> list[Text]:
    return [
        line(
            (CHECK_MARKS[check["passed"]], COLOURS[check_tone(check)]),
            f" {one_line(check['command'], 200)} ",
            (check["outcome"], "dim"),
        )
        for check in view["checks"]
    ]
