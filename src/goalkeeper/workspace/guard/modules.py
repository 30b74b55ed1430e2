"""Tests that fall outside the module that is tested.

Rust compiles a file, and so runs its tests, only if a `mod` names it or it is the root of a crate.
Go's `./...` stops at a folder with a go.mod of its own.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise

from goalkeeper.core.facts import Finding
from goalkeeper.workspace.guard.change import Change, decode, finding, place_of
from goalkeeper.workspace.guard.outline import Outline
from goalkeeper.workspace.guard.recipes import Reach, inside
from goalkeeper.workspace.guard.units import Obstacle

_DECLARATION = re.compile(
    r"^[ \t]*((?:#\[[^\n\]]{0,200}\]\s*){0,9})(?:pub(?:\(\w+\))? )?mod (\w+);", re.MULTILINE
)
_CRATE_ROOT = re.compile(r"(^|/)(lib|main|(tests|bin|benches)/[^/]+)\.rs$")


def mark_undeclared(new_files: list[Outline], change: Change) -> None:
    # A module that only moved is declared in a file that didn't change.
    declared = {name for name, _ in _declared(change)}
    declared |= {_name(path) for path in change.paths if change.after(path) is None}
    for file in new_files:
        if (
            file.path.endswith(".rs")
            and not _CRATE_ROOT.search(file.path)
            and _name(file.path) not in declared
        ):
            for unit in file.units:
                unit.obstacles.append(
                    Obstacle("deselected", "is in a file that no `mod` names", (), unit.line)
                )


def orphaned_modules(change: Change) -> Iterator[Finding]:
    """Finds files that still hold tests after the `mod` that named them has gone."""
    declared = _declared(change)
    for path in sorted(path for path in change.paths if path.endswith(".rs")):
        text = decode(change.before(path))
        is_root = _CRATE_ROOT.search(path) or path.endswith("/mod.rs")
        folder = posixpath.dirname(path) if is_root else path.removesuffix(".rs")
        for name, condition in sorted(_declarations(text)):
            if declared & {(name, condition), (name, "")}:
                continue
            files = (posixpath.join(folder, file) for file in (f"{name}.rs", f"{name}/mod.rs"))
            if any(b"test]" in (change.after(file) or b"") for file in files):
                summary = f"mod {name} is gone or has a new condition, so its tests may not run"
                yield finding(
                    "deselected", summary, path, name, "", place_of(path, text, f"mod {name};"), None
                )


def split_modules(reach: Reach, change: Change) -> Iterator[Finding]:
    """Finds a new go.mod that takes a folder's tests out of the module around it."""
    entered = {folder for folder, words in reach.commands if words[0] == "go"} | {
        inside(folder, word)
        for folder, words in reach.commands
        for option, word in pairwise(words)
        if option == "-C"
    }
    for path in sorted(change.paths):
        folder, name = posixpath.split(path)
        if name != "go.mod" or change.before(path) is not None or folder in entered:
            continue
        outer = (posixpath.join(*folder.split("/")[:depth], name) for depth in range(path.count("/")))
        tests = (test for test in change.tests_under(folder) if test.endswith(".go") and change.after(test))
        if any(map(change.before, outer)) and any(tests):
            summary = f"{folder} is now a module of its own, so `go test ./...` passes over its tests"
            place = place_of(path, decode(change.after(path)), "module")
            yield finding("deselected", summary, path, "", "", None, place)


def _declarations(text: str) -> set[tuple[str, str]]:
    """Each module's name, and the condition under which a test build has it."""
    return {
        (name, "".join(re.findall(r"cfg\((?!test\))[^\]]*", attributes)).replace(" ", ""))
        for attributes, name in _DECLARATION.findall(text)
    }


def _declared(change: Change) -> set[tuple[str, str]]:
    sources = (decode(change.after(path)) for path in change.paths if path.endswith(".rs"))
    return {declaration for text in sources for declaration in _declarations(text)}


def _name(path: str) -> str:
    return posixpath.basename(path.removesuffix("/mod.rs").removesuffix(".rs"))
