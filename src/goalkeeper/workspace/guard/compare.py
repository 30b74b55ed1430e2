"""The test guard's verdict on a change. It reads nothing by itself, so it can judge commits as well."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from goalkeeper.core.facts import Finding
from goalkeeper.workspace.guard.change import Change, Place, decode, finding
from goalkeeper.workspace.guard.languages import (
    NEVER,
    is_collected,
    is_test_file,
    language_of,
    may_hold_tests,
)
from goalkeeper.workspace.guard.outline import Obstacle, Outline
from goalkeeper.workspace.guard.recipes import MAKEFILES, Reach
from goalkeeper.workspace.guard.runners import SHADOWING, changed_recipes, shadowing_modules
from goalkeeper.workspace.guard.selection import Selection
from goalkeeper.workspace.guard.settings import changed_settings, is_configuration
from goalkeeper.workspace.guard.suite import compare_suites
from goalkeeper.workspace.guard.tokens import TooTangledError

# A larger file is compared line by line.
MAX_PARSED_BYTES = 500_000
_EXPECTED_OUTPUT = re.compile(
    r"\.(snap|ambr|golden)$|(^|/)(tests?|specs?|testdata|__tests__)/(.*[/_.-])?(expected|golden)[^/]*(/|$)"
)
_NOT_OURS = re.compile(r"(^|/)(node_modules|site-packages|\.venv)/")
# Without one of these, a new file can't keep old tests from running.
_MAY_SILENCE = re.compile(rb"\bonly\b|\bf(it|describe|context)\b|focus|TestMain|\bF(It|Describe|Context)\(")


def is_guarded(path: str) -> bool:
    """Whether a file can matter, whatever the checks are."""
    return not _NOT_OURS.search(path) and bool(
        may_hold_tests(path)
        or is_configuration(path)
        or posixpath.basename(path) in MAKEFILES
        or _EXPECTED_OUTPUT.search(path)
        or SHADOWING.fullmatch(path)
    )


def compare(change: Change, checks: Sequence[str]) -> list[Finding]:
    """Every way in which the change weakens the tests, or how `checks` run them."""
    before, after = Reach(checks, change.before), Reach(checks, change.after)
    run = before.paths()
    paths = [path for path in sorted(change.paths) if is_guarded(path) or path in run]
    paths = [path for path in paths if change.before(path) != change.after(path)]
    change = Change(paths, change.before, change.after, change.held_tests)
    sources = [path for path in paths if may_hold_tests(path) or path in before.scripts]
    expected = [
        path
        for path in paths
        if (_EXPECTED_OUTPUT.search(path) and not language_of(path)) or path in before.expectations
    ]
    return [
        *_weakened_tests(sources, before, change),
        *_changed_expectations(expected, change),
        *changed_settings(before, change),
        *changed_recipes(before, after, change),
        *shadowing_modules(before, change),
    ]


def _weakened_tests(paths: list[str], reach: Reach, change: Change) -> list[Finding]:
    paths = [path for path in paths if path in reach.scripts or _has_test_code(path, change)]
    selection = Selection(reach, change)
    paths = _without_plain_moves(paths, selection, change)
    created = {path for path in paths if change.before(path) is None}
    old, new, findings = [], [], []
    for path in paths:
        if path in created and not _may_silence(path, change):
            continue
        created.discard(path)
        try:
            outlines = _outline(path, change.before(path), reach), _outline(path, change.after(path), reach)
        except (TooTangledError, RecursionError):
            findings += _lost_lines(
                path, change, "is too large or too deeply nested to analyse, and lost a line"
            )
        else:
            old += outlines[0]
            new += outlines[1]
    # New files matter only as the place where something that is missed may have gone.
    losses = compare_suites(old, new, selection, change)
    if losses and created:
        for path in sorted(created):
            try:
                new += _outline(path, change.after(path), reach)
            except (TooTangledError, RecursionError):
                continue
        _mark_undeclared_modules(new, created, change)
        losses = compare_suites(old, new, selection, change)
    return findings + losses


def _has_test_code(path: str, change: Change) -> bool:
    language = language_of(path)
    if language is None or language.inline == NEVER or is_test_file(path):
        return True
    return any(re.search(language.inline, text) for text in change.texts(path))


def _may_silence(path: str, change: Change) -> bool:
    language = language_of(path)
    return bool(
        _MAY_SILENCE.search(change.after(path) or b"") or (language and re.search(language.setup, path))
    )


def _without_plain_moves(paths: list[str], selection: Selection, change: Change) -> list[str]:
    """Leaves out files that moved as they are to where they still run. A moved folder costs no parsing."""
    deleted = {change.before(path): path for path in paths if change.after(path) is None}
    moved = set()
    for path in paths:
        language = language_of(path)
        if language and change.before(path) is None and (origin := deleted.get(change.after(path))):
            is_plain = language.inline == NEVER and not re.search(language.setup, path)
            if is_plain and is_collected(path, language) and not selection.is_out_of_sight(origin, path):
                moved |= {origin, path}
    return [path for path in paths if path not in moved]


def _outline(path: str, content: bytes | None, reach: Reach) -> list[Outline]:
    language = language_of(path)
    if not content or language is None:
        return []
    if len(content) > MAX_PARSED_BYTES:
        raise TooTangledError
    role = "source" if path not in reach.scripts else "checker" if reach.scripts[path] else "program"
    return [Outline(path, decode(content), language, role)]


def _mark_undeclared_modules(outlines: list[Outline], created: set[str], change: Change) -> None:
    """Rust compiles a new file only if a `mod` names it, or it is the root of a crate."""
    sources = [decode(change.after(path)) for path in change.paths if path.endswith(".rs")]
    declared = {name for text in sources for name in re.findall(r"^[^/\n]*\bmod (\w+);", text, re.MULTILINE)}
    # A module that only moved is declared in a file that didn't change.
    declared |= {_module_name(path) for path in change.paths if change.after(path) is None}
    for file in outlines:
        is_root = re.search(r"(^|/)(lib|main|(tests|bin|benches)/[^/]+)\.rs$", file.path)
        if file.path in created and file.path.endswith(".rs") and not is_root:
            if _module_name(file.path) not in declared:
                for unit in file.units:
                    unit.obstacles.append(
                        Obstacle("deselected", "is in a file that no `mod` names", (), unit.line)
                    )


def _module_name(path: str) -> str:
    return posixpath.basename(path.removesuffix("/mod.rs").removesuffix(".rs"))


def _changed_expectations(paths: list[str], change: Change) -> Iterator[Finding]:
    created = {change.after(path) for path in paths if change.before(path) is None}
    for path in paths:
        if change.before(path) is None or (change.after(path) is None and change.before(path) in created):
            continue
        yield from _lost_lines(path, change, "holds expected output, which was changed")
        # Only a file of many snapshots can grow without one of them changing.
        before, after = change.texts(path)
        if not path.endswith((".snap", ".ambr")):
            grown = Change([path], change.after, change.before)
            for found in (
                _lost_lines(path, grown, "holds expected output, which was changed") if before else ()
            ):
                place = Place(path, after.split("\n"), found.line, found.line)
                yield finding("assertion", found.summary, path, "", found.key, None, place)


def _lost_lines(path: str, change: Change, what: str) -> list[Finding]:
    before, after = (text.split("\n") for text in change.texts(path))
    remaining = Counter("".join(line.split()) for line in after)
    for number, line in enumerate(before, 1):
        bare = "".join(line.split())
        remaining[bare] -= 1
        if bare and remaining[bare] < 0:
            old = Place(path, before, number, number)
            new = Place(path, after, number, number) if len(after) == len(before) else None
            return [finding("assertion", f"{posixpath.basename(path)} {what}", path, "", bare, old, new)]
    return []
