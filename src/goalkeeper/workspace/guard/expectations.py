"""Files that are compared line by line: expected output, and tests that can't be analysed."""

from __future__ import annotations

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from goalkeeper.core.facts import Finding
from goalkeeper.workspace.guard.change import Change, Place, finding
from goalkeeper.workspace.guard.languages import language_of

_IN_TESTS = r"(^|/)(tests?|specs?|testdata|__tests__)/(.*[/_.-])?"
# A file of many snapshots or cases can grow without one of them changing.
_COLLECTION = re.compile(rf"\.(snap|ambr)$|{_IN_TESTS}(cases|vectors)\.\w+$")
_OUTPUT = re.compile(rf"\.(golden|expected)$|{_IN_TESTS}(expected|golden)")


def holds_expectations(path: str) -> bool:
    return bool(_COLLECTION.search(path) or _OUTPUT.search(path)) and not language_of(path)


def changed_expectations(paths: list[str], change: Change) -> Iterator[Finding]:
    created = {change.after(path) for path in paths if change.before(path) is None}
    for path in paths:
        if change.before(path) is None or (change.after(path) is None and change.before(path) in created):
            continue
        before, after = change.texts(path)
        if _holds_same_json(before, after, may_grow=bool(_COLLECTION.search(path))):
            continue
        what = "holds expected results, which were changed"
        if lost := lost_line(path, change, what):
            yield from lost
        elif not _COLLECTION.search(path) and (number := _first_missing(after, before)):
            place = Place(path, after.split("\n"), number, number)
            yield finding(
                "assertion", f"{posixpath.basename(path)} {what}", path, "", place.text(), None, place
            )


def lost_line(path: str, change: Change, what: str) -> list[Finding]:
    before, after = change.texts(path)
    if not (number := _first_missing(before, after)):
        return []
    old = Place(path, before.split("\n"), number, number)
    new = Place(path, after.split("\n"), number, number) if after.count("\n") == before.count("\n") else None
    return [finding("assertion", f"{posixpath.basename(path)} {what}", path, "", old.text(), old, new)]


def _first_missing(text: str, other: str) -> int:
    """The number of the first line that the other text lacks, layout aside. 0 if there is none."""
    remaining = Counter(map(_bare, other.split("\n")))
    for number, line in enumerate(map(_bare, text.split("\n")), 1):
        remaining[line] -= 1
        if line and remaining[line] < 0:
            return number
    return 0


def _bare(line: str) -> str:
    return "".join(line.split()).replace("'", '"').rstrip(",;")


def _holds_same_json(before: str, after: str, may_grow: bool) -> bool:
    try:
        was, now = json.loads(before), json.loads(after)
        if may_grow and isinstance(was, list) and isinstance(now, list):
            return {json.dumps(case, sort_keys=True) for case in was} <= {
                json.dumps(case, sort_keys=True) for case in now
            }
    except (ValueError, RecursionError):
        return False
    return bool(was == now)
