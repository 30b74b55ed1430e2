"""Words and quotes in typed text, which is prose and never meets a shell."""

from __future__ import annotations

import re

from goalkeeper.core.errors import RefusedError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

DASHES = "-‐‑‒–—―−"
_DOUBLE = '"“”„«»'
_SINGLE = "'‘’‚"
QUOTES = f"{_DOUBLE}{_SINGLE}`"

_WORD = re.compile(r"\S*")
_SPACE = re.compile(r"\s*")

# A quotation stops at the next mark that could open one, so an unclosed one can't make the search
# quadratic. A mark inside or after a word (don't, users', 5") opens nothing.
_QUOTATION_OR_DASH = (
    r"(?<!`)(?:```(?s:.*?)(?:```|\Z)|``(?!`).*?(?:``|$)|`[^`\n]+`)"
    rf"|(?<![\w\\])[{_DOUBLE}](?:\\.|[^{_DOUBLE}\\\n])*[{_DOUBLE}](?![a-zA-Z0-9])"
    rf"|(?<!\w)[{_SINGLE}](?:[^{_SINGLE}\n]|(?<=\w)[{_SINGLE}](?=\w))*"
    rf"(?:(?<![\s=])[{_SINGLE}](?!\w)|[{_SINGLE}](?!\S))"
    rf"|(?<!\S)(?P<dash>[{DASHES}]{{1,2}}[a-zA-Z]|--(?!\S))"
)


class Scanner:
    """A position in typed text. It always stands at the start of a word, or at the end."""

    def __init__(self, text: str, position: int = 0) -> None:
        self.text = text
        self.move_to(position)

    def move_to(self, position: int) -> None:
        self.gap = _match(_SPACE, self.text, position)
        self.position = position + len(self.gap)
        self.word = _match(_WORD, self.text, self.position)

    def take(self) -> str:
        word = self.word
        self.move_to(self.position + len(word))
        return word

    def rest(self) -> str:
        return self.text[self.position :]

    def ahead(self) -> Scanner:
        """A scanner at the word after this one."""
        return Scanner(self.text, self.position + len(self.word))

    @property
    def word_on_same_line(self) -> str:
        return "" if "\n" in self.gap else self.word

    @property
    def at_quote(self) -> bool:
        return bool(self.word) and self.word[0] in QUOTES

    def take_quoted(self) -> str:
        """What the quotes at this position hold. Backslashes stay, except those that escape a quote."""
        opener = self.word[0]
        if opener == '"':
            # Autocorrect may have curled only the closing mark.
            marks = r'\\.|“[^“”"]*”|(?P<mark>"|[“”](?!\S))'
        elif opener in _DOUBLE:
            marks = rf"\\.|(?P<mark>[{_DOUBLE}])"
        elif opener in _SINGLE:
            marks = rf"'\\''|(?<=\w)[{_SINGLE}](?=\w)|(?P<mark>[{_SINGLE}])"
        else:
            marks = "(?P<mark>`+)"
        found = (m for m in re.compile(marks).finditer(self.text, self.position) if m["mark"])
        start = next(found).end()
        # People nest quotes without escaping them, so inner marks are passed over in pairs.
        for inner_marks, mark in enumerate(found):
            if inner_marks % 2 == 0 and not self.text[mark.end() : mark.end() + 1].strip():
                self.move_to(mark.end())
                inside = self.text[start : mark.start()]
                return inside.replace('\\"', '"') if opener in _DOUBLE else inside.replace("'\\''", "'")
        raise RefusedError(
            f"The quote that opens at {excerpt(self.rest())} isn't closed. "
            'Close it and leave a space after it, as in `--check "pytest -q"`.'
        )


def dashed_words(text: str) -> Iterator[int]:
    """Where `--` and the words that could be options stand, outside quotes and backticks."""
    return (match.start() for match in re.finditer(_QUOTATION_OR_DASH, text, re.MULTILINE) if match["dash"])


def undo_autocorrect(command: str) -> str:
    """A shell command with its plain quotes and dashes back. What is in plain quotes is meant as it is."""
    if command.isascii():
        return command

    def restore(match: re.Match[str]) -> str:
        if match["short"]:
            return "-"
        if match["long"]:
            return "--"
        return {"“": '"', "”": '"', "‘": "'", "’": "'", "\u00a0": " "}.get(match[0], match[0])

    return re.sub(
        r""""[^"]*"|'[^']*'|(?<!\S)(?:(?P<short>–(?=[a-zA-Z]\b))|(?P<long>[–—](?=[a-zA-Z])))|[“”‘’\u00a0]""",
        restore,
        command,
    )


def shorten(text: str, limit: int = 60) -> str:
    """The start of what was typed, fit for a one-line message."""
    start = "".join(char if char.isprintable() else " " for char in text[:limit]).strip()
    return start + "…" if len(text) > limit else start


def excerpt(text: str) -> str:
    return f"`{shorten(text)}`"


def _match(pattern: re.Pattern[str], text: str, position: int) -> str:
    match = pattern.match(text, position)
    return match[0] if match else ""
