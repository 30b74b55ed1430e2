"""Nested tokens as a tree of statements, spelled the same however they are formatted."""

from __future__ import annotations

from collections.abc import Iterator

from goalkeeper.workspace.guard import tokens
from goalkeeper.workspace.guard.languages import Language
from goalkeeper.workspace.guard.tokens import MAX_DEPTH, Node, TooTangledError, block, ends_value, is_word

Words = tuple[str, ...]


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_CLOSER = {"(": ")", "[": "]", "{": "}"}
# A parenthesis after one of these groups, and calls nothing.
_KEYWORDS = _set("if elif while return in not and or is await async yield else for with typeof of throw let")
_COMPOUND = _set("def class if elif else for while try except finally with async match case")
_CONTINUES_AFTER = _set(
    "= := == != === !== <= >= => -> + - * / % && || | & , . ? : < and or not new await extends"
)
_CONTINUES_BEFORE = _set(". ? : = == != === !== => && || + - * / % , > < >= <= | & as extends")
_SYNONYMS = {"const": "let", "var": "let"}


class Statement:
    __slots__ = ("attributes", "blocks", "end", "line", "nodes", "shape", "words")

    def __init__(self, nodes: list[Node], language: Language, blocks: list[list[Statement]]) -> None:
        self.nodes = nodes
        self.blocks = blocks
        self.attributes: list[Statement] = []
        self.line = min(nodes[0].line, nodes[-1].line)
        self.end: int = max([nodes[-1].end] + [body[-1].end for body in blocks if body])
        # Its own tokens, with `{}` for each block.
        self.words = spell(nodes, language)
        self.shape = shape_of(self.words)

    def descendants(self) -> Iterator[Statement]:
        """Itself and every statement in it."""
        yield self
        for body in self.blocks:
            for statement in body:
                yield from statement.descendants()


def parse(text: str, language: Language) -> list[Statement]:
    nodes = tokens.read(text, language)
    if language.blocks == "indentation":
        return _split_by_indentation(nodes, language)
    if language.blocks == "braces":
        _mark_blocks(nodes, language, True)
    return _split(nodes, language, 0)


def shape_of(words: Words) -> str:
    parts = []
    after_word = False
    # The middle of a huge literal holds nothing that a pattern looks for.
    for word in words if len(words) <= 400 else words[:300] + words[-100:]:
        wordy = is_word(word)
        parts.append('""' if word[0] == '"' else " " + word[:200] if wordy and after_word else word[:200])
        after_word = wordy
    shape = "".join(parts)
    return shape if len(shape) <= 1500 else shape[:1000] + shape[-500:]


def spell(nodes: list[Node], language: Language) -> Words:
    """The tokens without what formatters add and remove: grouping parentheses, last commas, split strings."""
    words: list[str] = []
    _spell(nodes, language, words)
    return tuple(words)


def _spell(nodes: list[Node], language: Language, words: list[str]) -> None:
    last = len(nodes) - 1
    for index, node in enumerate(nodes):
        text = node.text
        if node.is_block:
            words.append("{}")
        elif node.items is not None:
            if text == "(" and _is_optional(nodes, index, language):
                _spell(node.items, language, words)
            else:
                words.append(text)
                _spell(node.items, language, words)
                words.append(_CLOSER[text])
        elif text[0] == '"':
            if words and words[-1][0] == '"':
                words[-1] += text[1:]
            elif words[-1:] == ["+"] and len(words) > 1 and words[-2][0] == '"':
                words[-2:] = [words[-2] + text[1:]]
            elif language.regex_literals and index < last and nodes[index + 1].text == ":":
                words.append(text[1:] if text[1:].isidentifier() else text)
            else:
                words.append(text)
        elif text == "=>" and language.blocks == "end" and words[-2:-1] == [":"]:
            words[-2:] = [words[-1], ":"]
        elif text != ";" and not _is_spare_separator(nodes, index, language):
            words.append(_SYNONYMS.get(text, text))


def _is_spare_separator(nodes: list[Node], index: int, language: Language) -> bool:
    """Whether it is a last comma, or the `|` that may lead a union type."""
    if nodes[index].text == ",":
        return index + 1 == len(nodes) or nodes[index + 1].text == ">"
    is_bar = nodes[index].text == "|" and language.name == "JavaScript"
    return is_bar and (index == 0 or nodes[index - 1].text in ("<", ":", "=", ","))


