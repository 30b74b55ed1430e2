"""Finds what became of each test and helper, through moves and renames."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice

from goalkeeper.workspace.guard.statements import Words
from goalkeeper.workspace.guard.units import Obstacle, Unit

# How many look-alikes are weighed for one test or step. It keeps the work linear.
CANDIDATES = 12


def texts(unit: Unit) -> tuple[Words, ...]:
    return tuple(step.words for step in unit.steps)


def added(old: Iterable[Obstacle], new: Iterable[Obstacle]) -> list[Obstacle]:
    known = {obstacle[:3] for obstacle in old}
    return [obstacle for obstacle in new if obstacle[:3] not in known]


# The surest sign of being the same comes first.
_SIGNS: tuple[Callable[[Unit], object], ...] = (
    lambda unit: (unit.file.path, unit.scope.path, unit.name, texts(unit)),
    lambda unit: (unit.name, texts(unit)),
    lambda unit: (unit.file.path, unit.scope.path, unit.name),
    lambda unit: (unit.file.language.name, texts(unit) or unit.name),
    lambda unit: (unit.file.language.name, unit.name),
)


def pair(old: list[Unit], new: list[Unit]) -> dict[Unit, Unit]:
    pairs: dict[Unit, Unit] = {}
    free = dict.fromkeys(new)
    for sign in _SIGNS:
        bearers: dict[object, dict[Unit, None]] = defaultdict(dict)
        for unit in free:
            bearers[unit.is_test, sign(unit)][unit] = None
        for unit in old:
            if unit not in pairs and (alike := bearers.get((unit.is_test, sign(unit)))):
                pairs[unit] = best = max(islice(alike, CANDIDATES), key=partial(_likeness, unit))
                del alike[best], free[best]
    return pairs | _pair_by_steps([unit for unit in old if unit not in pairs], free)


def _pair_by_steps(old: list[Unit], free: dict[Unit, None]) -> dict[Unit, Unit]:
    """Pairs those that were renamed and changed at once."""
    holders: dict[object, list[Unit]] = defaultdict(list)
    for unit in free:
        for value in _values(unit) if old else ():
            holders[unit.is_test, value].append(unit)
    pairs = {}
    for unit in old:
        values = _values(unit)
        shared = Counter(
            other for value in values for other in holders[unit.is_test, value][:CANDIDATES] if other in free
        )
        for best, count in shared.most_common(1):
            if count * 2 >= len(values):
                pairs[unit] = best
                del free[best]
    return pairs


def _values(unit: Unit) -> dict[Words, None]:
    return dict.fromkeys(unit.names.expand(step.words, step.position) for step in unit.checks()[:200])


def _likeness(unit: Unit, other: Unit) -> tuple[int, ...]:
    return (
        len(set(texts(unit)).intersection(texts(other))),
        -len(added(unit.obstacles, other.obstacles)),
        other.file.path == unit.file.path,
    )
