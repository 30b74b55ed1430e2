"""The rules and variables of a Makefile, as far as reading can tell them."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import NamedTuple

_VARIABLE = re.compile(r"(?:(export|override)\s+)?([\w.-]+)\s*(?:[:?+!]|::)?=\s*(.*)", re.DOTALL)
_RULE = re.compile(r"([^:=]+)::?([^;]*)(?:;(.*))?", re.DOTALL)
_REFERENCE = re.compile(r"\$[({]([\w.-]+)")
_CONDITIONAL = re.compile(r"(ifn?eq|ifn?def|else|endif)\b")


class Line(NamedTuple):
    text: str
    number: int
    # How many conditionals are open around it.
    depth: int = 0


class Makefile:
    def __init__(self, text: str) -> None:
        self.prerequisites: dict[str, list[Line]] = defaultdict(list)
        self.recipes: dict[str, list[Line]] = defaultdict(list)
        self.variables: dict[str, list[Line]] = defaultdict(list)
        self.exported: set[str] = set()
        self.includes: list[str] = []
        self._targets: list[str] = []
        # Whether the next recipe line starts the recipe anew: the last one given is the one that runs.
        self._starting = False
        self._depth = 0
        defining = ""
        for line in _logical_lines(text):
            if defining:
                defining = "" if line.text.strip() == "endef" else defining
                self.variables[defining].append(line)
            elif line.text.startswith("define "):
                defining = line.text[7:].strip(" :=")
            else:
                self._read(line)

    def _read(self, line: Line) -> None:
        if line.text.startswith("\t") and self._targets:
            self._add_to_recipe(line)
            return
        text = line.text.partition("#")[0].strip()
        if _CONDITIONAL.match(text):
            self._depth += text.startswith("if") - text.startswith("endif")
            return
        if variable := _VARIABLE.fullmatch(text):
            self.variables[variable[2]].append(Line(variable[3], line.number))
            self.exported.update([variable[2]] if variable[1] == "export" else [])
        elif re.match(r"-?include\s", text):
            self.includes += self.expand(text).split()[1:]
        elif rule := _RULE.fullmatch(text):
            self._targets, self._starting = self.expand(rule[1]).split()[:100], "::" not in text
            for target in self._targets:
                self.prerequisites[target].append(Line(rule[2].strip(), line.number))
            if rule[3]:
                self._add_to_recipe(Line(rule[3], line.number))

    def _add_to_recipe(self, line: Line) -> None:
        if line.text.strip()[:1] in ("", "#"):
            return
        for target in self._targets:
            if self._starting:
                self.recipes[target] = []
            self.recipes[target].append(Line(line.text.strip(), line.number, self._depth))
        self._starting = False

    def default_target(self) -> str:
        named = self.expand("$(.DEFAULT_GOAL)") if ".DEFAULT_GOAL" in self.variables else ""
        return named or next((target for target in self.prerequisites if target[0] not in ".%"), "")

    def expand(self, text: str) -> str:
        def value(reference: re.Match[str]) -> str:
            lines = self.variables.get(reference[1])
            return " ".join(line.text for line in lines)[:2000] if lines else reference[0]

        for _ in range(4):
            if len(text) < 20_000:
                text = re.sub(r"\$[({]([\w.-]+)[)}]", value, text, count=50)
        return text.replace("$(MAKE)", "make").replace("${MAKE}", "make")


def references(text: str) -> list[str]:
    return _REFERENCE.findall(text)


def _logical_lines(text: str) -> list[Line]:
    lines = []
    parts: list[str] = []
    for number, part in enumerate(text.split("\n"), 1):
        parts.append(part.removesuffix("\\"))
        if not part.endswith("\\"):
            lines.append(Line(" ".join(parts), number - len(parts) + 1))
            parts = []
    return lines