def is_call(nodes: list[Node], index: int) -> bool:
    """Whether the bracket at `index` applies to what stands before it, as a call or a subscript."""
    if index == 0:
        return False
    before = nodes[index - 1]
    if before.text in _KEYWORDS or before.text == "range":
        return (before.text == "range" and nodes[index].text == "(") or (
            index > 1 and nodes[index - 2].text == "."
        )
    return (
        before.items is not None
        or ends_value(before.text)
        or (before.text == ">" and nodes[index].text == "(")
    )


def _is_optional(nodes: list[Node], index: int, language: Language) -> bool:
    if language.blocks == "end":
        return True
    inside = {node.text for node in nodes[index].items or ()}
    before = nodes[index - 1].text if index else ""
    after = nodes[index + 1].text if index + 1 < len(nodes) else ""
    if before == "assert" and language.blocks == "indentation":
        # `assert (x, "why")` tests a tuple, and never fails.
        return "," not in inside or bool(after)
    is_macro = before == "!" and index > 1 and is_word(nodes[index - 2].text) and is_call(nodes, index - 1)
    if is_call(nodes, index) or is_macro or not inside:
        return False
    if inside & {"+", "-"} and {before, after} & {"*", "/", "%"}:
        return False
    return not (before in ("not", "!") and inside & {"and", "or", "&&", "||"})


def split_at_commas(nodes: list[Node]) -> list[list[Node]]:
    parts: list[list[Node]] = [[]]
    for node in nodes:
        if node.text == ",":
            parts.append([])
        else:
            parts[-1].append(node)
    return [part for part in parts if part]


def _mark_blocks(nodes: list[Node], language: Language, in_code: bool) -> None:
    """Tells the braces that hold code from those that hold data."""
    expected = False
    for index, node in enumerate(nodes):
        before = nodes[index - 1] if index else None
        if node.items is None:
            if node.text in language.block_keywords:
                expected = before is None or before.text != "."
            elif node.text in (";", ",") and not (in_code and language.name == "Go"):
                expected = expected and node.text == "," and in_code
            elif node.column >= 0 and language.name == "Go":
                expected = expected and before is not None and before.text in _CONTINUES_AFTER
            continue
        if node.text == "{":
            previous = ";" if before is None else _CLOSER.get(before.text, before.text)
            after = nodes[index + 1] if index + 1 < len(nodes) else None
            is_operand = previous in ("struct", "interface", ":") or (
                after is not None and after.column < 0 and after.text in ("{", "=", "==", "!=")
            )
            node.is_block = (
                previous in language.block_after
                or (expected and not is_operand)
                or (in_code and (previous == ";" or (before is not None and before.is_block)))
            )
            expected = expected and not node.is_block
            # rustfmt puts braces around a closure or a match arm that gets long.
            if language.name == "Rust" and previous in ("|", "||", "=>") and _is_expression(node.items):
                node.text, node.is_block = "(", False
        _mark_blocks(node.items, language, node.is_block)


def _is_expression(nodes: list[Node]) -> bool:
    return bool(nodes) and all(node.text not in (";", "if", "for", "match", "while") for node in nodes)


def _split(nodes: list[Node], language: Language, depth: int) -> list[Statement]:
    if depth > MAX_DEPTH:
        raise TooTangledError
    if language.blocks == "end" and nodes and nodes[0].text == "|":
        nodes = nodes[
            next((index for index, node in enumerate(nodes) if index and node.text == "|"), 0) + 1 :
        ]
    statements = []
    current: list[Node] = []
    for node in nodes:
        if current and (node.text == ";" or _ends_before(current, node, language)):
            if node.text == ";" and language.name == "Go" and _is_open_header(current):
                current.append(Node(",", node.line))
                continue
            statements.append(_statement(current, language, depth))
            current = []
        if current or node.text not in (";", ","):
            current.append(node)
    if current:
        statements.append(_statement(current, language, depth))
    return _attach_attributes(statements)


def _is_open_header(current: list[Node]) -> bool:
    return current[0].text in ("if", "else", "for", "switch") and not current[-1].is_block


