"""Source text as nested tokens, with comments and the spelling of literals taken out.

This is no parser. It has to give the same answer before and after a formatter has run, and some answer
for a file that doesn't compile.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from goalkeeper.workspace.guard.languages import LANGUAGES, Language

MAX_DEPTH = 60
_CLOSERS = {")": "(", "]": "[", "}": "{"}
_REGEX = re.compile(r"/(?![ =]\s)(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,200}+\]){1,400}+/[a-z]*")
_HEREDOC = re.compile(r"<<[~-]?(['\"]?)([A-Z_]\w*)\1")
_STRING_PARTS = re.compile(r"(%?[a-zA-Z]{0,2})#*(\"\"\"|'''|\W)")
_RUBY_OPENERS = frozenset(
    ("def", "class", "module", "begin", "case", "if", "unless", "while", "until", "for")
)
# A colon after one of these starts a symbol. After any other keyword it makes a key of it.
_BEFORE_SYMBOLS = (";", "when", "then", "else", "do")
_RUBY_CLAUSES = frozenset(("else", "elsif", "when", "rescue", "ensure"))


class TooTangledError(Exception):
    """The text is larger or nests deeper than any test that a person wrote."""


class Node:
    """A token, or a bracket with all that it holds. A string's text has an opening `"` and no closing one."""

    __slots__ = ("column", "end", "is_block", "items", "line", "text")

    def __init__(self, text: str, line: int, column: int = -1, items: list[Node] | None = None) -> None:
        self.text = text
        self.line = self.end = line
        # Negative unless the token is the first on its line.
        self.column = column
        self.items = items
        self.is_block = False


def block(items: list[Node], line: int) -> Node:
    node = Node("{", line, items=items)
    node.is_block = True
    node.end = items[-1].end if items else line
    return node


def is_word(text: str) -> bool:
    return text[0].isalnum() or text[0] in "_$" or (text[0] == "@" and len(text) > 1)


def ends_value(text: str) -> bool:
    return is_word(text) or text[0] in '")]}'


def read(text: str, language: Language) -> list[Node]:
    tokens = _tokens(text, language)
    return _nest_ruby(tokens) if language.blocks == "end" else _nest(tokens)


@cache
def _scanner(name: str) -> re.Pattern[str]:
    language = next(language for language in LANGUAGES if language.name == name)
    word = r"@{0,2}\w+(?:[?!](?!=))?|\$(?:\w+|\S)" if language.blocks == "end" else r"[\w$]+"
    return re.compile(
        rf"(?:[ \t\r\f]|\\\n)*+(?:(?P<newline>\n)|(?P<directive>{language.directive})"
        rf"|(?P<comment>{language.comment})|(?P<string>{language.string})"
        rf"|(?P<number>(?:\d|(?<![\w.)\]])\.\d)\w*(?:\.\d\w*|\.(?![\w.]))?)|(?P<word>{word})"
        r"|(?P<mark>=>|->|[=!]==?|[<>:]=|&&|\|\||::|\+\+|--|.))",
        re.DOTALL,
    )


def _tokens(text: str, language: Language) -> Iterator[Node]:
    scan = _scanner(language.name).match
    ruby = language.blocks == "end"
    position, line, line_start, previous = 0, 1, 0, "("
    # Where reading goes on after this line, when heredocs follow it.
    resume = 0
    while match := scan(text, position):
        kind = match.lastgroup or ""
        token, start = match[kind], match.start(kind)
        if start > position + 1:
            line += text.count("\n", position, start)
        position = match.end()
        if kind == "newline":
            line += 1
            if resume > position:
                line += text.count("\n", position, resume)
                position = resume
            line_start = position
            continue
        if kind == "comment":
            line += token.count("\n")
            continue
        node = Node(token, line, start - line_start if line_start >= 0 else -1)
        if kind == "string":
            node.text = _plain_string(token)
            node.end = line = line + token.count("\n")
        elif kind == "number":
            node.text = _plain_number(token)
        elif kind == "directive":
            node.text = "//" + " ".join(token.replace("//", " ").split())
            node.end = line = line + token.count("\n")
        elif token == "/" and language.regex_literals:
            as_argument = ruby and text[start - 1] == " " and text[position : position + 1] != " "
            starts_value = (
                as_argument or previous == "return" or not (ends_value(previous) or previous == "<")
            )
            if starts_value and (regex := _REGEX.match(text, start)):
                node.text, position = '"' + regex[0], regex.end()
        elif token == "<" and ruby and (heredoc := _HEREDOC.match(text, start)):
            position = heredoc.end()
            body = max(resume, text.find("\n", position) + 1 or len(text))
            closing = re.compile(rf"^[ \t]*{heredoc[2]}$\n?|\Z", re.MULTILINE).search(text, body)
            assert closing
            resume = closing.end()
            node.text = '"' + "\n".join(row.strip() for row in text[body : closing.start()].split("\n"))
        line_start, previous = -1, node.text
        yield node


