"""The variables and tables that assertions take their values from."""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import cached_property
from typing import NamedTuple

from goalkeeper.workspace.guard.change import digest
from goalkeeper.workspace.guard.languages import Language
from goalkeeper.workspace.guard.statements import Statement, Words, is_call, shape_of, spell, split_at_commas
from goalkeeper.workspace.guard.tokens import Node, is_word

_DEPTH = 3
_MAX_EXPANSION = 1000
_SWITCH = re.compile(r"(?i)true|false|0|1")
# Calls that only make a list of their arguments.
_LIST_MAKERS = frozenset(("of", "asList", "listOf", "newArrayList"))
_NARROWING = re.compile(
    r"(?<=[\w)\]])\[[-\d]*(:|\.\.)[^\]]*\]|\b(islice|filter|sample)\(|\bfor \w+ in \w+ if .*"
    r"|\.(slice|filter|take|skip|first|last|drop|limit|select|reject|sample|subList|step_by)\b"
    r"(\([^)]*\)| \d+)?"
)


class Definition:
    def __init__(self, nodes: list[Node], words: Words, statement: Statement, names: Names) -> None:
        self.nodes = nodes
        self.words = words
        self.line, self.end = statement.line, statement.end
        # Where the names in it are looked up.
        self.names = names
        self.position = len(names)

    @cached_property
    def digest(self) -> str:
        """Stands for the words, which can be many, where they are compared often."""
        return digest(self.words)

    @cached_property
    def rows(self) -> list[Row]:
        return self.names.rows_in(self.nodes)

    @cached_property
    def outer_words(self) -> list[str]:
        return _outside_lists(self.nodes)[:200]

    def cases(self) -> set[tuple[Words, ...]]:
        return {row.fields for row in self.names.rows(self.nodes, self.position)}

    def expanded(self) -> Words:
        return self.names.expand(self.words, self.position)


class Row(NamedTuple):
    """One case of a table."""

    fields: tuple[Words, ...]
    line: int
    end: int


