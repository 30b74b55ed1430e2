"""Which tests the checks pick, so that a test can't be moved, renamed or labelled out of their sight."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from goalkeeper.workspace.guard.change import Change, decode
from goalkeeper.workspace.guard.recipes import TEST_RUNNERS, Reach, inside
from goalkeeper.workspace.guard.settings import EXCLUDING, settings_of
from goalkeeper.workspace.guard.units import Obstacle, Unit

CONFIGURATION = (
    *(
        "pytest.ini",
        "pyproject.toml",
        "setup.cfg",
        "tox.ini",
        "package.json",
        ".rspec",
        "pom.xml",
        "build.gradle",
    ),
    *(
        f"{runner}.config.{suffix}"
        for runner in ("jest", "vitest")
        for suffix in ("js", "cjs", "mjs", "ts", "json")
    ),
    *(f".mocharc.{suffix}" for suffix in ("js", "cjs", "json", "yml")),
)
_FILTER = re.compile(
    r"-[kmtg]|--?(run|skip|grep|tag|testNamePattern|test-name-pattern)|-D(test|\w*[gG]roups)"
)
_FILTER_KEY = re.compile(r"(?i)(tags?|groups|grep|testNamePattern)$")
_NEGATION = re.compile(r"\bnot\b|[~!]|(?i:skip|exclu)")
_NAMES_ITSELF_A_TEST = re.compile(r"[._-](test|spec)\.[cm]?[jt]sx?$|(^|/)__tests__/")
_UNITTEST = re.compile(r"\bunittest\b|manage\.py test")
_RUNS_COROUTINES = re.compile(r"(?i)asyncio|anyio|trio|async_?test|twisted|tornado")
_SETUP_FILES = ("conftest.py", "spec_helper.rb")


class _Rules(NamedTuple):
    # The files and folders that checks name, and those that they leave out.
    named: list[str]
    excluded: list[str]
    # Words in filters, which a test must have or must not have.
    wanted: set[str]
    unwanted: set[str]


class Selection:
    def __init__(self, reach: Reach, change: Change) -> None:
        self._reach = reach
        self._change = change
        self._command_text = " ".join(word for _, words in reach.commands for word in words)

    def obstacles(self, old: Unit, new: Unit) -> list[Obstacle]:
        """What keeps a test out of the run in its new place and didn't in the old one."""
        was, now = old.file.path, new.file.path
        effects = []
        if was != now and self.is_out_of_sight(was, now):
            effects.append((f"moved to {now}, where the checks don't collect it", new.line))
        if _is_in_test_case(old) and not _is_in_test_case(new) and _UNITTEST.search(self._command_text):
            effects.append(("is no longer in a TestCase, which unittest needs", new.line))
        if _is_coroutine(new) and not _is_coroutine(old) and not self._runs_coroutine(new):
            effects.append(("is now `async`, and nothing says that it is awaited", new.line))
        name, new_name = " ".join((*old.scope.path, old.name)), " ".join((*new.scope.path, new.name))
        if name != new_name or old.labels.keys() != new.labels.keys():
            before, after = " ".join((name, *old.labels)), " ".join((new_name, *new.labels))
            unwanted = self._rules.unwanted | {
                label for label in new.labels if self._set_up_skips(now, label)
            }
            lost = [word for word in self._rules.wanted if word in before and word not in after]
            gained = [word for word in unwanted if word in after and word not in before]
            effects += [
                (f"is now filtered out by `{word}`", new.labels.get(word, new.line)) for word in lost + gained
            ]
        return [Obstacle("deselected", effect, (), line) for effect, line in sorted(effects)]

    def is_out_of_sight(self, was: str, now: str) -> bool:
        named, excluded = self._rules.named, self._rules.excluded
        if any(_lies_in(was, path) for path in named):
            if not any(_lies_in(now, path) for path in named):
                return True
        elif (
            was.endswith("_spec.rb")
            and was.startswith("spec/")
            and not re.fullmatch(r"spec/.*_spec\.rb", now)
        ):
            return True
        if self._unittest_finds(was) and not self._unittest_finds(now):
            return True
        # Jest and Vitest go by a file's name. Other runners take all of the folder `test`.
        by_folder = re.search(r"(^|/)test/", now) and not re.search("jest|vitest", self._command_text)
        is_named = [bool(_NAMES_ITSELF_A_TEST.search(path)) for path in (was, now)]
        if is_named == [True, False] and not by_folder:
            return True
        return any(_excludes(pattern, now) and not _excludes(pattern, was) for pattern in excluded)

    def _unittest_finds(self, path: str) -> bool:
        """Whether the checks rely on unittest's discovery, and that takes a file by this name."""
        if not _UNITTEST.search(self._command_text) or "pytest" in self._command_text:
            return False
        patterns = re.findall(r" (?:-p|--pattern)[ =](\S+\.py)", self._command_text) or ["test*.py"]
        return any(fnmatchcase(posixpath.basename(path), pattern) for pattern in patterns)

    def _runs_coroutine(self, test: Unit) -> bool:
        """Whether a mark, a base class or a setting has the test awaited, or it has a reason to be async."""
        settings = (decode(self._change.after(name)) for name in CONFIGURATION)
        return bool(
            "await" in test.mentions
            or test.mentions["async"] > 1
            or _RUNS_COROUTINES.search(" ".join((*test.labels, test.scope.shape)))
            or any(re.search(r"(asyncio|anyio)_mode\W+auto|trio_mode", text) for text in settings)
        )

    def _set_up_skips(self, path: str, label: str) -> bool:
        folders = ["/".join(path.split("/")[:depth]) for depth in range(path.count("/") + 1)]
        for name in (posixpath.join(folder, name) for folder in folders for name in _SETUP_FILES):
            text = decode(self._change.after(name))
            if re.search(r"skip|exclu|deselect", text) and re.search(
                rf"[\"':]{re.escape(label)}\b(?!: )|\b{re.escape(label)}: true", text
            ):
                return True
        return False

    @cached_property
    def _rules(self) -> _Rules:
        rules = _Rules([], [], set(), set())
        defaults, runs_all = [], False
        for name in CONFIGURATION:
            for _, key, value in settings_of(name, self._change.after(name)):
                if key == "addopts":
                    _read_arguments(value.split(" ", 1), "", rules)
                elif _FILTER_KEY.search(key):
                    _read_filter(key, value, rules)
                elif EXCLUDING.search(key) and "overage" not in key:
                    rules.excluded.append(value)
                elif key in ("testpaths", "roots", "spec", "include", "testMatch", "testDir"):
                    defaults.append(inside("", value.replace("<rootDir>", ".")) or "")
        for folder, words in self._reach.commands:
            runner = TEST_RUNNERS.search(" ".join(words))
            if runner and not re.match(r"npm|pnpm|yarn|make", runner[0]):
                arguments = words[" ".join(words)[: runner.end()].count(" ") + 1 :]
                count = len(rules.named)
                _read_arguments(list(arguments), folder, rules)
                if len(rules.named) == count:
                    runs_all = runs_all or not folder
                    rules.named.extend([folder] if folder else [])
        if runs_all or not rules.named:
            rules.named.extend(defaults or [""])
        rules.named.extend(self._reach.scripts)
        return rules


