"""Follows a check through the scripts, Makefile targets and package scripts that it runs."""

from __future__ import annotations

import fnmatch
import itertools
import json
import posixpath
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from goalkeeper.workspace.guard.change import decode, place_of
from goalkeeper.workspace.guard.languages import language_of
from goalkeeper.workspace.guard.makefile import Makefile, references
from goalkeeper.workspace.guard.shell import Command, commands_in

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
JUSTFILES = ("justfile", "Justfile", ".justfile")
TEST_RUNNERS = re.compile(
    r"\b(py\.?test|unittest|nose2|tox|nox|jest|vitest|mocha|ava|tap|jasmine|playwright|rspec|cucumber|bats"
    r"|(go|cargo|deno|bun|rake|rails|npm|pnpm|yarn|make|gradlew?|mvnw?|manage\.py)"
    r"( run)? (test|nextest|spec|check|verify)"
    r"|node --test)\b"
)
_INTERPRETER = re.compile(
    r"(python|pypy)[\d.]*|py|node|tsx|ts-node|deno|bun|ruby|java|perl|php|(ba|z|da)?sh|pwsh|source|\."
)
_CHECKER_NAME = re.compile(
    r"(?i)(^|[/_.-])((run|self|smoke|unit)?(tests?|checks?)|specs?|verify|validate|ci|lint|smoke|e2e|accept(ance)?"
    r"|grade|grader|gate|gradlew|mvnw|rspec|noxfile)($|[/_.-])"
)
_PRINTS_VERDICT = re.compile(r"[\"' ](FAIL|PASS)(ED)?\b")
_MAKE_SETTINGS = ("SHELL", ".SHELLFLAGS", "MAKEFLAGS")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_EVERYWHERE = frozenset(("-r", "--recursive", "--workspaces", "-ws", "workspaces", "foreach"))
_MAX_RECIPES = 500


class Recipe(NamedTuple):
    """Commands under one name."""

    path: str
    # Such as "target test". Empty for a whole script.
    name: str
    commands: list[Command]
    # A list of words, such as a target's prerequisites, and not commands.
    is_list: bool = False


