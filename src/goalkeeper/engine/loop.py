"""Events of the loop: tools ran, a turn ended or failed, an idle agent is woken."""

from __future__ import annotations

import os

from goalkeeper.core import budgets, progress, turns, usage, waiting
from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.core.status import frees_queue, move
from goalkeeper.core.step import HALT
from goalkeeper.engine.host import Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from goalkeeper.core.facts import Failure, Inspection, ToolCall, TurnEnd
    from goalkeeper.core.goal import Goal
    from goalkeeper.core.step import Step
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Activity, Conversation


def _attached_goal(engine: Engine, conversation: Conversation) -> Goal | None:
    goal = engine.goal_of(conversation)
    return goal if goal and goal.attached else None


def _up_to_date(engine: Engine, conversation: Conversation, goal: Goal) -> tuple[Goal, Activity]:
    """The goal with all the usage that the next ruling could depend on, and any `pause` that was typed."""
    step, activity = engine.look(goal.id, conversation)
    goal = step.goal
    overdue = goal.usage.unmetered == usage.UNMETERED_LIMIT
    dollars = goal.budget.usd is not None and (goal.usage.unpriced or not goal.usage.requests)
    if conversation.settle and goal.running and (budgets.is_tight(step) or overdue or dollars):
        conversation.settle()
    if goal.running and dollars:
        from goalkeeper.engine.pricing import price_requests

        engine.apply(goal.id, lambda _: None, conversation)
        price_requests(engine, goal)
    if any(activity.held):
        from goalkeeper.core import control

        if any(control.is_stopping_command(held) for held in activity.held if held):
            engine.apply(goal.id, control.pause)
            control.pause(step)
    return goal, activity


def tools_ran(
    engine: Engine, conversation: Conversation, calls: Sequence[ToolCall], agent: str = ""
) -> Reply:
    """The tool calls of one model reply have run. `agent` names a subagent. HALT stops that agent."""
    from goalkeeper.core.calls import is_circling

    goal = _attached_goal(engine, conversation)
    if goal is None:
        return Reply()
    goal, _ = _up_to_date(engine, conversation, goal)
    content = ""
    if goal.closing or (goal.running and is_circling(goal, agent)):
        content = goal.content(engine.workspace(goal).scan().digest)

    reply = engine.apply(goal.id, lambda step: turns.tools_ran(step, calls, agent, content), conversation)
    if reply.action != HALT or agent:
        return reply
    if goal.closing:
        # No turn's end will follow a halt, so the verdict gets its second look now.
        reply = reply.then(_second_look(engine, conversation, goal))
        reply = reply.then(engine.apply(goal.id, lambda step: turns.interrupted(step, _RAN_ON), conversation))
    return reply.then(_settle_up(engine, conversation, goal)).replace(action=HALT, to_agent="")


_RAN_ON = "the agent kept working after its claim, and undid it"


def _settle_up(engine: Engine, conversation: Conversation, goal: Goal) -> Reply:
    """No event may follow, so wait for the last request's usage now."""
    if conversation.settle is None:
        return Reply()
    conversation.settle()
    return engine.apply(goal.id, lambda _: None, conversation)


def _second_look(engine: Engine, conversation: Conversation, goal: Goal) -> Reply:
    from goalkeeper.engine.gates import judge_again

    return judge_again(engine, conversation, goal)


