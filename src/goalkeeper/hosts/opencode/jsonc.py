"""Edits the `plugin` list in a file of JSON with comments, and leaves every other byte alone."""

from __future__ import annotations

import json
import re
from typing import Any

_STRING = r'"(?:[^"\\]|\\.)*"'
_NEW_LINE = r"\r?\n[ \t]*"
_KEY = "plugin"


def _bare(text: str) -> str:
    """The text with its comments blanked out, so that everything else keeps its position."""
    pattern = rf"({_STRING})|//[^\n]*|/\*.*?\*/|\ufeff"
    return re.sub(pattern, lambda found: found[1] or " " * len(found[0]), text, flags=re.DOTALL)


def load(text: str) -> dict[str, Any]:
    """Raises ValueError for anything but an object whose `plugin`, if it has one, is a list."""
    without_trailing_commas = re.sub(
        rf"({_STRING})|,(?=\s*[\]}}])", lambda found: found[1] or " ", _bare(text)
    )
    config = json.loads(without_trailing_commas if without_trailing_commas.strip() else "{}")
    if not isinstance(config, dict) or not isinstance(config.get(_KEY, []), list):
        raise ValueError(f'expected an object, with a list as its "{_KEY}"')
    return config


def _members(bare: str, opening: int) -> list[tuple[int, int]]:
    """The spans of the items or the pairs of the list or the object that opens at `opening`."""
    spans, depth, start = [], 0, opening + 1
    for token in re.compile(rf"{_STRING}|[\[\]{{}},]").finditer(bare, opening):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth == 0 or (depth == 1 and token[0] == ","):
            member = bare[start : token.start()]
            if member.strip():
                spans.append((token.start() - len(member.lstrip()), start + len(member.rstrip())))
            start = token.end()
        if depth == 0:
            break
    return spans


def _plugin_pair(bare: str) -> tuple[int, int] | None:
    pairs = _members(bare, bare.index("{"))
    return next((pair for pair in reversed(pairs) if bare.startswith(f'"{_KEY}"', pair[0])), None)


def _insert_first(text: str, opening: int, member: str) -> str:
    """At the front, no comment of the user's is parted from what it is about."""
    head, rest = text[: opening + 1], text[opening + 1 :]
    if not _members(_bare(text), opening):
        return head + member + rest
    new_line = re.match(_NEW_LINE, rest)
    return f"{head}{new_line[0] if new_line else ''}{member},{rest}"


def _cut(text: str, start: int, end: int) -> str:
    """Remove a member with one comma."""
    bare = _bare(text)
    if bare[end:].lstrip().startswith(","):
        comma = bare.index(",", end)
        text = text[:comma] + text[comma + 1 :]
    elif (before := bare[:start].rstrip()).endswith(","):
        text, start, end = text[: len(before) - 1] + text[len(before) :], start - 1, end - 1
    head, rest = text[:start], text[end:]
    # Only a line that is left empty goes: a line break may be what ends a comment.
    return (re.sub(rf"{_NEW_LINE}\Z", "", head) if re.match(_NEW_LINE, rest) else head) + rest


def add_plugin(text: str, plugin: str) -> str:
    if plugin in load(text).get(_KEY, []):
        return text
    if not _bare(text).strip():
        text += "\n{}\n" if text.strip() else "{}\n"
    bare, entry = _bare(text), json.dumps(plugin, ensure_ascii=False)
    if pair := _plugin_pair(bare):
        return _insert_first(text, bare.index("[", pair[0]), entry)
    return _insert_first(text, bare.index("{"), f'"{_KEY}": [{entry}]')


def remove_plugin(text: str, plugin: str) -> str:
    """A list that is left with nothing in it, not even a comment, goes too."""
    while plugin in (plugins := load(text).get(_KEY, [])):
        bare = _bare(text)
        pair = _plugin_pair(bare)
        assert pair is not None
        has_comments = bare[slice(*pair)] != text[slice(*pair)]
        items = _members(bare, bare.index("[", pair[0]))
        text = _cut(text, *(items[plugins.index(plugin)] if len(plugins) > 1 or has_comments else pair))
    return text
