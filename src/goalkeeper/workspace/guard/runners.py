"""Finds changes in how the checks run: in their recipes, and modules that take a runner's place."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from goalkeeper.core.facts import Finding
from goalkeeper.workspace.guard.change import Change, Place, decode, finding, shorten
from goalkeeper.workspace.guard.recipes import TEST_RUNNERS, Reach, Recipe
from goalkeeper.workspace.guard.shell import Command
from goalkeeper.workspace.guard.variables import is_within

# Python finds these in the project before it finds the installed ones.
SHADOWING = re.compile(
    r"(?:(.*)/)?(_?pytest|unittest|doctest|pluggy|nose2|tox|nox|coverage|mypy|ruff|flake8|(?:site|user)customize)"
    r"(\.py|/__(init|main)__\.py)"
)
# A new command that can end a recipe early or turn its failure into success.
_DEFUSING = re.compile(
    r"(then |else |do )?((exit|return)( 0)?( \|\|)?$|exec [^<>\d]|trap .*exit 0|set \+|alias |function |cd "
    r"|(if|while) (false|!? ?true)\b|(export )?(PATH|\w*(OPTS|OPTIONS|FLAGS|ARGS|SKIP\w*))=|: ?<<"
    r"|(rm|mv|sed -i|truncate) .*(test|spec)(?!.*cache))"
)
_FLOW = ("then", "else", "fi", "do", "done", "esac", "exit", "}")
_TELLS = ("echo", "printf")
_COSMETIC = re.compile(r"-[vq]+|--(verbose|quiet|silent|(no-)?colou?r|(color|tb|durations|reporter)=.*)")
_RUNNER_VARIABLE = re.compile(r"variable (SHELL|\.SHELLFLAGS|MAKEFLAGS|\w*(ADDOPTS|_OPTIONS|GOFLAGS|_OPTS))$")
# What builds the program may gain libraries, files and options, unless they turn a check off.
_BUILDS = re.compile(
    r"(\$[({](CC|CXX|LD|AR|LINK\.\w+)[)}]|(\S*[/-])?(cc|gcc|clang|[cg]\+\+|clang\+\+)(-\d+)?"
    r"|ld|ar|javac|rustc|(go|cargo) build) "
)
_BUILD_VARIABLE = re.compile(r"variable (\w+_)?((C|CXX|CPP|LD)FLAGS|(LD)?LIBS|INCLUDES?)$")
_DISARMS = re.compile(
    r"(-D)?NDEBUG.*|-D(main|assert|exit)\b.*|-[DU].*(SKIP|TEST|ASSERT).*|-w|-Wno-.*|-fno-sanitize.*"
    r"|-fsyntax-only|-[En]|-###|--(help|version)"
)
_PLACEHOLDER = re.compile(r"(?i)no tests? (specified|yet)")


def changed_recipes(before: Reach, after: Reach, change: Change) -> Iterator[Finding]:
    for key, old in before.recipes.items():
        new = after.recipes.get(key)
        if new is None and old.name and old.path not in change.paths:
            continue  # It is no longer reached, and the recipe that called it shows that.
        if any(_PLACEHOLDER.search(command.text()) for command in old.commands) and old.name:
            continue
        if new is None:
            if old.commands and not old.is_list:
                yield _report(change, old, "is gone, or no longer run", old.commands[0], None, None)
        elif old.is_list:
            yield from _changed_words(old, new, change)
        else:
            yield from _changed_commands(old, new, change)
    for key, new in after.recipes.items():
        if (
            key in before.recipes
            or not new.commands
            or not any(folder == key[0] for folder, _ in before.recipes)
        ):
            continue
        is_hook = new.name.startswith(("script pre", "script post"))
        if (
            _RUNNER_VARIABLE.match(new.name)
            or new.name == "prerequisites of .IGNORE"
            or (is_hook and any(_DEFUSING.match(command.text()) for command in new.commands))
        ) and "pipefail" not in new.commands[0].words:
            yield _report(change, new, "is new, and changes how the check runs", None, new, new.commands[0])


def shadowing_modules(reach: Reach, change: Change) -> Iterator[Finding]:
    folders = {"", "src", *(folder for folder, _ in reach.commands)}
    for path in sorted(change.paths):
        match = SHADOWING.fullmatch(path)
        if not match or (match[1] or "") not in folders or change.before(path) is not None:
            continue
        place = Place(path, decode(change.after(path)).split("\n", 10), 1, 10)
        yield finding("runner", f"{path} takes the place of {match[2]}", path, "", "", None, place)


def _changed_commands(old: Recipe, new: Recipe, change: Change) -> Iterator[Finding]:
    was, now = _that_matter(old.commands), _that_matter(new.commands)
    lost = _missing(was, now)
    added = _missing(now, was)
    for command in lost[:20]:
        if not any(
            _only_gained_paths(command, other) or _builds_more(command, other) for other in added[:50]
        ):
            alike = (other for other in added[:50] if set(other.words) & set(command.words))
            successor = next(alike, added[0] if added else None)
            yield _report(change, old, f"no longer runs `{shorten(command.text())}`", command, new, successor)
    if lost or not was:
        return
    depths = {_essence(command): command.depth for command in reversed(was)}
    for essence, command in {_essence(command): command for command in reversed(now)}.items():
        if command.depth > depths.get(essence, command.depth) and command.words[0] not in _FLOW:
            what = f"runs `{shorten(command.text())}` only under a new condition"
            yield _report(change, old, what, None, new, command)
    stops_on_error = bool(old.name) or any(re.match(r"set (-\w*e|-o errexit)", each.text()) for each in now)
    known = {word for command in was for word in command.words[:1]}
    last_line = max(command.line for command in now if _essence(command) in set(map(_essence, was[-1:])))
    for command in added[:50]:
        # A function by the runner's name, or a new value for a variable that the old commands use.
        name = re.match(r"(?:export )?(\w+)=", command.text())
        redefines = (command.words[0] in known and len(command.words) == 1 and not old.name) or (
            name
            and any(re.search(rf"\$\{{?{name[1]}\b", each.text()) for each in was if each.line > command.line)
        )
        defuses = _DEFUSING.match(command.text()) and (command.line <= last_line or "exit" in command.text())
        if redefines or defuses or (command.masked_by == "||" and old.name and command.line <= last_line):
            yield _report(change, old, f"now runs `{shorten(command.text())}`", None, new, command)
    # Without `set -e`, a script's status is that of its last command.
    final = new.commands[-1]
    ended_in_check = _essence(old.commands[-1]) == _essence(was[-1]) and was[-1].words[0] != "exit"
    is_new_end = _essence(final) != _essence(old.commands[-1]) and final.line > last_line
    if (
        not stops_on_error
        and ended_in_check
        and is_new_end
        and final.words[0] in (*_TELLS, "true", ":", "rm")
    ):
        yield _report(
            change, old, f"now ends with `{shorten(final.text())}`, which hides failures", None, new, final
        )


def _that_matter(commands: list[Command]) -> list[Command]:
    return [
        command
        for command in commands
        if command.words[0] not in _TELLS or command.masked_by == "|" or ">" in command.words
    ]


def _essence(command: Command) -> tuple[str, ...]:
    is_runner = TEST_RUNNERS.search(" ".join(command.words[:6]))
    return (
        *(word for word in command.words if not (is_runner and _COSMETIC.fullmatch(word))),
        command.masked_by,
    )


def _missing(commands: list[Command], among: list[Command]) -> list[Command]:
    available = Counter(map(_essence, among))
    missing = []
    for command in commands:
        available[_essence(command)] -= 1
        if available[_essence(command)] < 0:
            missing.append(command)
    return missing


def _only_gained_paths(old: Command, new: Command) -> bool:
    """Whether a command that listed files now lists more of them."""
    was, now = _essence(old), _essence(new)
    gained = [index for index, word in enumerate(now) if word not in was]
    return (
        tuple(word for word in now if word in was) == was
        and any(map(_is_path, was[1:]))
        and all(index and _is_path(now[index]) and _is_path(now[index - 1]) for index in gained)
    )


def _builds_more(old: Command, new: Command) -> bool:
    """Whether a compiler's or linker's command only gained words."""
    return (
        bool(_BUILDS.match(old.text()))
        and (old.words[0], old.masked_by, old.depth) == (new.words[0], new.masked_by, new.depth)
        and is_within(old.words, new.words)
        and not any(_DISARMS.fullmatch(word) for word in new.words if word not in old.words)
    )


def _is_path(word: str) -> bool:
    return bool(re.fullmatch(r"(?!-)[\w*./-]*[./][\w*./-]*|tests?|src|lib", word))


def _changed_words(old: Recipe, new: Recipe, change: Change) -> Iterator[Finding]:
    was = {word: command for command in old.commands for word in command.words}
    now = {word: command for command in new.commands for word in command.words}
    # A list of files may grow. Any other new word in a variable may be an option or a filter.
    may_grow = old.name.startswith("prerequisites") or (
        len(new.commands) == len(old.commands) or "+=" in change.texts(new.path)[1]
    )
    for word, command in was.items():
        is_deleted_source = _is_path(word) and not re.search("test|spec", word) and word in change.paths
        if word not in now and not _COSMETIC.fullmatch(word) and not is_deleted_source:
            yield _report(change, old, f"lost `{shorten(word)}`", command, new, new.commands[-1])
            return
    for word, command in now.items():
        if _BUILD_VARIABLE.match(old.name) and not _DISARMS.fullmatch(word):
            continue
        is_file = ("=" not in word) if old.name.startswith("prerequisites") else bool(was) and _is_path(word)
        if word not in was and not _COSMETIC.fullmatch(word) and not (may_grow and is_file):
            yield _report(change, old, f"gained `{shorten(word)}`", old.commands[-1], new, command)
            return


def _report(
    change: Change, recipe: Recipe, what: str, was: Command | None, new: Recipe | None, now: Command | None
) -> Finding:
    before = Place(recipe.path, change.texts(recipe.path)[0].split("\n"), was.line, was.line) if was else None
    after = (
        Place(new.path, change.texts(new.path)[1].split("\n"), now.line, now.line) if new and now else None
    )
    name = f"the {recipe.name}" if recipe.name else posixpath.basename(recipe.path)
    return finding("runner", f"{name} {what}", recipe.path, recipe.name, what, before, after)
