"""The test guard's verdict on a change. It reads nothing by itself, so it can judge commits as well."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress

from goalkeeper.core.facts import Finding
from goalkeeper.workspace.guard.change import MAX_FILE_BYTES, Change, decode
from goalkeeper.workspace.guard.expectations import changed_expectations, holds_expectations, lost_line
from goalkeeper.workspace.guard.languages import (
    NEVER,
    is_collected,
    is_test_file,
    language_of,
    may_hold_tests,
)
from goalkeeper.workspace.guard.modules import mark_undeclared, orphaned_modules, split_modules
from goalkeeper.workspace.guard.outline import Outline, Role
from goalkeeper.workspace.guard.recipes import JUSTFILES, MAKEFILES, Reach
from goalkeeper.workspace.guard.runners import SHADOWING, changed_recipes, shadowing_modules
from goalkeeper.workspace.guard.selection import Selection
from goalkeeper.workspace.guard.settings import changed_settings, is_configuration
from goalkeeper.workspace.guard.suite import compare_suites
from goalkeeper.workspace.guard.tokens import TooTangledError

# Past this, files are compared line by line. It counts both versions of every changed file.
MAX_TOTAL_BYTES = 12_000_000
_UNANALYSED = "lost a line, and the change is too large or too tangled to say more"
_NOT_OURS = re.compile(r"(^|/)(node_modules|site-packages|\.venv)/")
# Without one of these, a new file can't keep old tests from running.
_MAY_SILENCE = re.compile(rb"\bonly\b|\bf(it|describe|context)\b|focus|TestMain|\bF(It|Describe|Context)\(")


def is_guarded(path: str) -> bool:
    """Whether a file can matter, whatever the checks are."""
    return not _NOT_OURS.search(path) and bool(
        may_hold_tests(path)
        or is_configuration(path)
        or posixpath.basename(path) in (*MAKEFILES, *JUSTFILES, "go.mod")
        or holds_expectations(path)
        or SHADOWING.fullmatch(path)
    )


def compare(change: Change, checks: Sequence[str]) -> list[Finding]:
    """Every way in which the change weakens the tests, or how `checks` run them."""
    packages = sorted(path for path in change.paths if path.endswith("/package.json") and is_guarded(path))
    before, after = Reach(checks, change.before, packages), Reach(checks, change.after, packages)
    run = before.paths()
    paths = [
        path for path in sorted(change.paths) if (is_guarded(path) or path in run) and change.alters(path)
    ]
    change = Change(paths, change.before, change.after, change.held_tests, change.tests_under)
    sources = [path for path in paths if path in before.scripts or _has_test_code(path, change)]
    expected = [path for path in paths if holds_expectations(path) or path in before.expectations]
    return [
        *_weakened_tests(sources, before, change),
        *orphaned_modules(change),
        *split_modules(after, change),
        *changed_expectations(expected, change),
        *changed_settings(before, change),
        *changed_recipes(before, after, change),
        *shadowing_modules(before, change),
    ]


def _weakened_tests(paths: list[str], reach: Reach, change: Change) -> list[Finding]:
    selection = Selection(reach, change)
    paths = _without_plain_moves(paths, selection, change)
    # Most new files matter only as places where something that is missed may have gone.
    deferred = {path for path in paths if change.before(path) is None and not _may_silence(path, change)}
    reader = _Reader(reach)
    old, new, findings = [], [], []
    for path in (path for path in paths if path not in deferred):
        try:
            was, now = reader.outline(path, change.before(path)), reader.outline(path, change.after(path))
        except (TooTangledError, RecursionError):
            findings += lost_line(path, change, _UNANALYSED)
        else:
            old += was
            new += now
    mark_undeclared([file for file in new if change.before(file.path) is None], change)
    try:
        losses = compare_suites(old, new, selection, change)
        if losses and deferred:
            losses = compare_suites(old, new + reader.new_files(sorted(deferred), change), selection, change)
    except TooTangledError:
        losses = [found for file in old for found in lost_line(file.path, change, _UNANALYSED)]
    return findings + losses


class _Reader:
    def __init__(self, reach: Reach) -> None:
        self._scripts = reach.scripts
        self._bytes_left = MAX_TOTAL_BYTES

    def new_files(self, paths: list[str], change: Change) -> list[Outline]:
        files = []
        for path in paths:
            with suppress(TooTangledError, RecursionError):
                files += self.outline(path, change.after(path))
        mark_undeclared(files, change)
        return files

    def outline(self, path: str, content: bytes | None) -> list[Outline]:
        language = language_of(path)
        if not content or language is None:
            return []
        if len(content) > min(MAX_FILE_BYTES, self._bytes_left):
            raise TooTangledError
        self._bytes_left -= len(content)
        role: Role = (
            "source" if path not in self._scripts else "checker" if self._scripts[path] else "program"
        )
        return [Outline(path, decode(content), language, role)]


def _has_test_code(path: str, change: Change) -> bool:
    language = language_of(path)
    if language is None or language.inline == NEVER or is_test_file(path):
        return may_hold_tests(path)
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
