"""Colour and width for the commands that can't wait for rich's console to load."""

from __future__ import annotations

import os
import sys

# Pieces of text, each with its style.
Line = list[tuple[str, str]]

_CODES = {
    "bold": 1,
    "dim": 2,
    "underline": 4,
    "red": 31,
    "green": 32,
    "yellow": 33,
    "cyan": 36,
    "default": 39,
}
_PIPE_COLUMNS = 200


def paint(words: str, style: str = "bold") -> str:
    """`click.echo` takes the colour off again in a pipe."""
    codes = ";".join(str(_CODES[name]) for name in style.split())
    return f"\x1b[{codes}m{words}\x1b[0m" if codes and not os.environ.get("NO_COLOR") else words


def columns() -> int:
    """COLUMNS, else the terminal's width. What goes into a pipe isn't squeezed."""
    import shutil

    return shutil.get_terminal_size((80 if sys.stdout.isatty() else _PIPE_COLUMNS, 0)).columns


def fitted(line: Line, room: int) -> str:
    """The line in colour, cut to that many columns."""
    from rich.cells import cell_len, set_cell_size

    if sum(cell_len(words) for words, _ in line) <= room:
        return "".join(paint(*piece) for piece in line)
    kept = ""
    for words, style in line:
        if cell_len(words) >= room:
            return kept + paint(set_cell_size(words, room - 1) + "…", style)
        kept, room = kept + paint(words, style), room - cell_len(words)
    return kept
