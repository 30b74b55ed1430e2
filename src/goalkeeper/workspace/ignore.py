"""The rules of a .gitignore file, for folders where there is no git to apply them."""

from __future__ import annotations

import re

_TOKEN = r"(?<![^/])\*\*(?:/|$)|\*+|\[[!^]?[^\]/]+\]|\\?."
_WILDCARDS = {"**/": "(?:.*/)?", "?": "[^/]"}


class IgnoreFile:
    def __init__(self, prefix: str, text: str) -> None:
        """`prefix` is the folder that holds the file: empty, or ending in a slash."""
        self._prefix = prefix
        lines = (line.rstrip() for line in text.removeprefix("\ufeff").splitlines())
        self._rules = [_Rule(line) for line in lines if line and not line.startswith("#")][::-1]
        # Few paths concern any rule. Ruling the others out by plain text spares most compiling.
        self._endings = tuple(rule.ending for rule in self._rules if rule.ending)
        self._open_ended = [rule for rule in self._rules if not rule.ending]

    def ignores(self, path: str, is_folder: bool) -> bool | None:
        """None when no rule speaks of the path."""
        path = path.removeprefix(self._prefix)
        for rule in self._rules if path.endswith(self._endings) else self._open_ended:
            if rule.fragment in path and rule.matches(path, is_folder):
                return not rule.is_exception
        return None


class _Rule:
    def __init__(self, line: str) -> None:
        self.is_exception = line.startswith("!")
        self._folders_only = line.endswith("/")
        glob = line.removeprefix("!").removesuffix("/")
        self._glob = glob.removeprefix("/") if "/" in glob else f"**/{glob}"
        plain_parts = re.split(r"\*+/?|\[.*\]|[?\\]", self._glob)
        self.ending = plain_parts[-1]
        self.fragment = max(plain_parts, key=len)
        self._pattern: re.Pattern[str] | None = None

    def matches(self, path: str, is_folder: bool) -> bool:
        if not path.endswith(self.ending) or (self._folders_only and not is_folder):
            return False
        self._pattern = self._pattern or _compile(self._glob)
        return self._pattern.fullmatch(path) is not None


def _compile(glob: str) -> re.Pattern[str]:
    try:
        return re.compile(re.sub(_TOKEN, _translate, glob), re.DOTALL)
    except re.error:
        return re.compile("(?!)")  # As in git, a malformed rule matches nothing.


def _translate(match: re.Match[str]) -> str:
    token = match[0]
    if token in _WILDCARDS:
        return _WILDCARDS[token]
    if token.startswith("*"):
        return ".*" if match.string.endswith("/**") and match.end() == len(match.string) else "[^/]*"
    if token.startswith("[") and len(token) > 1:
        members = re.escape(token[1:-1].lstrip("!^")).replace("\\-", "-")
        return f"[^/{members}]" if token[1] in "!^" else f"[{members}]"
    return re.escape(token[-1])
