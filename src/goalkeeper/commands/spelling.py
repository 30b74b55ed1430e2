"""Finding the name that a misspelt word was meant to be."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

_SHORTEST_ABBREVIATION = 4


def near_miss(word: str, names: Collection[str]) -> str:
    """The name that `word` abbreviates or misses by one slip of the hand, or else nothing."""
    for name in names:
        if _one_slip_apart(word, name):
            return name
    if len(word) < _SHORTEST_ABBREVIATION:
        return ""
    return next((name for name in names if name.startswith(word)), "")


def best_guess(word: str, names: Collection[str]) -> str:
    """A looser `near_miss`, for a word that is already known to be wrong."""
    import difflib

    word = word[:40]
    guesses = [name for name in names if word and name.startswith(word)]
    guesses += difflib.get_close_matches(word, list(names), n=1, cutoff=0.65)
    return near_miss(word, names) or next(iter(guesses), "")


def _one_slip_apart(word: str, name: str) -> bool:
    """Whether at most one letter was added, dropped, changed, or swapped with its neighbour."""
    if abs(len(word) - len(name)) > 1:
        return False
    while word and name and word[0] == name[0]:
        word, name = word[1:], name[1:]
    swapped = word[1:2] + word[:1] + word[2:]
    return name in (word[1:], swapped) or name[1:] in (word, word[1:])
