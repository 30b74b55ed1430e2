"""Shell text as a list of simple commands. It is only read, never run."""

from __future__ import annotations

import re
from typing import NamedTuple

_TOKEN = re.compile(
    r"(?P<skip>[ \t]+|\\\n|(?<![^\s;])#[^\n]*)|(?P<join>&&|\|\||[;|\n()`]|&(?!>))"
    r"|(?P<word>(?:\$\([^()\s]*\)|[<>]&|&>|\\.|\"(?:[^\"\\]|\\.)*+\"|'[^']*+'|[^\s;|&()`])++)",
    re.DOTALL,
)
_QUOTES = re.compile(r"\"((?:[^\"\\]|\\.)*+)\"|'([^']*+)'", re.DOTALL)
_ASSIGNMENT = re.compile(r"\w+=")
# Words that run the rest of the command.
_WRAPPER = re.compile(
    r"env|time|exec|nice|command|xvfb-run|cross-env|npx|bunx|uvx|if|then|else|do|!|\{|timeout|\d+[smh]?|-.*"
)
_RUNS_IN_ENVIRONMENT = re.compile(r"(uv|poetry|pipenv|pdm|hatch|rye|pixi) run|(bundle|npm|pnpm|yarn) exec")


class Command(NamedTuple):
    words: tuple[str, ...]
    # What follows it, where that can hide its status: "||", "|", "&", or else "".
    masked_by: str
    line: int
    # How many conditions are open around it.
    depth: int = 0

    def text(self) -> str:
        return " ".join((*self.words, self.masked_by)).strip()

    def program_and_arguments(self) -> tuple[str, ...]:
        words = self.words
        for _ in range(30):
            if _RUNS_IN_ENVIRONMENT.fullmatch(" ".join(words[:2])):
                words = words[2:]
            elif words and (_ASSIGNMENT.match(words[0]) or _WRAPPER.fullmatch(words[0])):
                words = words[1:]
        return words


def commands_in(
    text: str, first_line: int = 1, semicolon_masks: bool = False, depth: int = 0
) -> list[Command]:
    commands = []
    words: list[str] = []
    line = start = first_line
    for match in _TOKEN.finditer(text.rstrip("; \n") + "\n"):
        token = match[0]
        if match.lastgroup == "word":
            start = start if words else line
            words.append(_QUOTES.sub(lambda quoted: quoted[1] or quoted[2] or "", token))
        elif match.lastgroup == "join" and words:
            masks = token in ("||", "|", "&") or (token == ";" and semicolon_masks)
            commands.append(Command(tuple(words), token if masks else "", start, depth))
            depth += (words[0] in ("if", "case")) - (words[0] in ("fi", "esac"))
            words = []
        line += token.count("\n")
    return commands