def _ends_before(current: list[Node], node: Node, language: Language) -> bool:
    first, last = current[0], current[-1]
    if first.text == "@" and language.blocks == "braces":
        return (
            len(current) > 1 and "." not in (last.text, node.text) and (node.text != "(" or last.text == "(")
        )
    if first.text == "#":
        return last.text == "["
    if first.text.startswith("//") or (last.text == ":" and first.text in ("case", "default")):
        return True
    if language.name == "Rust" and _ends_match_arm(current, node):
        return True
    has_closed = last.is_block or (last.text == "{" and not language.newline_ends_statement)
    if has_closed and (is_word(node.text) or node.text in ("@", "#")):
        return language.blocks != "end" or node.column >= 0 or node.text not in ("if", "unless", "rescue")
    if node.column < 0 or not language.newline_ends_statement or node.is_block:
        return False
    if language.blocks == "braces" and (last.text == "else" or _header_length(current) == len(current)):
        return False
    # After a dot, a word such as `new` is a method's name.
    is_member = is_word(last.text) and len(current) > 1 and current[-2].text == "."
    return (is_member or last.text not in _CONTINUES_AFTER) and node.text not in _CONTINUES_BEFORE


def _ends_match_arm(current: list[Node], node: Node) -> bool:
    if len(current) < 3 or not any(part.text == "=>" for part in current[:30]):
        return False
    is_braced = current[-2].text == "=>" and current[-1].items is not None
    return node.text == "," or (is_braced and node.column >= 0 and node.text != ".")


def _header_length(nodes: list[Node]) -> int:
    """How many tokens an `if (…)` or its like takes at the start of a statement."""
    start = int(nodes[0].text == "else")
    if (
        len(nodes) > start + 1
        and nodes[start].text in ("if", "for", "while")
        and nodes[start + 1].text == "("
    ):
        return start + 2
    return start


def _statement(nodes: list[Node], language: Language, depth: int) -> Statement:
    if language.blocks == "end":
        nodes = _without_modifier(nodes)
    elif ")" in language.block_after:
        nodes = _with_braces(nodes)
    return Statement(nodes, language, [_split(body, language, depth + 1) for body in _blocks_in(nodes)])


def _with_braces(nodes: list[Node]) -> list[Node]:
    """Turns `if (x) return` into `if (x) { return }`."""
    length = _header_length(nodes)
    if not 0 < length < len(nodes) or nodes[length].is_block:
        return nodes
    return [*nodes[:length], block(nodes[length:], nodes[length].line)]


def _without_modifier(nodes: list[Node]) -> list[Node]:
    """Turns `return if x` into `if x { return }`."""
    for index in range(len(nodes) - 1, 0, -1):
        before = nodes[index - 1]
        is_modifier = nodes[index].text in ("if", "unless", "rescue") and (
            before.items is not None or ends_value(before.text)
        )
        if is_modifier and index + 1 < len(nodes) and nodes[index + 1].text != ":":
            return [*nodes[index:], block(nodes[:index], nodes[0].line)]
    return nodes


def _blocks_in(nodes: list[Node]) -> Iterator[list[Node]]:
    for node in nodes:
        if node.is_block:
            yield node.items or []
        elif node.items:
            yield from _blocks_in(node.items)


def _attach_attributes(statements: list[Statement]) -> list[Statement]:
    attached: list[Statement] = []
    attributes: list[Statement] = []
    for statement in statements:
        if statement.nodes[0].text == "@" or statement.shape.startswith("#["):
            attributes.append(statement)
        elif statement.words:
            statement.attributes, attributes = attributes, []
            attached.append(statement)
    return attached


def _split_by_indentation(nodes: list[Node], language: Language) -> list[Statement]:
    lines: list[list[Node]] = []
    for node in nodes:
        if node.column >= 0 or not lines:
            lines.append([])
        lines[-1].append(node)
    # From the bottom up, so that a body is complete when its head is reached.
    below: list[tuple[int, list[Statement]]] = []
    for line in reversed(lines):
        column = line[0].column
        if column > 8 * MAX_DEPTH:
            raise TooTangledError
        colon = next((index for index, node in enumerate(line) if node.text == ":"), -1)
        if line[0].text not in _COMPOUND or colon < 1:
            below.append((column, _simple_statements(line, language)))
            continue
        colon = len(line) - 1 if line[-1].text == ":" else colon
        body = _simple_statements(line[colon + 1 :], language)
        while below and below[-1][0] > column:
            body += below.pop()[1]
        head = [*line[: colon + 1], block([], line[colon].line)]
        below.append((column, [Statement(head, language, [_attach_attributes(body)])]))
    return _attach_attributes([statement for _, found in reversed(below) for statement in found])


def _simple_statements(line: list[Node], language: Language) -> list[Statement]:
    ends = [index for index, node in enumerate(line) if node.text == ";"]
    parts = (line[start + 1 : end] for start, end in zip([-1, *ends], [*ends, len(line)], strict=True))
    return [Statement(part, language, []) for part in parts if part]
