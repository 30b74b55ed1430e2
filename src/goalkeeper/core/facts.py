"""What the engine finds out about the workspace and the host, and hands to the core."""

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
    # The workspace has changed since, and the check was not run again.
    outdated: bool = False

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


class Moment(Record):
    wall: float
    # Seconds on a clock that stands still while the machine sleeps and that nobody can set.
    awake: float


class Request(Record):
    """One model request. Hosts may report it several times, with counts that grow."""

    id: str
    model: str = ""
    # main, subagent or compaction
    source: str = "main"
    input: int = 0
    cache_write: int = 0
    # The part of `cache_write` that went to the dearer one-hour cache.
    cache_write_1h: int = 0
    cache_read: int = 0
    output: int = 0
    usd: float | None = None

    @property
    def tokens(self) -> int:
        return self.input + self.cache_write + self.output


class ToolCall(Record):
    name: str
    input: str
    result: str
    # A few words that tell a person what the call was, such as its command line.
    label: str = ""
    # The absolute path of the file that the host says the call edited.
    edited: str = ""
    # The call scheduled a wake-up for the agent.
    schedules: bool = False


class CommandRun(Record):
    """A shell command that the host reported running for the agent."""

    command: str
    # passed, failed, running, or unknown when the host gave no exit status
    outcome: str
    # The workspace's content when the command ended.
    content: str = ""


class Inspection(Record):
    """A look at the workspace, with a run of the checks between the two digests."""

    before: int
    after: int
    results: list[CheckResult]
    # Files changed since the last inspection, and since the goal's start.
    touched: list[str]
    changed: list[str]


class TurnEnd(Record):
    """What a host knows when the agent hands control back."""

    last_message: str = ""
    planning: bool = False
    running_subagents: int = 0
    # Wall time of the next scheduled wake-up.
    next_wake_up: float | None = None


class Failure(Record):
    """A model request that failed and ended the turn."""

    # passing (worth a retry), quota, lasting, or crash when the host's process ended
    kind: str
    message: str
    resets_at: float | None = None