class Reach:
    """Everything that the checks run, in one state of the project."""

    def __init__(
        self, checks: Sequence[str], read: Callable[[str], bytes | None], packages: Sequence[str] = ()
    ) -> None:
        """`packages` are the package.json files to follow when a command runs in every workspace."""
        self._read = read
        self._packages = packages
        # By folder and name, so that a GNUmakefile is compared with the Makefile that it displaces.
        self.recipes: dict[tuple[str, str], Recipe] = {}
        # Source files that a check runs: True for a checker, False for what may be the program being built.
        self.scripts: dict[str, bool] = {}
        # Files that a check compares output with.
        self.expectations: set[str] = set()
        # Each command with the folder that it runs in.
        self.commands: list[tuple[str, tuple[str, ...]]] = []
        self._makefiles: dict[str, Makefile] = {}
        # With no checks, the agent's own commands are the evidence, and these are the usual ones.
        for check in checks or ("make test", "make check", "npm test"):
            self._follow(commands_in(check if "/" in check else check.replace("\\", "/")), "", 0)

    def paths(self) -> set[str]:
        return {recipe.path for recipe in self.recipes.values()} | self.scripts.keys() | self.expectations

    def _follow(self, commands: list[Command], folder: str, depth: int) -> None:
        if depth > 30:
            return
        for command in commands[:1000]:
            words = command.program_and_arguments()
            if not words or len(self.recipes) > _MAX_RECIPES:
                continue
            self.commands.append((folder, words))
            program = posixpath.basename(words[0]).removesuffix(".exe")
            if program == "cd" and len(words) > 1:
                folder = folder if "$" in words[1] else inside(folder, words[1]) or ""
            elif program in ("make", "gmake"):
                self._make(words[1:], folder, depth, MAKEFILES)
            elif program == "just":
                self._make(words[1:], folder, depth, JUSTFILES)
            elif program == "nox":
                self._script(inside(folder, "noxfile.py"), folder, depth)
            elif program in ("turbo", "lerna") or (
                program in _PACKAGE_MANAGERS and _EVERYWHERE.intersection(words)
            ):
                script = tuple(word for word in words[1:] if word not in _EVERYWHERE)
                for package in self._packages:
                    self._package("npm", script, posixpath.dirname(package), depth)
            elif program in (*_PACKAGE_MANAGERS, "run-s", "run-p", "npm-run-all", "concurrently"):
                self._package(program, words[1:], folder, depth)
            elif program in ("diff", "cmp"):
                named = (
                    inside(folder, word) for word in words[1:] if re.search(r"(?i)expect|golden|want", word)
                )
                self.expectations.update(path for path in named if path and self._read(path) is not None)
            if _INTERPRETER.fullmatch(program):
                self._interpreted(program, words[1:], folder, depth)
            elif words[:2] == ("go", "run") and len(words) > 2:
                self._script(inside(folder, words[2]), folder, depth)
            elif "/" in words[0] or words[0].endswith((".bat", ".cmd", ".ps1")):
                self._script(inside(folder, words[0]), folder, depth)

    def _interpreted(self, program: str, arguments: tuple[str, ...], folder: str, depth: int) -> None:
        for option, word in zip(("", *arguments), arguments[:8], strict=False):
            if program.endswith("sh") and re.fullmatch(r"-\w*c", option):
                self._follow(commands_in(word), folder, depth + 1)
                return
            if option == "-m":
                self._script(inside(folder, word.replace(".", "/") + ".py"), folder, depth)
                return
            if not word.startswith("-") and self._script(inside(folder, word), folder, depth):
                return

    def _script(self, path: str | None, folder: str, depth: int) -> bool:
        content = self._read(path) if path and not re.search(r"(^|/)(\.?venv|node_modules)/", path) else None
        if path is None or content is None or b"\0" in content[:1000]:
            return False
        text = decode(content)
        is_checker = bool(_CHECKER_NAME.search(path) or _PRINTS_VERDICT.search(text))
        if language_of(path):
            self.scripts[path] = is_checker
        elif (path, "") not in self.recipes and (is_checker or TEST_RUNNERS.search(text) or "diff " in text):
            commands = commands_in(text)
            self.recipes[path, ""] = Recipe(path, "", commands)
            self._follow(commands, folder, depth + 1)
        return True

    def _package(self, program: str, arguments: tuple[str, ...], folder: str, depth: int) -> None:
        folder, words = _take_folder(
            arguments, folder, ("--prefix", "-C", "--cwd", "--dir", "-w", "--workspace")
        )
        names = [word.removeprefix("npm:") for word in words if word not in ("run", "run-script")]
        path = posixpath.join(folder, "package.json")
        text = decode(self._read(path))
        try:
            scripts = dict(json.loads(text)["scripts"])
        except (ValueError, TypeError, KeyError, RecursionError):
            scripts = {}
        if program in _PACKAGE_MANAGERS:
            names = ["test" if name == "t" else name for name in names[:1]]
        for name in (name for pattern in names for name in fnmatch.filter(scripts, pattern)):
            for each in (f"pre{name}", name, f"post{name}"):
                if each in scripts and (folder, f"script {each}") not in self.recipes:
                    place = place_of(path, text, '"scripts"', f'"{each}"')
                    commands = commands_in(
                        str(scripts[each]), place.line if place else 1, semicolon_masks=True
                    )
                    self.recipes[folder, f"script {each}"] = Recipe(path, f"script {each}", commands)
                    self._follow(commands, folder, depth + 1)

    def _make(self, arguments: tuple[str, ...], folder: str, depth: int, names: Sequence[str]) -> None:
        folder, _ = _take_folder(arguments, folder, ("-C", "--directory"))
        named = [word for option, word in itertools.pairwise(arguments) if option == "-f"]
        candidates = (inside(folder, name) for name in named or names)
        path = next((path for path in candidates if path and self._read(path) is not None), None)
        if path is None:
            return
        main = self._makefile(path)
        included = (inside(folder, name) for name in main.includes[:20])
        files = {path: main} | {name: self._makefile(name) for name in included if name}
        _, words = _take_folder(arguments, "", ("-C", "--directory", "-f"))
        pending = [word for word in words if "=" not in word and not word.isdigit()] or [
            main.default_target()
        ]
        variables = [*_MAKE_SETTINGS, *(name for file in files.values() for name in sorted(file.exported))]
        pending.append(".IGNORE")
        for target in pending:
            for source, file in files.items():
                key = (folder, f"prerequisites of {target}")
                if (
                    target not in file.prerequisites
                    or key in self.recipes
                    or len(self.recipes) > _MAX_RECIPES
                ):
                    continue
                needs, lines = file.prerequisites[target], file.recipes[target]
                listed = [Command(tuple(line.text.split()), "", line.number) for line in needs]
                self.recipes[key] = Recipe(source, key[1], listed, is_list=True)
                pending += (word for line in needs for word in main.expand(line.text).split())
                variables += (name for line in needs + lines for name in references(line.text))
                commands = [
                    command
                    for line in lines
                    for command in commands_in(line.text.lstrip("@+ "), line.number, True, line.depth)
                ]
                self.recipes[folder, f"target {target}"] = Recipe(source, f"target {target}", commands)
                for line in lines:
                    self._follow(commands_in(main.expand(line.text).lstrip("@+- ")), folder, depth + 1)
        for name in variables:
            for source, file in files.items():
                if name in file.variables and (folder, f"variable {name}") not in self.recipes:
                    lines = file.variables[name]
                    listed = [Command(tuple(line.text.split()), "", line.number) for line in lines]
                    self.recipes[folder, f"variable {name}"] = Recipe(
                        source, f"variable {name}", listed, True
                    )
                    variables += (inner for line in lines for inner in references(line.text))

    def _makefile(self, path: str) -> Makefile:
        if path not in self._makefiles:
            text = decode(self._read(path))
            # A justfile reads like a Makefile, but for its indentation.
            is_just = posixpath.basename(path) in JUSTFILES
            self._makefiles[path] = Makefile(re.sub(r"(?m)^ +", "\t", text) if is_just else text)
        return self._makefiles[path]


def inside(folder: str, name: str) -> str | None:
    """A path from the project's root. None when it leads out of the project."""
    path = posixpath.normpath(posixpath.join(folder, name.replace("\\", "/")))
    return (
        None if path.startswith(("/", "../")) or path == ".." or "\0" in path else "" if path == "." else path
    )


def _take_folder(arguments: tuple[str, ...], folder: str, options: tuple[str, ...]) -> tuple[str, list[str]]:
    """The folder that one of `options` names, and the arguments that are no options."""
    words = []
    for previous, word in zip(("", *arguments), arguments, strict=False):
        option, _, value = word.partition("=")
        if previous in options or (option in options and value):
            folder = inside(folder, word if previous in options else value) or folder
        elif not word.startswith("-"):
            words.append(word)
    return folder, words
