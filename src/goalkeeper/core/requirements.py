"""The list items of an objective, each of which is a requirement of its own."""

from __future__ import annotations

import re

_ITEM = r"(?:(?:[-*+]|[0-9]{1,3}[.)])(?:\s+|$)|[•◦▪‣●☐☑]\s*|(?=\[[ xX]\]\s))(?:\[[ xX]\](?:\s+|$))?"
_FENCE = r"`{3,}(?=[^`]*$)|~{3,}"
_RULE_OR_HEADING = r"(?:[-*_]\s*){3,}$|#{1,6}\s"
# One space more than the item above is sloppy alignment; two start a nested list.
_NESTING_INDENT = 2


def list_items(objective: str) -> list[str]:
    """The top-level items, each on one line, without nested items and fenced code."""
    items: list[list[str]] = []
    list_indent: int | None = None  # of the last top-level item, while its list lasts
    in_item_text = False
    after_blank = False
    for indent, line in _lines_outside_fences(objective):
        nested = list_indent is not None and indent >= list_indent + _NESTING_INDENT
        if not line:
            after_blank = True
            continue
        if re.match(_RULE_OR_HEADING, line):
            in_item_text = False
            list_indent = list_indent if nested else None
        elif marker := re.match(_ITEM, line):
            in_item_text = not nested or (in_item_text and _lost_its_indent(objective, items, line))
            if in_item_text:
                items.append([line[marker.end() :]])
                list_indent = indent
        elif not nested and (after_blank or line.endswith(":")):
            list_indent, in_item_text = None, False
        elif in_item_text:
            items[-1].append(line)
        after_blank = False
    return [text for lines in items if (text := " ".join(lines).strip())]


def _lost_its_indent(objective: str, items: list[list[str]], line: str) -> bool:
    """Whether this is `2.` after a `1.` that only looks outdented because the objective was trimmed."""
    return len(items) == 1 and objective[:2] in ("1.", "1)") and line[:2] == f"2{objective[1]}"


def _lines_outside_fences(text: str) -> list[tuple[int, str]]:
    """Each line's indent and text. A fenced block counts as a blank line."""
    lines = []
    fence = ""
    for raw in re.split(r"\r\n?|\n", text):
        line = raw.strip()
        if fence:
            if line.startswith(fence) and not line.strip(fence[0]):
                fence = ""
        elif line.startswith(("```", "~~~")) and (opening := re.match(_FENCE, line)):
            fence = opening[0]
            lines.append((0, ""))
        else:
            margin = raw[: len(raw) - len(raw.lstrip())]
            lines.append((len(margin.expandtabs(4)), line))
    return lines