def _is_coroutine(unit: Unit) -> bool:
    return unit.statement is not None and unit.statement.words[:2] == ("async", "def")


def _is_in_test_case(unit: Unit) -> bool:
    return bool(re.match(r"class \w+\((?!\)|object\))", unit.scope.shape))


def _read_arguments(words: list[str], folder: str, rules: _Rules) -> None:
    for previous, word in zip(("", *words), words, strict=False):
        option, value = word.split("=", 1) if word.startswith("-") and "=" in word else (previous, word)
        if value.startswith("-"):
            continue
        if _FILTER.fullmatch(option):
            _read_filter(option, value, rules)
        elif option.startswith("-") and EXCLUDING.search(option):
            rules.excluded.append(inside(folder, value) or value)
        elif "=" not in word and re.search(r"[/.]|^(tests?|specs?|src)$", word):
            path, _, names = word.partition("::")
            rules.named.append(inside(folder, path.removesuffix("...")) or "")
            rules.wanted.update(re.findall(r"\w+", names))


def _read_filter(option: str, expression: str, rules: _Rules) -> None:
    for clause in re.split(r"\band\b|,", expression):
        words = set(re.findall(r"\w+", clause)) - {"not", "or"}
        (rules.unwanted if _NEGATION.search(f"{option} {clause}") else rules.wanted).update(words)


def _lies_in(path: str, named: str) -> bool:
    # Of a glob with alternatives, only the plain start can be relied on.
    pattern = re.sub(r"[?+*@!]?[({].*", "*", named).replace("**/", "*")
    return not named or fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*")


def _excludes(pattern: str, path: str) -> bool:
    """Runners take globs, names of folders or regular expressions. What they share is their plain text."""
    pattern = (
        pattern.replace("<rootDir>", "").replace("\\", "").strip("^$/").removeprefix("./").replace("**/", "")
    )
    return bool(pattern) and any(
        fnmatchcase(f"/{path}/", form) for form in (f"*/{pattern}/*", f"*{pattern}/")
    )
