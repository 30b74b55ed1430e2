"""Reads what a statement imports, and what it puts a mock over."""

from __future__ import annotations

import posixpath
import re
from itertools import pairwise
from typing import NamedTuple

from goalkeeper.workspace.guard.statements import Statement
from goalkeeper.workspace.guard.tokens import is_word

_PATCHES = frozenset(("patch", "setattr", "spyOn", "stub"))
# These see a statement's words with a space between them. A string has only its opening quote.
_RUBY_STUB = re.compile(
    r"^(?:allow|expect)(?:_any_instance_of)? (?:\w+ :: )*(\S+) \. to receive(?: :|_messages) (\S+)"
    r"|^(?:\w+ :: )*(\S+) (?:\. any_instance )?\. (?:stubs?|expects) : (\S+)"
)
_REPLACEMENT = re.compile(r"(?:\w+ \. )*?(\w+) \. (?:prototype \. )?(\w+) = (?!=)")
_MODULE_MOCK = re.compile(r'(?:jest|vi) \. (?:mock|doMock|unstable_mockModule) \( (?:import \( )?"(\.\S*)')
_CALLS_THROUGH = frozenset(("and_call_original", "and_wrap_original", "callThrough", "wraps", "spy"))
_KEEPS_THE_REST = frozenset(("requireActual", "importActual", "importOriginal"))
_FAKES = re.compile(r"\b(mock(Impl|Return|Resolved|Rejected)|returnValue|callFake|resolveTo)")


class Mock(NamedTuple):
    # The last part of a module's, class's or object's name, or the path of a JavaScript module.
    owner: str
    # Empty for everything in the module.
    name: str
    line: int
    # Whether it is made by a call such as `patch`, which can mean nothing else.
    is_patch: bool


def mocks_in(statement: Statement, path: str) -> list[Mock]:
    """Those in its attributes and blocks too."""
    return [
        Mock(owner, name, part.line, bool(_PATCHES.intersection(part.words)))
        for part in (*statement.attributes, *statement.descendants())
        if "." in part.words or _PATCHES.intersection(part.words)
        for owner, name in _targets(part, path)
    ]


def _targets(statement: Statement, path: str) -> list[tuple[str, str]]:
    words = statement.words[:200]
    text = " ".join(words)
    if _CALLS_THROUGH.intersection(words[2:]):
        return []
    if module := _MODULE_MOCK.match(text):
        factory = [word for part in statement.descendants() for word in part.words]
        is_partial = _KEEPS_THE_REST.intersection(factory)
        names = [key for key, sign in pairwise(factory) if sign == ":"]
        return [(_module(module[1], path), name) for name in (names if is_partial else [""])]
    if stub := _RUBY_STUB.match(text):
        return [(stub[1] or stub[3], stub[2] or stub[4])]
    if replaced := _REPLACEMENT.match(text):
        return [(replaced[1], replaced[2])]
    start = next((index for index, word in enumerate(words) if word in _PATCHES), len(words))
    if (
        words[start : start + 1] == ("spyOn",)
        and re.search(r"\b(jest|vi) \.", text)
        and not _FAKES.search(text)
    ):
        return []
    # As in `patch("app.add")` and `setattr(app, "add", fake)`.
    for index in range(start + 2, len(words)):
        if words[index][0] == '"':
            *owners, name = words[index][1:].split(".")
            return [(owners[-1] if owners else words[index - 2], name)] if name else []
    return []


def imports_in(statement: Statement, path: str) -> dict[str, str]:
    """The module that each imported name comes from."""
    words = statement.words
    if path.endswith(".py"):
        start = words.index("import") if "import" in words else len(words)
        source = "".join(words[1:start])
        entries = (entry.split(" as ") for entry in " ".join(words[start + 1 :]).strip("( )").split(" , "))
        return {entry[-1].split(" ")[0]: source or entry[0].replace(" ", "") for entry in entries}
    source = next((_module(word[1:], path) for word in words if word[0] == '"'), "")
    return dict.fromkeys(filter(is_word, words[1:]), source)


def _module(specifier: str, path: str) -> str:
    """The same for each way of naming one of the project's JavaScript modules."""
    if not specifier.startswith("."):
        return specifier
    target = posixpath.normpath(posixpath.join(posixpath.dirname(path), specifier))
    return "./" + re.sub(r"(/index)?(\.[cm]?[jt]sx?)?$", "", target)
