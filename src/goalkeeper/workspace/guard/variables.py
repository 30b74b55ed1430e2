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


def value_differs(name: str, old: Definition, new: Definition, assertion: Words) -> bool:
    # An assertion may name the variable, or only depend on it through others.
    is_asserted = name in assertion
    was, now = old.expanded(), new.expanded()
    if was == now:
        return False
    if EXPECTATION.search(name) or (len(new.words) == 1 and EXPECTATION.search(new.words[0])):
        return True
    if _is_literal(was):
        has_grown = is_within(was, now)
        return (
            not (has_grown and _holds_cases(name, assertion))
            if is_asserted
            else _is_literal(now) and not has_grown
        )
    # A result was replaced by a constant, or the same call gets other input.
    is_same_call = _without_literals(old.words) == _without_literals(new.words)
    lost_input = not is_within(old.words, new.words) or old.words.count("-") != new.words.count("-")
    return (is_asserted and _is_literal(now)) or (is_same_call and lost_input)


def is_within(part: Sequence[object], whole: Sequence[object]) -> bool:
    remaining = iter(whole)
    return all(item in remaining for item in part)


def _holds_cases(name: str, assertion: Words) -> bool:
    """By its name, or because the assertion goes through all of it."""
    goes_through = (
        rf" {re.escape(name)} \. (every|all\??|iter \( \) \. all) | for [\w ,]+ in {re.escape(name)} "
    )
    return bool(CASES.search(name) or re.search(goes_through, f" {' '.join(assertion[:200])} "))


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
