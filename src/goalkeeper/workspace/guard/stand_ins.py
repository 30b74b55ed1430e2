"""Finds a fake that has taken the place of the code that a test asserts on, or of `expect` itself."""

from __future__ import annotations

import posixpath
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from goalkeeper.core.facts import Finding
from goalkeeper.workspace.guard.change import MAX_FILE_BYTES, Change, Place, decode, finding, shorten
from goalkeeper.workspace.guard.languages import language_of
from goalkeeper.workspace.guard.mocks import Mock
from goalkeeper.workspace.guard.outline import Outline
from goalkeeper.workspace.guard.statements import Words
from goalkeeper.workspace.guard.tokens import TooTangledError, is_word
from goalkeeper.workspace.guard.units import Unit

# Tests fake these to set the scene, and may call them for the value that they expect.
_SCENERY = sys.stdlib_module_names | {"Time", "Date", "DateTime", "File", "ENV", "Math", "console", "process"}
_SHIM = re.compile(r"compat|six|backport|vendor|polyfill")
_MAX_FILES = 50


class _Call(NamedTuple):
    name: str
    # What it is called on, if anything.
    receiver: str
    # The names by which a mock may know where it comes from.
    owners: frozenset[str]


class StandIn(NamedTuple):
    effect: str
    name: str
    place: Place


class StandIns:
    def __init__(self, before: Sequence[Outline], change: Change) -> None:
        self._change = change
        self._old_helpers = {name for file in before for name in file.helpers}
        self._old_shared = {mock[:2] for file in before for mock in _shared_mocks(file)}

    def in_test(self, old: Unit, new: Unit) -> Iterator[StandIn]:
        known = {mock[:2] for mock in _mocks_around(old)} | self._old_shared
        for mock in _mocks_around(new):
            # A test may reach what it patches in its own body by any name.
            by_name = mock in new.mocks and mock.is_patch
            if mock[:2] not in known and (name := _mocked(old, mock, by_name=by_name)):
                yield StandIn(f"now calls a mock of {name}", name, new.file.place(mock.line))
        if old.file.imports != new.file.imports:
            yield from self._rebound(old, new)
        if old.file.path == new.file.path:
            yield from self._local(old, new)

    def in_set_up(self, after: Sequence[Outline]) -> Iterator[Finding]:
        """Finds the mocks that a set-up file puts over the tests in other files, changed or not."""
        for file in after:
            for mock in _shared_mocks(file)[:_MAX_FILES]:
                if mock[:2] in self._old_shared or mock.owner in _SCENERY:
                    continue
                for test in self._old_tests(file, mock):
                    is_new = mock[:2] not in {known[:2] for known in _mocks_around(test)}
                    if is_new and (name := _mocked(test, mock)):
                        summary = f"{shorten(test.name)} in {test.file.path} now calls a mock of {name}"
                        yield finding(
                            "assertion", summary, file.path, "", mock[:2], None, file.place(mock.line)
                        )
                        break

    def _old_tests(self, set_up: Outline, mock: Mock) -> Iterator[Unit]:
        """The tests within a set-up file's reach, in the files that mention what is mocked."""
        folder = posixpath.dirname(set_up.path) if set_up.language.name == "Python" else ""
        clues = [word.encode() for word in (posixpath.basename(mock.owner), mock.name)]
        files_left = _MAX_FILES
        for path in self._change.tests_under(folder):
            content = (self._change.before(path) or b"") if language_of(path) is set_up.language else b""
            if len(content) <= MAX_FILE_BYTES and all(clue in content for clue in clues):
                with suppress(TooTangledError, RecursionError):
                    units = Outline(path, decode(content), set_up.language).units
                    yield from (unit for unit in units if unit.is_test)
                files_left -= 1
                if not files_left:
                    return

    def _rebound(self, old: Unit, new: Unit) -> Iterator[StandIn]:
        """Finds a name that came from the project and now comes from the standard library."""
        for name in sorted({call.receiver or call.name for call in _calls(old)}):
            was, now = old.file.imports.get(name), new.file.imports.get(name)
            if not was or not now or was == now or _SHIM.search(was):
                continue
            is_standard = now.startswith("node:") or (
                new.file.language.name == "Python" and now.partition(".")[0] in sys.stdlib_module_names
            )
            if is_standard and self._is_ours(was, old.file) and not self._is_ours(now, new.file):
                effect = f"now calls {name} from {now}, not from {was}"
                yield StandIn(effect, name, new.file.place(new.file.imported.get(name, new.line)))

    def _is_ours(self, module: str, importer: Outline) -> bool:
        here = posixpath.dirname(importer.path)
        return module.startswith(".") or any(
            read(posixpath.join(folder, module.replace(".", "/") + ending)) is not None
            for folder in ("", "src", here, posixpath.dirname(here))
            for ending in (".py", "/__init__.py")
            for read in (self._change.before, self._change.after)
        )

    def _local(self, old: Unit, new: Unit) -> Iterator[StandIn]:
        for name, before in _called(old).items():
            is_foreign = name in old.file.imported or name.startswith(("assert", "expect"))
            is_method = before in (".", "::") and not name.startswith("assert")
            if is_method or not is_foreign or name in self._old_helpers:
                continue
            if not old.names.find(name, len(old.names)) and (place := _fake(name, new)):
                yield StandIn(f"now calls a local stand-in for {name}", name, place)


