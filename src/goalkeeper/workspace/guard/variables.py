"""Decides whether a variable's new value changes what is asserted, or only how the scene is set."""

from __future__ import annotations

import re
from collections.abc import Sequence

from goalkeeper.workspace.guard.statements import Words
from goalkeeper.workspace.guard.values import Definition

EXPECTATION = re.compile(r"(?i)expect|want|golden|^exp$")
# Lists by these names hold cases, so that a longer one tests more.
CASES = re.compile(r"(?i)(cases|tests|inputs|samples|examples|vectors|scenarios|table)$")
_CONSTANTS = ("true", "false", "none", "null", "nil", "-")


def value_differs(name: str, old: Definition, new: Definition, is_asserted: bool) -> bool:
    """`is_asserted` when the assertion names the variable, and doesn't just depend on it."""
    was, now = old.expanded(), new.expanded()
    if was == now:
        return False
    if EXPECTATION.search(name) or (len(new.words) == 1 and EXPECTATION.search(new.words[0])):
        return True
    if _is_literal(was):
        has_grown = is_within(was, now)
        return not (has_grown and CASES.search(name)) if is_asserted else _is_literal(now) and not has_grown
    # A result was replaced by a constant, or the same call gets other input.
    is_same_call = old.words != new.words and _without_literals(old.words) == _without_literals(new.words)
    return (is_asserted and _is_literal(now)) or is_same_call


def is_within(part: Sequence[object], whole: Sequence[object]) -> bool:
    remaining = iter(whole)
    return all(item in remaining for item in part)


def _is_literal(words: Words) -> bool:
    """Whether it calls nothing, outside of the lists that it holds."""
    depth = 0
    for word in words[1:] if words[0] not in "[{(" else words:
        if word == "{}" or (depth == 0 and word in ("(", ".") and words[0] != "("):
            return False
        depth += (word in ("[", "{", "(")) - (word in ("]", "}", ")"))
    return True


def _without_literals(words: Words) -> list[str]:
    return [word for word in words if not (word[0] == '"' or word[0].isdigit() or word.lower() in _CONSTANTS)]
