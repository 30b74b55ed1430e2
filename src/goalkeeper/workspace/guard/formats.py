"""Configuration files as flat settings: a dotted key, and the values under it."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress

from goalkeeper.workspace.guard.languages import Language, language_of
from goalkeeper.workspace.guard.statements import Statement, parse, spell, split_at_commas
from goalkeeper.workspace.guard.tokens import Node, TooTangledError

Pairs = Iterator[tuple[str, str]]


def settings_in(path: str, text: str) -> list[tuple[str, str]]:
    """A file that can't be read in its format is read line by line, so a change in it still shows."""
    reader = next((reader for pattern, reader in _READERS if re.search(pattern, path)), _lines)
    with suppress(ValueError, SyntaxError, RecursionError, TooTangledError):
        return list(reader(text)) if text.strip() else []
    return list(_ini(text) if path.endswith(".toml") else _lines(text))


def _flatten(value: object, key: str = "") -> Pairs:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flatten(inner, f"{key}.{name}" if key else str(name))
    elif isinstance(value, list):
        for inner in value:
            yield from _flatten(inner, key)
    else:
        yield key, value if isinstance(value, str) else json.dumps(value, default=str)


def _toml(text: str) -> Pairs:
    return _flatten(tomllib.loads(text))


def _json(text: str) -> Pairs:
    try:
        return _flatten(json.loads(text))
    except ValueError:
        return _javascript(f"({text}\n)")  # With comments or trailing commas.


def _ini(text: str) -> Pairs:
    section = key = ""
    for line in text.split("\n"):
        value = line.strip()
        if not value or value[0] in "#;":
            continue
        if line.startswith("["):
            section = value.strip("[]")
            continue
        if not line[0].isspace() and (assignment := re.match(r"([^=:]*)[=:](.*)", value)):
            key, value = assignment[1].strip(), assignment[2].strip()
        if value:
            yield f"{section}.{key}", value


def _lines(text: str) -> Pairs:
    """YAML, properties, and files of command-line options."""
    parents: list[tuple[int, str]] = []
    for line in text.split("\n"):
        value = line.strip().removeprefix("- ")
        if not value or value[0] == "#":
            continue
        indent = len(line) - len(line.lstrip(" ")) + line.lstrip().startswith("- ")
        parents = [parent for parent in parents[:20] if parent[0] < indent]
        entry = re.match(r"-*([\w.-]+)(?:\s*[:=]\s*|\s+|$)(.*)", value)
        if entry and (value[0] == "-" or re.match(r"[\w.-]+\s*[:=]", value)):
            parents.append((indent, entry[1]))
            value = entry[2] or ("true" if value[0] == "-" else "")
        if value:
            yield ".".join(key for _, key in parents), value.replace('"', "").replace("'", "")


def _xml(text: str) -> Pairs:
    from xml.etree import ElementTree

    def walk(element: ElementTree.Element, key: str) -> Pairs:
        # A plugin goes by its name, since its place in the list says nothing.
        name = element.findtext("{*}artifactId") if key else None
        key = f"{key}.{name or element.tag.rpartition('}')[2]}"
        if element.text and element.text.strip():
            yield key[1:], " ".join(element.text.split())
        for child in element:
            yield from walk(child, key)

    return walk(ElementTree.fromstring(text), "")


def _language(suffix: str) -> Language:
    language = language_of(suffix)
    assert language
    return language


def _javascript(text: str) -> Pairs:
    language = _language(".js")

    def walk(nodes: list[Node], key: str) -> Pairs:
        brackets = [node for node in nodes if node.items and node.text in "{[" and not node.is_block]
        if len(nodes) == 1 and brackets:
            for part in split_at_commas(nodes[0].items or []):
                if nodes[0].text == "{" and len(part) > 2 and part[1].text == ":":
                    name = part[0].text.removeprefix('"')
                    yield from walk(part[2:], f"{key}.{name}" if key else name)
                else:
                    yield from walk(part, key)
        elif key and not any(node.text == "{" for node in nodes):
            yield key, "".join(word.removeprefix('"') for word in spell(nodes, language))
        else:
            for node in nodes:
                if node.items:
                    yield from walk([node] if node in brackets else node.items, key)

    for statement in parse(text, language):
        if statement.words[0] != "import" and "require" not in statement.words[:8]:
            assigned = re.match(
                r"(?:let (?=\w+[^=]*=[\[\"])|\w+\.(?!exports=)(?:exports\.)?)([\w.]+)[^=]*=", statement.shape
            )
            sign = next((index for index, node in enumerate(statement.nodes) if node.text == "="), -1)
            yield from walk(statement.nodes[sign + 1 :], assigned[1] if assigned else "")


def _build_script(suffix: str) -> Callable[[str], Pairs]:
    """Gradle and Rake files: each statement under the heads of the blocks around it."""
    language = _language(suffix)

    def walk(statements: list[Statement], key: str) -> Pairs:
        for statement in statements:
            words = [word.removeprefix('"') for word in statement.words if word not in ("(", ")", "{}", "=")]
            if statement.blocks and any(statement.blocks):
                for body in statement.blocks:
                    yield from walk(body, f"{key}{' '.join(words)}.")
            elif words:
                yield key + " ".join(words[:3]).replace(" . ", ".").split(" ")[0], " ".join(words)

    def read(text: str) -> Pairs:
        # In Groovy and Kotlin every brace opens a block, which the parenthesis tells the reader.
        return walk(parse(text.replace("{", "(){") if suffix == ".js" else text, language), "")

    return read


_READERS: tuple[tuple[str, Callable[[str], Pairs]], ...] = (
    (r"\.toml$|\.cargo/config$", _toml),
    (r"\.jsonc?$|\.(eslint|nyc|c8)rc$", _json),
    (r"\.(ini|cfg)$|\.(coveragerc|flake8|pylintrc)$", _ini),
    (r"\.xml$", _xml),
    (r"\.[cm]?[jt]s$", _javascript),
    (r"\.gradle(\.kts)?$", _build_script(".js")),
    (r"Rakefile$", _build_script(".rb")),
)
