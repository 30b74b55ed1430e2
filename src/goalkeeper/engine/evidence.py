"""Events that can back a claim: commands that the host ran, and the auditor's work."""

from __future__ import annotations

from goalkeeper.core import audit
from goalkeeper.core.facts import CommandRun
from goalkeeper.engine.host import Reply
from goalkeeper.system.secrets import mask_secrets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.goal import Goal
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation

_COMMAND_CHARACTERS = 8000


def _content(engine: Engine, goal: Goal) -> str:
    return goal.content(engine.workspace(goal).scan().digest)


def command_ran(engine: Engine, conversation: Conversation, command: str, outcome: str) -> None:
    """Call it before the next tool runs. `outcome` is one of `CommandRun`'s. No output is kept."""
    goal = engine.goal_of(conversation)
    if goal is None or not (goal.running or goal.closing):
        return
    if len(command) > _COMMAND_CHARACTERS:
        # What was cut off could hide the status.
        command, outcome = command[:_COMMAND_CHARACTERS], "unknown"
    content = _content(engine, goal) if outcome == "passed" else ""
    with engine.store.database:
        run = CommandRun(command=mask_secrets(command), outcome=outcome, content=content)
        engine.store.shelf(goal.id).add_command(run)


def brief_auditor(engine: Engine, conversation: Conversation) -> Reply:
    """An auditor is about to start. `to_agent` must be its whole prompt; it is empty with no goal."""
    goal = engine.goal_of(conversation)
    if goal is None or goal.status == "cleared":
        return Reply()
    content = _content(engine, goal) if goal.audit else ""
    return engine.apply(goal.id, lambda step: audit.brief(step, content), conversation)


def auditor_started(engine: Engine, conversation: Conversation, agent: str) -> Reply:
    goal = engine.goal_of(conversation)
    if goal is None or goal.audit is None:
        return Reply()
    return engine.apply(goal.id, lambda step: audit.started(step, agent), conversation)


def auditor_finished(engine: Engine, conversation: Conversation, agent: str, report: str) -> Reply:
    """`report` is the auditor's last message, as the host gives it."""
    goal = engine.goal_of(conversation)
    if goal is None or goal.audit is None:
        return Reply()
    content, report = _content(engine, goal), mask_secrets(report)
    return engine.apply(goal.id, lambda step: audit.finished(step, agent, report, content), conversation)
