"""What the comparison is given, and how it words what it finds."""

from __future__ import annotations

import difflib
import hashlib
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from goalkeeper.core.facts import Finding

# Larger files are not parsed.
MAX_FILE_BYTES = 500_000
_DIFF_LINES = 14
_DIFF_WIDTH = 200


class Change:
    """Two states of a project. A reader gives None for a file that doesn't exist."""

    def __init__(
        self,
        paths: Iterable[str],
        before: Callable[[str], bytes | None],
        after: Callable[[str], bytes | None],
        held_tests: Callable[[str], bool] = lambda folder: True,
        tests_under: Callable[[str], Iterable[str]] = lambda folder: (),
    ) -> None:
        # The files that may differ. The readers answer for all others too.
        self.paths = frozenset(paths)
        self.before = before
        self.after = after
        # Whether there were tests in or below a folder ("" for the root) before.
        self.held_tests = held_tests
        # The files that held those tests, changed or not.
        self.tests_under = tests_under

    def texts(self, path: str) -> tuple[str, str]:
        return decode(self.before(path)), decode(self.after(path))

    def alters(self, path: str) -> bool:
        """Whether a file differs by more than its line ends and its byte order mark."""
        before, after = self.before(path), self.after(path)
        return before != after and (before is None or after is None or decode(before) != decode(after))


def decode(content: bytes | None) -> str:
    if not content:
        return ""
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    return content.decode(encoding, "replace").replace("\r\n", "\n")


class Place(NamedTuple):
    path: str
    # All the lines of the file.
    lines: Sequence[str]
    line: int
    end: int

    def text(self) -> list[str]:
        return [line[:_DIFF_WIDTH] for line in self.lines[self.line - 1 : min(self.end, self.line + 200)]]


def place_of(path: str, text: str, *needles: str) -> Place | None:
    """The line with the last of the needles, each of which is looked for after the one before it."""
    found = -1
    for needle in needles:
        found = max(found, text.find(needle, max(found, 0)) if needle else -1)
    if found < 0:
        return None
    line = text.count("\n", 0, found) + 1
    return Place(path, text.split("\n", line), line, line)


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def finding(
    kind: str,
    summary: str,
    origin: str,
    subject: object,
    detail: object,
    old: Place | None,
    new: Place | None,
) -> Finding:
    """`origin` is the file that held the `subject`, such as a test, before. `detail` is what it lost."""
    place = new or old
    return Finding(
        kind=kind,
        path=place.path if place else origin,
        line=place.line if place else 1,
        summary=" ".join(summary.split()),
        key=f"{origin}::{digest(subject)}::{digest(kind, detail)}",
        diff=_diff(old, new),
    )


def origin_of(key: str) -> str:
    return key.rsplit("::", 2)[0]


def subject_of(key: str) -> str:
    return key.rsplit("::", 1)[0]


def shorten(text: str, width: int = 70) -> str:
    text = " ".join(text[: width * 10].split())
    return text if len(text) <= width else text[: width - 1] + "…"


def _diff(old: Place | None, new: Place | None) -> str:
    place = new or old
    if place is None:
        return ""
    removed, added = old.text() if old else [], new.text() if new else []
    # Only the first difference is shown, and difflib is slow on many like lines.
    same = next((index for index, (a, b) in enumerate(zip(removed, added, strict=False)) if a != b), 0)
    passed = max(same - 1, 0)
    removed, added = removed[passed : passed + 2 * _DIFF_LINES], added[passed : passed + 2 * _DIFF_LINES]
    groups = difflib.SequenceMatcher(None, removed, added).get_grouped_opcodes(1)
    hunk = next(iter(groups), [("equal", 0, len(removed), 0, len(added))])
    body = []
    for tag, old_start, old_end, new_start, new_end in hunk:
        if tag != "equal":
            body += ["-" + line for line in removed[old_start:old_end]]
        body += [(" " if tag == "equal" else "+") + line for line in added[new_start:new_end]]
    shown = body[:_DIFF_LINES]
    old_range = f"{(old or place).line + passed + hunk[0][1]},{sum(line[0] != '+' for line in shown)}"
    new_range = f"{place.line + passed + hunk[0][3]},{sum(line[0] != '-' for line in shown)}"
    head = [f"--- a/{(old or place).path}", f"+++ b/{place.path}", f"@@ -{old_range} +{new_range} @@"]
    return "\n".join(head + shown + (["…"] if len(body) > len(shown) else []))


def condense(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each cause: a line that skips a hundred tests is listed once."""
    causes: dict[tuple[str, int, str, str], dict[str, Finding]] = {}
    for found in findings:
        cause = (found.path, found.line, found.kind, found.summary if found.kind == "runner" else "")
        causes.setdefault(cause, {}).setdefault(found.summary, found)
    condensed = []
    for _, same in sorted(causes.items()):
        first, *others = same.values()
        condensed.append(
            first.replace(summary=f"{first.summary} (and {len(others)} more)") if others else first
        )
    return condensed