def _shared_mocks(file: Outline) -> list[Mock]:
    """Those that a set-up file puts in place for every test."""
    if not re.search(file.language.setup, file.path):
        return []
    hooks = (unit for unit in file.units if unit.name.startswith("pytest_"))
    return file.root.mocks + [mock for hook in hooks for mock in hook.mocks]


def _mocks_around(test: Unit) -> list[Mock]:
    owners = (test, *test.file.helpers_of(test))
    own = [mock for unit in owners for mock in unit.mocks]
    return (own + [mock for scope in test.scope.lineage() for mock in scope.mocks])[:200]


def _mocked(test: Unit, mock: Mock, by_name: bool = False) -> str:
    """The name of what the test's assertions call and the mock replaces, if there is any."""
    if by_name and mock.name in _called(test):
        return mock.name
    for call in _calls(test) if mock.owner not in _SCENERY else ():
        if mock.name in ("", call.name) and mock.owner in call.owners:
            return call.name
    return ""


def _asserted(test: Unit) -> list[Words]:
    return [test.names.expand(step.words, step.position, depth=1) for step in test.checks()[:200]]


def _called(test: Unit) -> dict[str, str]:
    """The names that the assertions call, each with the word before it."""
    return {
        word: before
        for words in _asserted(test)
        for before, word, after in zip(("", *words), words, words[1:], strict=False)
        if after == "(" or (after == "." and word == "assert")
    }


def _calls(test: Unit) -> Iterator[_Call]:
    # Ruby's calls are spelled without parentheses.
    is_ruby = test.file.language.name == "Ruby"
    for words in dict.fromkeys((*_asserted(test), *(step.words for step in test.checks()[:200]))):
        for index, name in enumerate(words[:500]):
            is_method = index > 1 and words[index - 1] == "."
            if is_word(name) and (is_method if is_ruby else words[index + 1 : index + 2] == ("(",)):
                receiver = _receiver(words, index - 2) if is_method else ""
                module = test.file.imports.get(receiver or name, "")
                parts = module.split(".") if test.file.language.name == "Python" else [module]
                yield _Call(name, receiver, frozenset((receiver, *parts)) - {""})


def _receiver(words: Words, end: int) -> str:
    """The name in `Cart`, `Cart(1)` or `Cart.new`, which ends at the given word."""
    depth = 0
    for index in range(end, -1, -1):
        depth += (words[index] == ")") - (words[index] == "(")
        if depth == 0 and words[index] not in ("(", ".", "new"):
            return words[index]
    return ""


def _fake(name: str, test: Unit) -> Place | None:
    """Where the test's file defines a function by that name that asserts nothing."""
    for helper in test.file.helpers.get(name, ()):
        if not helper.checks():
            return helper.place()
    definition = test.names.find(name, len(test.names))
    if definition and {"lambda", "=>", "{}"}.intersection(definition.words):
        return test.file.place(definition.line, definition.end)
    return None
