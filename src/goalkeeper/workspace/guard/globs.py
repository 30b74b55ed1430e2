"""What a `--protect` glob means. It follows .gitignore, and forgives the ways in which people write paths."""

from __future__ import annotations

import os
import posixpath
import re

_WILDCARD = re.compile(r"\*\*/|\*+|\?|\[[!^]?[^\]/]+\]|\{[^{}]*,[^{}]*\}")


class Glob:
    def __init__(self, text: str, root: str) -> None:
        self.text = text
        path = os.path.expanduser(text.strip()).replace("\\", "/")
        is_anchored = path.startswith(("./", "/")) or os.path.isabs(path)
        for base in (root, os.path.realpath(root)):
            prefix = base.replace("\\", "/").rstrip("/") + "/"
            for form in (path, os.path.realpath(path).replace("\\", "/")) if os.path.isabs(path) else ():
                if (form + "/").startswith(prefix):
                    path = "./" + form[len(prefix) :]
        path = re.sub(r"(/\*\*)+(/\*)?$", "", posixpath.normpath(path)).lstrip("/")
        self._path = "**" if path in ("", ".") else path
        self._is_anchored = is_anchored or "/" in text.replace("\\", "/").rstrip("/")
        # Names such as `[id].tsx` are meant as they stand.
        start = "" if self._is_anchored else "(?:.*/)?"
        pattern = f"{start}(?:{re.escape(self._path)}|{_translate(self._path)})"
        flags = re.DOTALL | (re.IGNORECASE if os.name == "nt" else 0)
        self._pattern = re.compile(f"{pattern}(/.*)?", flags)
        self._itself = re.compile(pattern, flags)
        self._fragment = "" if os.name == "nt" else max(_WILDCARD.split(self._path), key=len)

    def covers(self, path: str) -> bool:
        """Whether it matches the file, or a folder that the file is in."""
        return self._fragment in path and self._pattern.fullmatch(path) is not None

    def names(self, path: str) -> bool:
        """Whether it matches the file itself, by more than a bare `*`."""
        return bool(posixpath.basename(self._path).strip("*")) and self._itself.fullmatch(path) is not None

    def spells_out(self, name: str) -> bool:
        return name in self._path.split("/")

    def literal(self) -> str | None:
        """The one path that it stands for at the root, if it has no wildcard."""
        return None if _WILDCARD.search(self._path) or self._path.startswith("../") else self._path

    def base(self) -> str:
        """The path that all its matches start with."""
        if not self._is_anchored:
            return ""
        plain = _WILDCARD.split(self._path)[0]
        return plain if plain == self._path else posixpath.dirname(plain)


def _translate(glob: str) -> str:
    parts: list[str] = []
    position = 0
    for match in _WILDCARD.finditer(glob):
        parts += (re.escape(glob[position : match.start()]), _translate_wildcard(match[0]))
        position = match.end()
    return "".join(parts) + re.escape(glob[position:])


def _translate_wildcard(wildcard: str) -> str:
    if wildcard[0] == "{":
        return f"(?:{'|'.join(map(_translate, wildcard[1:-1].split(',')))})"
    if wildcard[0] != "[":
        return {"**/": "(?:.*/)?", "?": "[^/]", "*": "[^/]*"}.get(wildcard, ".*")
    members = re.escape(wildcard[1:-1].lstrip("!^")).replace("\\-", "-")
    pattern = f"[^/{members}]" if wildcard[1] in "!^" else f"[{members}]"
    try:
        re.compile(pattern)
    except re.error:
        return re.escape(wildcard)
    return pattern