def turn_ended(engine: Engine, conversation: Conversation, end: TurnEnd) -> Reply:
    """PROCEED means that the agent goes on at once. Otherwise it is idle, perhaps until `wake_due`."""
    goal = _attached_goal(engine, conversation)
    if goal is None:
        return Reply()
    workspace = engine.workspace(goal)
    if goal.running:
        workspace.prefetch()
    from goalkeeper.engine.inspection import CancelledError, inspect

    goal, activity = _up_to_date(engine, conversation, goal)
    inspection: Inspection | None = None
    reply, news, problem = Reply(), "", ""
    try:
        if goal.closing:
            reply = _second_look(engine, conversation, goal).replace(action="", to_agent="")
            goal = engine.load(goal.id)
            news = "The workspace changed after your claim, and it no longer holds." if goal.running else ""
        if goal.turn or goal.running:
            # After a verdict the checks have just run. In plan mode or beside a subagent they would intrude.
            due = goal.running and not (news or end.planning or end.running_subagents)
            commands = progress.checks_for_turn_end(goal) if due else []
            inspection = inspect(engine, goal, workspace, workspace.scan(), commands, ends_turn=True)
    except CancelledError:
        problem = "cancelled"
    except GoalkeeperError as error:
        problem = str(error)
    if inspection and inspection.results:
        # The user may have typed while the checks ran.
        _, activity = _up_to_date(engine, conversation, goal)
    if conversation.settle and not goal.running:
        conversation.settle()

    limit = engine.host_of(goal).toolless_limit
    at_host_limit = limit is not None and goal.streaks.toolless % limit == limit - 1
    after = goal

    def decide(step: Step) -> None:
        nonlocal after
        after = step.goal
        if problem == "cancelled":
            turns.interrupted(step, "you interrupted it")
        elif problem and after.running:
            move(step, "pause", "error", problem)
        elif problem:
            turns.abandon(step)
        turns.ended(step, end, inspection, defer=bool(activity.held) or at_host_limit, news=news)

    reply = reply.then(engine.apply(goal.id, decide, conversation))
    if goal.running and not after.running:
        reply = reply.then(_settle_up(engine, conversation, goal))
    if frees_queue(after) and not end.planning:
        from goalkeeper.engine.lifecycle import start_next

        reply = reply.then(start_next(engine, after, conversation))
    return reply


def turn_failed(engine: Engine, conversation: Conversation, failure: Failure) -> Reply:
    goal = _attached_goal(engine, conversation)
    if goal is None:
        return Reply()
    reply = Reply()
    if goal.closing:
        reply = _second_look(engine, conversation, goal).replace(action="", to_agent="")
    queue_waits = bool(engine.store.queued(goal.project))
    reply = reply.then(engine.apply(goal.id, lambda step: turns.failed(step, failure), conversation))
    after = engine.load(goal.id)
    if queue_waits and frees_queue(after):
        # Only the closing words were lost. The next goal starts, and meets the same outage.
        from goalkeeper.engine.lifecycle import start_next

        started = start_next(engine, after, conversation)
        if started.action:
            return reply.then(started.replace(action="", to_agent="")).then(
                _retry_first(engine, conversation, failure)
            )
    return reply


def _retry_first(engine: Engine, conversation: Conversation, failure: Failure) -> Reply:
    goal = engine.goal_of(conversation)
    assert goal is not None

    def decide(step: Step) -> None:
        step.goal.brief_due = "brief"
        turns.failed(step, failure)

    return engine.apply(goal.id, decide, conversation)


def path_stamp(path: str) -> str:
    """Changes when the file appears, changes or goes."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{found.st_mtime_ns}:{found.st_size}:{found.st_ino}"


def wake_due(engine: Engine, conversation: Conversation) -> bool:
    """Poll this while the agent is idle. It is true once for each wake-up; follow it with `woken`."""

    def is_due(goal: Goal | None) -> bool:
        wake = goal.wake if goal and goal.running and goal.turn is None else None
        return (
            wake is not None and not wake.sent and waiting.is_due(wake, engine.now(), path_stamp(wake.path))
        )

    goal = engine.goal_of(conversation)
    if goal is None or not is_due(goal):
        return False
    taken = False

    def take(step: Step) -> None:
        nonlocal taken
        if step.goal.wake and is_due(step.goal):
            step.goal.wake.sent = taken = True

    # With no conversation given, whatever there is to announce is kept for an event that can show it.
    engine.apply(goal.id, take)
    return taken


def woken(engine: Engine, conversation: Conversation, *, ours: bool, planning: bool = False) -> Reply:
    """A prompt that is not the user's is about to reach the agent. HALT drops it."""
    goal = engine.goal_of(conversation)
    if goal is None:
        return Reply(action=HALT if ours else "")
    stamp = path_stamp(goal.wake.path) if goal.wake else ""
    return engine.apply(goal.id, lambda step: turns.woken(step, ours, stamp, planning), conversation)