class Names:
    """The definitions of a function or a scope, in order. A `position` is a count of those passed so far."""

    def __init__(self, outer: Names | None, language: Language) -> None:
        self._outer = outer
        self._language = language
        self._definitions: dict[str, list[tuple[int, Definition]]] = {}
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def define(self, statement: Statement) -> None:
        """Notes what a statement assigns, if it assigns anything."""
        match = re.search(self._language.assignment, statement.shape)
        sign = next((index for index, node in enumerate(statement.nodes) if node.text in ("=", ":=")), None)
        if match is None or sign is None or statement.words[0] in ("if", "for", "else", "while", "with"):
            return
        names, value = match[1].split(","), statement.nodes[sign + 1 :]
        parts = split_at_commas(value)
        for index, name in enumerate(names):
            own = value if len(names) == 1 else parts[index] if len(parts) == len(names) else None
            extends = statement.nodes[sign - 1].text in ("+", "-", "*", "|")
            prefix = [Node(name, statement.line), statement.nodes[sign - 1]] if extends else []
            self._add(name, prefix + (own or [*value, Node(f"#{index}", statement.line)]), statement)

    def define_result(self, name: str, function: Statement, own: Names, parameters: list[Node]) -> None:
        """Treats a fixture or a provider of cases as a variable that holds what it returns."""
        body = function.blocks[0] if function.blocks else []
        if parameters:
            self._add(name, parameters, function)
        elif body and not body[-1].blocks:
            nodes = body[-1].nodes
            if nodes[0].text in ("return", "yield"):
                self._add(name, nodes[1:], body[-1], own)
            elif function.words[0] in ("let", "let!", "fn"):
                self._add(name, nodes, body[-1], own)

    def adopt(self, hook: Names) -> None:
        """Takes over what a set-up hook assigns."""
        for name, definition in hook.latest().items():
            self._enter(name, definition)

    def _add(self, name: str, nodes: list[Node], statement: Statement, names: Names | None = None) -> None:
        names = self if names is None else names
        if words := spell(nodes, self._language):
            self._enter(name, Definition(nodes, words, statement, names))

    def _enter(self, name: str, definition: Definition) -> None:
        self._definitions.setdefault(name, []).append((self._count, definition))
        self._count += 1

    def latest(self) -> dict[str, Definition]:
        return {name: entries[-1][1] for name, entries in self._definitions.items()}

    def find(self, name: str, position: int) -> Definition | None:
        entries = self._definitions.get(name, ())
        if passed := bisect_left(entries, position, key=lambda entry: entry[0]):
            return entries[passed - 1][1]
        return None if self._outer is None else self._outer.find(name, len(self._outer))

    def named(self, words: Words, position: int) -> dict[str, Definition]:
        """The definitions of the variables in an expression."""
        found = (
            (word, self.find(word, position))
            for index, word in enumerate(words)
            if _is_variable(words, index)
        )
        return {name: definition for name, definition in found if definition}

    def behind(self, words: Words, position: int) -> dict[str, Definition]:
        """As `named`, with what those are made from in turn."""
        found = layer = self.named(words, position)
        for _ in range(_DEPTH - 1):
            layer = {
                name: inner
                for definition in list(layer.values())[:20]
                for name, inner in definition.names.named(definition.words[:500], definition.position).items()
                if name not in found
            }
            found = found | layer
        return found

    def expand(self, words: Words, position: int, depth: int = _DEPTH + 1) -> Words:
        """An expression with each variable replaced by its value, so that names no longer matter."""
        expanded: list[str] = []
        for index, word in enumerate(words):
            definition = self.find(word, position) if depth and _is_variable(words, index) else None
            if definition is None or len(expanded) > _MAX_EXPANSION:
                expanded.append(word)
                continue
            if expanded[-1:] == ["."]:  # Whether it is kept on `self` makes no difference.
                del expanded[-2:]
            if len(definition.words) > _MAX_EXPANSION:
                expanded.append(definition.digest)
            else:
                expanded += definition.names.expand(definition.words, definition.position, depth - 1)
        return tuple(expanded)

    def with_constants(self, words: Words) -> Words:
        """A condition with the switches in it, such as `SKIP = False`, replaced by their values."""
        found = self.named(words, len(self))
        switches = {
            name: each.words[0] for name, each in found.items() if _SWITCH.fullmatch(" ".join(each.words[:2]))
        }
        return tuple(switches.get(word, word) for word in words)

    def table_sources(self, nodes: list[Node], position: int) -> dict[str, Definition]:
        """The variables that a table is kept in."""
        found: dict[str, Definition] = {}
        pending = [(self, _outside_lists(nodes), position)]
        for names, words, at in pending:
            for word in words:
                name = word.lstrip('"')
                if name not in found and len(found) < 20 and (definition := names.find(name, at)):
                    found[name] = definition
                    pending.append((definition.names, definition.outer_words, definition.position))
        return found

    def rows(self, nodes: list[Node], position: int) -> list[Row]:
        """The cases that an expression supplies."""
        if nodes and nodes[0].text == "#":
            return [Row((spell(nodes, self._language),), nodes[0].line, nodes[-1].end)]
        sources = self.table_sources(nodes, position).values()
        return self.rows_in(nodes) + [row for source in sources for row in source.rows]

    def table_identity(self, nodes: list[Node], position: int) -> Words:
        """The same for two tables with the same text. It is cheap however many rows they share."""
        sources = self.table_sources(nodes, position).values()
        return (*spell(nodes, self._language), *(source.digest for source in sources))

    def limits(self, nodes: list[Node], position: int) -> list[str]:
        """The slices and filters that keep some of a table's rows from being used."""
        sources = [nodes, *(definition.nodes for definition in self.table_sources(nodes, position).values())]
        shapes = (shape_of(spell(_without_rows(source), self._language)) for source in sources)
        return [match[0] for shape in shapes for match in _NARROWING.finditer(shape)]

    def rows_in(self, nodes: list[Node]) -> list[Row]:
        rows = []
        for index, node in enumerate(nodes):
            if node.items is None:
                lines = enumerate(node.text[1:].split("\n") if "\n" in node.text else (), node.line)
                rows += [Row((("".join(text.split()),),), line, line) for line, text in lines if text]
            elif _is_list(nodes, index):
                is_word_list = index > 1 and nodes[index - 2].text == "%"
                elements = [[item] for item in node.items] if is_word_list else split_at_commas(node.items)
                rows += [self._row(element) for element in elements]
            elif node.text == "(":
                rows += self.rows_in(node.items)
        return rows

    def _row(self, element: list[Node]) -> Row:
        *label, last = element
        fields = [element] if last.items is None or last.is_block else split_at_commas(last.items)
        key = [label] if any(node.text in (":", "=>") for node in label) and last.items is not None else []
        return Row(tuple(spell(field, self._language) for field in key + fields), element[0].line, last.end)


def _is_variable(words: Words, index: int) -> bool:
    if not is_word(words[index]) or words[index + 1 : index + 2] == ("=",):
        return False
    return index == 0 or words[index - 1] != "." or words[index - 2] in ("self", "this", "cls")


def _is_list(nodes: list[Node], index: int) -> bool:
    node = nodes[index]
    before = [each.text for each in nodes[max(index - 2, 0) : index]]
    if node.is_block or before == ["ids", "="] or before[-1:] in (["struct"], ["interface"]):
        return False
    if node.text == "{" or before[:1] == ["%"] or (node.text == "(" and set(before[-1:]) & _LIST_MAKERS):
        return True
    if is_call(nodes, index):
        return False
    return node.text == "[" or any(item.text == "," for item in node.items or ())


def _outside_lists(nodes: list[Node]) -> list[str]:
    words = []
    for index, node in enumerate(nodes):
        if node.items is None:
            words.append(node.text)
        elif node.text == "(" and not _is_list(nodes, index):
            words += _outside_lists(node.items)
    return words


def _without_rows(nodes: list[Node]) -> list[Node]:
    emptied = []
    for index, node in enumerate(nodes):
        if node.items is None or node.is_block or any(item.text == "for" for item in node.items):
            emptied.append(node)
        else:
            items = [] if _is_list(nodes, index) else _without_rows(node.items)
            emptied.append(Node(node.text, node.line, items=items))
    return emptied
