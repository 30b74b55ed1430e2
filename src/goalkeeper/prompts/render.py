"""Fills in the Markdown templates beside this file, or the user's own versions of them."""

from __future__ import annotations

import os

from goalkeeper.core.errors import GoalkeeperError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class TemplateError(GoalkeeperError):
    """A template can't be read, or names a value that doesn't exist."""


def escape(text: str) -> str:
    """Keep foreign text from opening or closing the tags around it."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def render(name: str, value_of: Callable[[str], str | None], overrides: str = "") -> str:
    """Replace each `{name}`. Values are never searched for more, and a line left empty is dropped."""
    path = os.path.join(overrides, f"{name}.md")
    if not (overrides and os.path.exists(path)):
        path = os.path.join(os.path.dirname(__file__), f"{name}.md")
    try:
        with open(path, encoding="utf-8") as file:
            template = file.read().removeprefix("\ufeff").strip()
    except (OSError, UnicodeError) as error:
        raise TemplateError(f"The prompt {path} can't be read as UTF-8: {error}") from error
    if not template:
        raise TemplateError(f"The prompt {path} is empty.")

    def fill(piece: str) -> str:
        key, brace, rest = piece.partition("}")
        if not (brace and key.isidentifier()):
            return "{" + piece
        value = value_of(key)
        if value is None:
            raise TemplateError(f"The prompt {path} uses {{{key}}}, which doesn't exist.")
        return value + rest

    lines = []
    for line in template.split("\n"):
        start, *pieces = line.split("{")
        filled = (start + "".join(map(fill, pieces))).strip(" ") if pieces else line
        if filled or not line:
            lines.append(filled)
    return "\n".join(lines)
