"""Colour for the commands that can't wait for rich to load."""

from __future__ import annotations

import os

_CODES = {"bold": 1, "red": 31, "green": 32, "yellow": 33, "cyan": 36, "default": 39}


def paint(words: str, style: str = "bold") -> str:
    """`click.echo` takes the colour off again in a pipe."""
    return words if os.environ.get("NO_COLOR") else f"\x1b[{_CODES[style]}m{words}\x1b[0m"
