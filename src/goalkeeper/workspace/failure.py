"""Read a failed check's output: the part that explains it, and whether it is the same as before."""

from __future__ import annotations

import re

from goalkeeper.system.secrets import mask_secrets
from goalkeeper.workspace.contents import sha1

MAX_EXCERPT_BYTES = 1850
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
    r"|\s*● (?!Console)|\s*not ok \d|✖ failing|⎯+ Failed"  # JavaScript
    r"|\s*\d+\) (?:Failure|Error):|Failures:"  # Ruby
    r"|\s*--- FAIL|panic: |\S+\.go:\d+:\d+: "  # Go
    r"|thread '.*panicked|error(?:\[\w+\])?: "  # Rust
    r"|\S+ (?:- )?(?:fatal )?error(?: TS\d+|\[[\w-]+\])?: |\[ERROR\] "  # compilers, type checkers, Maven
    r"|(?:FAIL|ERROR): \w+ \(",  # unittest
    r"\s*[\w.]*(?:Error|Exception)(?: \[\w+\])?(?::|$)",
    r"(?i).*?(?:\b(?<!\b0 )(?:error|fail(?:ed|ure)?|fatal|panic)\b|[✕✖✗×])",
)
# Lines that take room and explain nothing.
_FILLER = re.compile(
    r"\s*+(?:[|^~]?$|at .*(?:node_modules|node:internal|/rustc/)|[✓✔√] |PASS |ok\s|--- PASS|=== RUN)"
    r"|test .* \.\.\. ok$|\S+ PASSED\b"
    r"|\s*+(?:---$|\.\.\.$|duration_ms: |# Subtest: )|.*\(node:\S+\)$"  # TAP
)
_RULER = re.compile(r"([-=_─⎯] ?)\1{7,}")

# All but the last three frames of a Python traceback.
_OUTER_FRAME = re.compile(r'(?m)^  File ".*\n(?:    .*\n)*+(?=(?:  File ".*\n(?:    .*\n)*+){3})')

_DURATION = (
    r"(?<![\w.])(?:\d+[hm] ?){0,2}\d++(?:[.,]\d+)? ?(?:[nµμum]?s|m|secs?|(?:milli)?seconds?|min(?:utes?)?)\b"
)
# What differs from one run to the next, wherever it stands.
_INCIDENTAL = re.compile(
    rf"\({_DURATION}\)$|duration_ms:? [\d.]+|, estimated .*| \((?:\d+:\d\d:\d\d|cached)\)"  # timings
    r"|(?<=at )0x[0-9a-fA-F]+|0x[0-9a-fA-F]{9,}|(?<=\w@)[0-9a-f]{6,8}\b"  # addresses
    r"|(?i:\b(?:pid|process|goroutine|seed)[ =:]{1,3}\d+)|\(node:\d+\)|==\d+==|\(\d+\)(?= panicked)"
    r"|(?<=:) +\d+(?= (?:Segmentation|Aborted|Killed))|\[gw\d+\]|\[ *\d+%\]"
    r"|(?:localhost|127\.0\.0\.1):\d{5}|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
    r"|pytest-\d+|popen-gw\d+|\btmp[.\w-]{6,}|(?:/tmp|/var/folders/[^/]+/[^/]+/T|\\Temp)[/\\][^\s/\\:'\"]+"
)
# The same, except in a line that states a value: there it may be what the test is about.
_USUALLY_INCIDENTAL = re.compile(
    rf"{_DURATION}|(?<![\d.])[\d.]++ (?:runs|assertions|it)/s|0x[0-9a-fA-F]+"
    r"|(?:\d{4}[-/]\d\d[-/]\d\d[T ]|\b)\d\d[:_]\d\d[:_]\d\d[.,_\d]*"
)
_STATES_A_VALUE = re.compile(r"(?i)^E |\bassert(?!ions)|\b(?:expected|received|actual|got|want|left|right)\b")
# These vary with what a build has cached.
_BUILD_PROGRESS = re.compile(r"\s*(?:Compiling|Checking|Downloading|Downloaded|Blocking|Finished) ")
_MARK_PER_TEST = re.compile(r"[.FEsxX]+")


def readable_lines(output: str) -> list[str]:
    """The lines that a terminal would be left showing, with secrets masked."""
    text = _CONTROL.sub("", _ESCAPE.sub("", output))
    shown = "\n".join(line.rstrip().rpartition("\r")[2] for line in text.split("\n"))
    return [line for line in mask_secrets(shown).split("\n") if line]


def excerpt(lines: list[str]) -> str:
    """All of a short output. Of a long one, the first error with its surroundings, and the summary."""
    if _size(lines) <= MAX_EXCERPT_BYTES:
        return "\n".join(lines)
    lines = _OUTER_FRAME.sub("", "\n".join(lines)).split("\n")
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
    parts: list[str] = []
    for line in ends:
        if not _BUILD_PROGRESS.match(line):
            stable = _without_incidentals(line)
            parts += list(stable) if _MARK_PER_TEST.fullmatch(stable) else [stable]
    # Sorted, since tests that run in parallel report in any order.
    return sha1("\n".join(sorted(parts)).encode()).hexdigest()


def _without_incidentals(line: str) -> str:
    line = _INCIDENTAL.sub("", line)
    if not _STATES_A_VALUE.search(line):
        line = _USUALLY_INCIDENTAL.sub("", line)
    # Runners pad their rulers to a fixed width, which gives away the length of a timing.
    return " ".join(_RULER.sub("", line).split())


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
