"""Read a failed check's output: the part that explains it, and whether it is the same as before."""

from __future__ import annotations

import re

from goalkeeper.system.secrets import mask_secrets
from goalkeeper.workspace.contents import sha1

MAX_EXCERPT_BYTES = 2000
_SUMMARY_BYTES = 650
_LEAD_IN_BYTES = 350
_LEAD_IN_LINES = 6
_MAX_LINE_BYTES = 300
_GAP = "[...]"
# Lines from each end that go into a signature. Counted in lines, as timings move a cut made in bytes.
_SIGNED_LINES = 1000

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|[\]PX^_][^\x07\x1b\n]*+(?:\x07|\x1b\\)?|[ -/]*+[0-~])")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

# How a line that reports an error begins, from the surest sign to the vaguest.
_ERROR_SIGNS = (
    r"E   "  # pytest
    r"|\s*● (?!Console)|\s*not ok \d|⎯+ Failed|\s*\d+\) (?:Failure|Error):|Failures:"  # JavaScript, Ruby
    r"|\s*--- FAIL|panic: |\S+\.go:\d+:\d+: "  # Go
    r"|thread '.*panicked|error(?:\[\w+\])?: "  # Rust
    r"|\S+ (?:- )?(?:fatal )?error(?: TS\d+|\[[\w-]+\])?: |\[ERROR\] "  # compilers, type checkers, Maven
    r"|(?:FAIL|ERROR): \w+ \(",  # unittest
    r"\s*[\w.]*(?:Error|Exception)(?: \[\w+\])?(?::|$)",
    r"(?i).*?(?:\b(?<!\b0 )(?:error|fail(?:ed|ure)?|fatal|panic)\b|[✕✖✗×])",
)
# Lines that take room and explain nothing.
_FILLER = re.compile(
    r"\s*(?:[|^~]?\s*$|at .*(?:node_modules|node:internal)|[✓✔√] |PASS |ok\s|--- PASS|=== RUN)"
    r"|test .* \.\.\. ok$|\S+ PASSED\b"
)
_RULER = re.compile(r"([-=_─⎯] ?)\1{7,}")

_DURATION = re.compile(
    r"(?<![\w.])(?:\d+[hm] ?)*\d+(?:[.,]\d+)? ?(?:[nµμum]?s|m|secs?|(?:milli)?seconds?|min|minutes?)\b"
    r"|duration_ms:? [\d.]+|[\d.]+ (?:runs|assertions|it)/s|, estimated .*| \((?:\d+:\d\d:\d\d|cached)\)"
)
_STATES_A_VALUE = re.compile(r"(?i)^E |assert(?!ions)|expected|received|actual|\b(?:got|want|left|right)\b")
_INCIDENTAL = re.compile(
    r"0x[0-9a-fA-F]{6,}|(?<=\w@)[0-9a-f]{6,8}\b|(?<=\+)0x[0-9a-f]+"  # addresses
    r"|\d{4}[-/]\d\d[-/]\d\d[T ]\d\d[:_]\d\d[:_]\d\d[.,_\d]*|\b\d\d:\d\d:\d\d[.,\d]*"  # clock times
    r"|(?i:\b(?:pid|process|goroutine|seed)[ =:]{1,3}\d+)|\(node:\d+\)|==\d+==|\(\d+\)(?= panicked)"
    r"|(?<=: )\s*\d+(?= (?:Segmentation|Aborted|Killed))|\[gw\d+\]|\[ *\d+%\]"
    r"|(?:localhost|127\.0\.0\.1):\d{5}|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
    r"|pytest-\d+|popen-gw\d+|\btmp[.\w-]{6,}|(?:/tmp|/var/folders/[^/]+/[^/]+/T|\\Temp)[/\\][^\s/\\:'\"]+"
)
# Progress reports vary with caches and with the order in which tests finish.
_PROGRESS = re.compile(r"\s*(?:Compiling|Checking|Downloading|Downloaded|Blocking|Finished) |[.FEsxX]+\s*$")


def readable_lines(output: str) -> list[str]:
    """The lines that a terminal would be left showing, with secrets masked."""
    text = _CONTROL.sub("", _ESCAPE.sub("", output))
    shown = "\n".join(line.rstrip().rpartition("\r")[2] for line in text.split("\n"))
    return [line for line in mask_secrets(shown).split("\n") if line]


def excerpt(lines: list[str]) -> str:
    """All of a short output. Of a long one, the first error with its surroundings, and the summary."""
    if _size(lines) <= MAX_EXCERPT_BYTES:
        return "\n".join(lines)
    telling = [line for line in lines if not _FILLER.match(line)] or lines
    lines = [_shorten(_RULER.sub(r"\1\1\1", line)) for line in telling]
    room = MAX_EXCERPT_BYTES - _size([_GAP, _GAP])
    error = _first_error(lines)
    start = error - _fitting(lines[:error][::-1][:_LEAD_IN_LINES], _LEAD_IN_BYTES)
    summary = len(lines) - _fitting(lines[::-1], _SUMMARY_BYTES)
    end = start + _fitting(lines[start:summary], room - _size(lines[summary:]))
    if end >= summary:
        start = end = summary = len(lines) - _fitting(lines[::-1], room)
    parts = [_GAP] * (start > 0) + lines[start:end] + [_GAP] * (end < summary) + lines[summary:]
    return "\n".join(parts)


def signature(lines: list[str]) -> str:
    """Equal for two runs that fail in the same way. Empty when nothing was printed."""
    if not lines:
        return ""
    ends = lines[:_SIGNED_LINES] + lines[_SIGNED_LINES:][-_SIGNED_LINES:]
    stable = (_without_incidentals(line) for line in ends)
    # Sorted, since tests that run in parallel report in any order.
    return sha1("\n".join(sorted(line for line in stable if not _PROGRESS.match(line))).encode()).hexdigest()


def _without_incidentals(line: str) -> str:
    if not _STATES_A_VALUE.search(line):
        line = _DURATION.sub("", line)
    # Runners pad their rulers to a fixed width, which gives away the length of a timing.
    return " ".join(_RULER.sub("", _INCIDENTAL.sub("", line)).replace("()", "").split())


def _first_error(lines: list[str]) -> int:
    """The index of the first line with the surest sign of an error, else the end."""
    for sign in map(re.compile, _ERROR_SIGNS):
        for index, line in enumerate(lines):
            if sign.match(line):
                return index
    return len(lines)


def _shorten(line: str) -> str:
    encoded = line.encode()
    if len(encoded) <= _MAX_LINE_BYTES:
        return line
    third = (_MAX_LINE_BYTES - len(_GAP)) // 3
    return (encoded[: 2 * third] + _GAP.encode() + encoded[-third:]).decode(errors="ignore")


def _size(lines: list[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)


def _fitting(lines: list[str], room: int) -> int:
    """How many lines, from the first on, fit into `room` bytes."""
    for count, line in enumerate(lines):
        room -= _size([line])
        if room < 0:
            return count
    return len(lines)
