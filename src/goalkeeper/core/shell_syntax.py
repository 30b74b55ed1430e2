"""Enough of the shell's syntax to tell which commands a line holds and how they are joined."""

from __future__ import annotations

import re

from goalkeeper.core.record import Record

MAX_DEPTH = 30
MAX_TOKENS = 50_000

_BLANK = re.compile(r"(?:[ \t\r]+|\\\r?\n)*(?:#[^\n]*)?")
_OPERATOR = re.compile(r"&&|\|\||\|&|;;&?|;&|&(?!>)|[;|()\n]")
_REDIRECTION = re.compile(r"[0-9]{0,3}(<<<|<<-?|&>>?|>>|[<>]&|>\||<>|[<>](?!\())")
_KEYWORD = re.compile(r"(?:[a-z]{2,8}|[{}!]|\[\[)(?![^\s;&|()<>])")
_UNQUOTED = re.compile(r"[^ \t\r\n;&|()<>'\"\\$`]+")
_DOUBLE_QUOTED = re.compile(r'[^"\\$`]+')
_SINGLE_QUOTED = re.compile(r"'([^']*)'|\$'((?:\\.|[^'\\])*)'", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:\\.|[^`\\])*)`", re.DOTALL)
_PARAMETER = re.compile(r"\$\{[^{}`$]*\}")
_CONDITION = re.compile(r"\[\[(.*?)\s\]\]", re.DOTALL)
_EMPTY_PARENTHESES = re.compile(r"\([ \t]*\)")
_TIME_OPTION = re.compile(r"[ \t]+-p\b")
_LINE = re.compile(r"([^\n]*)\n?")

_CLOSERS = {
    "(": ")",
    "{": "}",
    "if": "fi",
    "case": "esac",
    **dict.fromkeys(("for", "while", "until", "select"), "done"),
}
_INNER_KEYWORDS = ("then", "elif", "else", "do")


class UnreadableError(Exception):
    """The line is malformed, or too long or too deeply nested to follow."""


class Command(Record):
    words: list[str]  # unquoted, without redirections
    inputs: list[str]  # the files and here-documents that it reads
    substitutions: list[list[Chain]]  # what runs inside its words
    redirected: bool = False  # its output goes to a file


class Block(Record):
    opener: str  # "(", "{", "if", "for" and so on, or "function"
    body: list[Chain]
    redirected: bool = False


class Pipeline(Record):
    joiner: str  # what joins it to the pipeline before it: "&&", "||", or nothing for the first
    negated: bool
    stages: list[Command | Block]


class Chain(Record):
    """Pipelines joined by `&&` and `||`."""

    pipelines: list[Pipeline]
    background: bool


class Allowance:
    """Bounds the work on one line, together with the scripts that are nested in it."""

    def __init__(self) -> None:
        self.tokens = MAX_TOKENS

    def spend(self) -> None:
        self.tokens -= 1
        if self.tokens < 0:
            raise UnreadableError


def parse(line: str, allowance: Allowance, depth: int = 0) -> list[Chain]:
    return _Parser(line, allowance, depth).script(closer="")


class _Parser:
    def __init__(self, text: str, allowance: Allowance, depth: int) -> None:
        self.allowance = allowance
        self.text = text
        self.position = 0
        self.depth = depth
        self.open_heredocs: list[tuple[str, list[str]]] = []

    def script(self, closer: str) -> list[Chain]:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise UnreadableError
        chains = []
        while (token := self._peek()) != closer:
            if not token:
                raise UnreadableError
            # In `case`, a lone parenthesis ends a pattern. Patterns pass for commands, which is harmless.
            if token[0] in ";\n" or token in _INNER_KEYWORDS or (token, closer) == (")", "esac"):
                self._skip(token)
            else:
                chains.append(self._chain())
        self._skip(closer)
        self.depth -= 1
        return chains

    def _chain(self) -> Chain:
        pipelines = [self._pipeline("")]
        while joiner := self._accept("&&", "||"):
            self._skip_newlines()
            pipelines.append(self._pipeline(joiner))
        return Chain(pipelines=pipelines, background=bool(self._accept("&")))

    def _pipeline(self, joiner: str) -> Pipeline:
        negated = self._prefixes()
        stages = [self._stage()]
        while self._accept("|", "|&"):
            self._skip_newlines()
            stages.append(self._stage())
        return Pipeline(joiner=joiner, negated=negated, stages=stages)

    def _prefixes(self) -> bool:
        """Move past `!` and `time`, and say whether there was a `!`."""
        negated = False
        while prefix := self._accept("!", "time"):
            negated = negated or prefix == "!"
            self._match(_TIME_OPTION)
        return negated

    def _stage(self) -> Command | Block:
        if opener := self._accept(*_CLOSERS):
            body = self.script(_CLOSERS[opener])
            ending = Command(words=[], inputs=[], substitutions=[])
            self._redirections(ending)
            return Block(opener=opener, body=body, redirected=ending.redirected)
        if self._accept("function"):
            self._peek()
            self._word([])
            return self._function()
        return self._command()

    def _function(self) -> Block:
        self._peek()
        self._match(_EMPTY_PARENTHESES)
        self._skip_newlines()
        opener = self._accept("{", "(")
        if not opener:
            raise UnreadableError
        return Block(opener="function", body=self.script(_CLOSERS[opener]))

    def _command(self) -> Command | Block:
        command = Command(words=[], inputs=[], substitutions=[])
        if self._peek() == "[[":
            command.words += self._require(_CONDITION)[0].split()
        start = self.position
        self._redirections(command)
        while self.position < len(self.text) and not _OPERATOR.match(self.text, self.position):
            command.words.append(self._word(command.substitutions))
            self._redirections(command)
        if len(command.words) == 1 and _EMPTY_PARENTHESES.match(self.text, self.position):
            return self._function()
        if self.position == start and not command.words:
            raise UnreadableError
        return command

    def _redirections(self, command: Command) -> None:
        self._match(_BLANK)
        while redirection := self._match(_REDIRECTION):
            self._match(_BLANK)
            target = self._word(command.substitutions)
            if redirection[1] in ("<<", "<<-"):
                self.open_heredocs.append((target, command.inputs))
            elif redirection[1] in ("<", "<<<") and target != "/dev/null":
                command.inputs.append(target)
            elif ">" in redirection[1] and not target.startswith("/dev/"):
                names_descriptor = redirection[1] == ">&" and (target.isdigit() or target == "-")
                command.redirected |= not names_descriptor
            self._match(_BLANK)

    def _word(self, substitutions: list[list[Chain]]) -> str:
        start = self.position
        pieces = []
        in_double_quotes = False
        while char := self.text[self.position : self.position + 1]:
            self.allowance.spend()
            if plain := self._match(_DOUBLE_QUOTED if in_double_quotes else _UNQUOTED):
                pieces.append(plain[0])
            elif char == '"':
                self.position += 1
                in_double_quotes = not in_double_quotes
            elif char == "\\":
                pieces.append(self._escape(in_double_quotes))
            elif not in_double_quotes and self.text.startswith(("'", "$'"), self.position):
                quoted = self._require(_SINGLE_QUOTED)
                pieces.append(quoted[1] or quoted[2] or "")
            elif char in "$`" or self._opens_parentheses(pieces):
                pieces.append(self._expansion(substitutions))
            else:
                break
        if in_double_quotes or self.position == start:
            raise UnreadableError
        return "".join(pieces)

    def _opens_parentheses(self, pieces: list[str]) -> bool:
        """Whether a process substitution or an array's values start here."""
        if self.text.startswith(("<(", ">("), self.position):
            return True
        return self.text[self.position] == "(" and bool(pieces) and pieces[-1].endswith("=")

    def _escape(self, in_double_quotes: bool) -> str:
        escaped = self.text[self.position + 1 : self.position + 2]
        self.position += 1 + len(escaped)
        if escaped == "\n":
            return ""
        return "\\" + escaped if in_double_quotes and escaped not in '"\\$`' else escaped

    def _expansion(self, substitutions: list[list[Chain]]) -> str:
        """Move past what starts with `$`, a backtick or a parenthesis, and return it as written."""
        start = self.position
        if self.text[start] == "`":
            substitutions.append(parse(self._require(_BACKTICKS)[1], self.allowance, self.depth))
        elif self.text.startswith(("$((", "("), start):
            self._skip_parentheses()
        elif self.text.startswith("(", start + 1):
            self.position += 2
            substitutions.append(self.script(")"))
        elif not self._match(_PARAMETER):
            self.position += 1
        return self.text[start : self.position]

    def _skip_parentheses(self) -> None:
        unclosed = 0
        for parenthesis in re.compile(r"[()]").finditer(self.text, self.position):
            unclosed += 1 if parenthesis[0] == "(" else -1
            if not unclosed:
                self.position = parenthesis.end()
                return
        raise UnreadableError

    def _peek(self) -> str:
        """The operator or possible keyword that comes next, else "word". Empty at the end."""
        self.allowance.spend()
        self._match(_BLANK)
        token = _OPERATOR.match(self.text, self.position) or _KEYWORD.match(self.text, self.position)
        if token:
            return token[0]
        return "word" if self.position < len(self.text) else ""

    def _accept(self, *tokens: str) -> str:
        token = self._peek()
        if token not in tokens:
            return ""
        self._skip(token)
        return token

    def _skip(self, token: str) -> None:
        self.position += len(token)
        if token == "\n":
            self._read_heredocs()

    def _skip_newlines(self) -> None:
        while self._accept("\n"):
            pass

    def _read_heredocs(self) -> None:
        for delimiter, inputs in self.open_heredocs:
            while self.position < len(self.text):
                line = self._require(_LINE)[1].lstrip("\t").removesuffix("\r")
                if line == delimiter:
                    break
                inputs.append(line)
        self.open_heredocs = []

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.text, self.position)
        if match:
            self.position = match.end()
        return match

    def _require(self, pattern: re.Pattern[str]) -> re.Match[str]:
        match = self._match(pattern)
        if not match:
            raise UnreadableError
        return match
