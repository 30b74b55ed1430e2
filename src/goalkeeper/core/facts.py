"""What the engine finds out about the workspace and hands to the core."""

from __future__ import annotations

from goalkeeper.core.record import Record


class CheckResult(Record):
    command: str
    # None when the check timed out or was cancelled.
    exit_code: int | None
    seconds: float
    # For a failure: the part of the output that explains it, at most 2 KB, with secrets masked.
    excerpt: str = ""
    # For a failure: a digest of the output with timings left out. Empty when nothing was printed.
    signature: str = ""
    timed_out: bool = False
    # The shell could not find or execute the program that the command starts.
    not_found: bool = False

    @property
    def passed(self) -> bool:
        return self.exit_code == 0


class Finding(Record):
    """One way in which the tests, or the way that they are run, got weaker since the goal began."""

    # removed, skipped, deselected, cut-short, assertion, runner or protected
    kind: str
    path: str
    line: int
    # One line for a person, such as "test_login was removed".
    summary: str
    # Names the same finding from one look to the next, whatever lines move.
    key: str
    # A short unified diff of the place.
    diff: str = ""