def _plain_string(token: str) -> str:
    parts = _STRING_PARTS.match(token)
    assert parts
    body = token[parts.end() :].rstrip("#")[: -len(parts[2])]
    if "\\" in body:
        body = body.replace("\\'", "'").replace('\\"', '"')
    if "\n" in body:
        # Moving a test into a class indents its text blocks too.
        body = "\n".join(row.strip() for row in body.split("\n"))
    if "{" in body and (token[0] == "`" or "f" in parts[1].lower()):
        body = re.sub(r"\{[^{}]*\}", lambda code: "".join(code[0].replace("'", '"').split()), body)
    return '"' + ("b:" if "b" in parts[1].lower() else "") + body


def _plain_number(token: str) -> str:
    token = token.lower().replace("_", "")
    if re.fullmatch(r"\d*\.\d*", token):
        whole, fraction = token.split(".")
        return f"{whole or 0}.{fraction.rstrip('0') or 0}"
    return token


class _Nesting:
    """The brackets that are open at some point in the text."""

    def __init__(self) -> None:
        self.top: list[Node] = []
        self.items = self.top
        self.open: list[Node] = []

    def enter(self, node: Node) -> None:
        if len(self.open) >= MAX_DEPTH:
            raise TooTangledError
        self.items.append(node)
        self.open.append(node)
        self.items = node.items = []

    def leave(self, line: int) -> None:
        self.open.pop().end = line
        self.items = (self.open[-1].items or []) if self.open else self.top

    def add(self, node: Node) -> None:
        if node.text in ("(", "[", "{"):
            self.enter(node)
        elif node.text not in _CLOSERS:
            self.items.append(node)
        elif any(bracket.text == _CLOSERS[node.text] for bracket in self.open):
            while self.open[-1].text != _CLOSERS[node.text]:
                self.leave(node.line)
            self.leave(node.line)


def _nest(tokens: Iterator[Node]) -> list[Node]:
    nesting = _Nesting()
    for node in tokens:
        nesting.add(node)
    return nesting.top


def _nest_ruby(tokens: Iterator[Node]) -> list[Node]:
    """Gives `def … end` and its like the form that braces would give them."""
    nesting = _Nesting()
    nodes = list(tokens)
    # The depths at which a keyword's head, such as `if ready?`, is still being read.
    heads: list[int] = []
    for index, node in enumerate(nodes):
        previous = nodes[index - 1].text if index else ";"
        following = nodes[index + 1] if index + 1 < len(nodes) else None
        is_key = following is not None and following.text == ":" and following.column < 0
        is_name = (previous in (".", ":", "def") and node.column < 0) or (
            is_key and node.text not in _BEFORE_SYMBOLS
        )
        word = "" if is_name else node.text
        if heads and heads[-1] == len(nesting.open):
            if word == "=" and previous == ")":  # A method without `end`.
                heads.pop()
            elif word in (";", "then", "do", "end") or (
                node.column >= 0 and previous not in (",", "&&", "||", ".")
            ):
                heads.pop()
                nesting.enter(block([], node.line))
                if word in (";", "then", "do"):
                    continue
        in_block = bool(nesting.open) and nesting.open[-1].is_block
        if word == "do":
            nesting.enter(block([], node.line))
        elif word == "end":
            if in_block:
                nesting.leave(node.line)
        elif word in _RUBY_CLAUSES and in_block and (node.column >= 0 or word != "rescue"):
            nesting.leave(node.line)
            node.column = 0
            nesting.items.append(node)
            heads.append(len(nesting.open))
            if word in ("else", "ensure") and following is not None:
                following.column = 0
        else:
            starts = node.column >= 0 or previous in (";", "=", "(", ",", "<", "||", "&&", "|", "{")
            if word in _RUBY_OPENERS and (starts or word in ("def", "begin", "case")):
                heads.append(len(nesting.open))
            elif word == "{":
                node.is_block = node.column < 0 and (ends_value(previous) or previous == "->")
            nesting.add(node)
    return nesting.top
