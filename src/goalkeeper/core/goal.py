"""Everything that is known about a goal. The store keeps these records field by field."""

from __future__ import annotations

from goalkeeper.core.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from goalkeeper.core.facts import CheckResult, Finding, Moment


class Settings(Record):
    """What `config` sets, with its defaults."""

    max_continuations: int = 30
    max_requests: int = 1000
    stall_limit: int = 3
    retry_delay: float = 30
    retry_for: float = 6 * 3600
    check_timeout: float = 3600
    notify: str | None = None
    resume_on_quota: bool = False
    tokens: int | None = None
    turns: int | None = None
    minutes: float | None = None
    usd: float | None = None


class Driver(Record):
    """One conversation in one host process."""

    host: str
    process: str
    conversation: str
    # Where the host records the conversation, if it does.
    log: str = ""
    # The host's id for the prompt being worked on, if it has one.
    prompt: str = ""

    def is_same(self, other: Driver | None) -> bool:
        return other is not None and (self.process, self.conversation) == (other.process, other.conversation)


class Terms(Record):
    """How the goal is judged."""

    checks: Sequence[str] = ()
    check_timeout: float | None = None
    protect: Sequence[str] = ()
    allow_test_changes: bool = False
    audit: bool = False
    resume_on_quota: bool = False


class Budget(Record):
    tokens: int | None = None
    turns: int | None = None
    minutes: float | None = None
    usd: float | None = None


class Usage(Record):
    tokens: int = 0
    cache_read_tokens: int = 0
    turns: int = 0
    seconds: float = 0
    requests: int = 0
    # Dollars of the requests that have a price, and how many have none.
    usd: float = 0
    unpriced: int = 0
    # Tokens and dollars of the main agent's last few requests: what the next one may cost.
    recent: Sequence[Sequence[float]] = ()
    # Model replies since the host last reported any usage. Below zero when the usage came first.
    unmetered: int = 0
    # How much of the tokens and seconds the ledger's turns account for.
    ledger_tokens: int = 0
    ledger_seconds: float = 0


class Pressure(Record):
    """How far the budgets' ending has got. It starts afresh when a budget changes."""

    warned: bool = False
    # The budget that the agent was told to wrap up for.
    wrap_up_for: str = ""
    # The main agent's requests that began with a budget already spent.
    requests_past: int = 0


class Streaks(Record):
    """Things that happened in a row. `resume` resets them all."""

    idle: int = 0
    unmoved: int = 0
    same_failure: int = 0
    blockers: int = 0
    toolless: int = 0
    waited_seconds: float = 0
    # Since the user last spoke.
    continuations: int = 0
    requests: int = 0
    # Since a request last succeeded.
    retries: int = 0
    retry_seconds: float = 0
    crashes: int = 0
    # Since the goal stopped.
    replies_after_stop: int = 0


class Cycle(Record):
    """One agent's latest tool calls, for spotting repeats."""

    agent: str
    calls: Sequence[str] = ()
    labels: Sequence[str] = ()
    # runs[n]: how many calls in a row equalled the call n + 1 places before them.
    runs: Sequence[int] = ()
    # What the workspace held at each repeat since the nudge.
    contents: Sequence[str] = ()


class Turn(Record):
    # Wall time of the latest prompt. An interrupt before it belongs to an earlier turn.
    prompted_at: float
    calls: int = 0
    last_call: str = ""
    # A tool call had a new input or result.
    novel: bool = False
    # Progress that the fingerprint can't show: a check turned green, or an edit outside the root.
    gained: bool = False
    user_wrote: bool = False
    blocker: bool = False
    asked_to_wait: bool = False
    # The user said `pause` after the verdict. It matters if the goal reopens.
    pause_asked: bool = False


class Wake(Record):
    """When the idle agent is to be prompted again."""

    # agent, background, retry or quota for a wait; deferred for a continuation that stood back.
    reason: str
    detail: str
    at: Moment
    path: str = ""
    path_stamp: str = ""
    # The wake-up is on its way through the host.
    sent: bool = False


class Evidence(Record):
    requirement: int
    proof: str
    command: str = ""
    witnessed: bool = False


class Claim(Record):
    evidence: Sequence[Evidence]
    test_changes: str = ""


class Verdict(Record):
    """A claim got through the gates."""

    content: str
    # Any of checks, audit and commands; user when the user accepted it.
    basis: Sequence[str]
    # The workspace has changed since, so the gates must run again.
    stale: bool = False


class Audit(Record):
    content: str
    # wanted, briefed, running, passed or failed
    stage: str = "wanted"
    agent: str = ""
    report: str = ""


class Entry(Record):
    """One line of the ledger."""

    at: float
    kind: str
    text: str
    data: Mapping[str, Any]


class Goal(Record):
    id: str
    project: str
    # Where the work is: the project, or the worktree that the host moved to.
    root: str
    objective: str
    appended: Sequence[str] = ()
    # Rises whenever the objective or the terms change, so a late verdict can be told from a fresh one.
    revision: int = 1
    terms: Terms
    budget: Budget

    status: str = "queued"
    reason: str = ""
    detail: str = ""
    # The driver's user has not been told of the latest change of status.
    unannounced: bool = False
    created_at: float
    has_baseline: bool = False
    stopped_at: float | None = None
    # While queued: the goal that it waits for, and the options that it was given.
    behind: str = ""
    options: Mapping[str, Any] | None = None

    driver: Driver | None = None
    # The `goalkeeper run` process that answers for the driver's.
    supervisor: str = ""
    # The conversation's work is the goal's: true while it runs, and after that until the user speaks.
    attached: bool = False
    # The host's own bookmark in its record of the conversation.
    trail: Mapping[str, Any] | None = None
    # The agent's context lacks the brief (brief) or holds an outdated one (updated).
    brief_due: str = "brief"
    # The agent has scheduled a wake-up of its own.
    scheduled: bool = False

    clock: Moment
    usage: Usage
    pressure: Pressure
    streaks: Streaks
    turn: Turn | None = None
    cycles: Sequence[Cycle] = ()
    wake: Wake | None = None

    # All that the checks wrote, as a digest. XOR takes it out of a fingerprint again.
    check_writes: int = 0
    first_results: Sequence[CheckResult] = ()
    results: Sequence[CheckResult] = ()
    # How the checks failed at the last turn's end.
    last_failure: str | None = None
    changed_files: Sequence[str] = ()
    changed_count: int = 0

    claim: Claim | None = None
    findings: Sequence[Finding] = ()
    unverified_claims: int = 0
    audit: Audit | None = None
    verdict: Verdict | None = None
    wrap_up: str = ""

    @property
    def running(self) -> bool:
        return self.status in ("active", "waiting")

    @property
    def open(self) -> bool:
        return self.status not in ("queued", "complete", "cleared")

    @property
    def closing(self) -> bool:
        """A claim has passed, but its turn goes on and could still undo it."""
        return self.verdict is not None and self.turn is not None

    @property
    def whole_objective(self) -> str:
        return "\n\n".join((self.objective, *self.appended))

    def content(self, digest: int) -> str:
        """Names the workspace's content, leaving out what the checks wrote."""
        return f"{digest ^ self.check_writes:x}"
