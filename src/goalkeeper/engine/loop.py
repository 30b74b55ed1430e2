"""Events of the loop: tools ran, a turn ended or failed."""

from __future__ import annotations

from goalkeeper.core import budgets, interruptions, loop, progress, usage
from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.core.status import frees_queue
from goalkeeper.core.step import HALT
from goalkeeper.engine.host import Reply
from goalkeeper.engine.inspection import CancelledError, inspect
from goalkeeper.system.secrets import mask_secrets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from goalkeeper.core.facts import Failure, Inspection, ToolCall, TurnEnd
    from goalkeeper.core.goal import Goal
    from goalkeeper.core.step import Step
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation

_LABEL_CHARACTERS = 1000


def _attached_goal(engine: Engine, conversation: Conversation) -> Goal | None:
    goal = engine.goal_of(conversation)
    return goal if goal and goal.attached else None


def _await_usage(engine: Engine, conversation: Conversation, goal: Goal) -> None:
    """Make sure of the usage, and its price, that the next ruling could depend on."""
    overdue = goal.usage.unmetered == usage.UNMETERED_LIMIT
    if not goal.running or not (overdue or goal.budget.tokens or goal.budget.usd):
        return
    step = engine.look(goal.id, conversation)
    unpriced = goal.budget.usd is not None and (step.goal.usage.unpriced or not step.goal.usage.requests)
    if conversation.settle and (overdue or unpriced or budgets.is_tight(step)):
        conversation.settle()
    if unpriced:
        from goalkeeper.engine.pricing import price_requests

        engine.apply(goal.id, lambda step: None, conversation)
        price_requests(engine, goal)


def _settle_up(engine: Engine, conversation: Conversation, goal: Goal) -> Reply:
    """No event may follow, so wait for the last request's usage now."""
    if conversation.settle is None:
        return Reply()
    conversation.settle()
    return engine.apply(goal.id, lambda step: None, conversation)


def _second_look(engine: Engine, conversation: Conversation, goal: Goal) -> Reply:
    from goalkeeper.engine.gates import judge_again

    return judge_again(engine, conversation, goal)


def _move_queue_up(engine: Engine, conversation: Conversation, goal: Goal, *, defer: bool) -> Reply:
    if not frees_queue(goal):
        return Reply()
    from goalkeeper.engine.lifecycle import start_next

    return start_next(engine, goal, conversation, defer=defer)


def tools_ran(
    engine: Engine,
    conversation: Conversation,
    calls: Sequence[ToolCall],
    agent: str = "",
    *,
    new_reply: bool = True,
) -> Reply:
    """The tool calls of one model reply have run. `agent` names a subagent. HALT stops that agent.

    A host that reports calls one by one passes `new_reply` for only the first of each reply.
    """
    from goalkeeper.core.calls import is_circling

    goal = _attached_goal(engine, conversation)
    if goal is None:
        return Reply()
    _await_usage(engine, conversation, goal)
    calls = [call.replace(label=mask_secrets(call.label[:_LABEL_CHARACTERS])) for call in calls]
    content = ""
    if goal.closing or (goal.running and is_circling(goal, agent)):
        content = goal.content(engine.workspace(goal).scan().digest)

    reply = engine.apply(
        goal.id, lambda step: loop.tools_ran(step, calls, agent, content, new_reply), conversation
    )
    if reply.action != HALT or agent:
        return reply
    reply = reply.then(_settle_up(engine, conversation, goal))
    if goal.closing:
        # No turn's end follows a halt, so what is due at one is done here.
        reply = reply.then(_second_look(engine, conversation, goal))
        reply = reply.then(engine.apply(goal.id, interruptions.cut_after_verdict, conversation))
        following = _move_queue_up(engine, conversation, engine.load(goal.id), defer=False)
        return reply.then(following).replace(action="" if following.action else HALT)
    return reply


def turn_ended(engine: Engine, conversation: Conversation, end: TurnEnd) -> Reply:
    """PROCEED means that the agent goes on at once. Otherwise it is idle, perhaps until `wake_due`."""
    goal = _attached_goal(engine, conversation)
    if goal is None:
        return Reply()
    reply, inspection, problem, reopened = Reply(), None, None, False
    try:
        if goal.closing:
            reply = _second_look(engine, conversation, goal)
            goal = engine.load(goal.id)
            reopened = goal.running
        # Checks that have just run need not run again, and beside a plan or a subagent they would intrude.
        with_checks = not (reopened or end.planning or end.running_subagents)
        inspection = _inspect_turn(engine, conversation, goal, with_checks)
    except GoalkeeperError as error:
        problem = error
    if conversation.settle and not goal.running:
        conversation.settle()

    end = end.replace(last_message=mask_secrets(end.last_message))
    limit = engine.host_of(goal).toolless_limit
    at_host_limit = limit is not None and goal.streaks.toolless % limit == limit - 1
    steps: list[Step] = []

    def decide(step: Step) -> None:
        steps.append(step)
        if isinstance(problem, CancelledError):
            interruptions.interrupted(step, "you interrupted it")
        elif problem:
            interruptions.cannot_inspect(step, str(problem))
        loop.ended(step, end, inspection, defer=step.input_held or at_host_limit, reopened=reopened)

    reply = reply.then(engine.apply(goal.id, decide, conversation))
    if not steps or steps[0].goal.running:
        return reply
    if goal.running:
        reply = reply.then(_settle_up(engine, conversation, goal))
    defer = steps[0].input_held or end.planning
    return reply.then(_move_queue_up(engine, conversation, steps[0].goal, defer=defer))


def _inspect_turn(
    engine: Engine, conversation: Conversation, goal: Goal, with_checks: bool
) -> Inspection | None:
    if not (goal.running or goal.turn):
        return None
    workspace = engine.workspace(goal)
    workspace.prefetch()
    _await_usage(engine, conversation, goal)
    commands = progress.checks_for_turn_end(goal) if with_checks else []
    # A `pause` that the host is holding back shouldn't have to wait for the checks.
    if commands and not engine.look(goal.id, conversation).goal.running:
        commands = []
    return inspect(engine, goal, workspace, workspace.scan(), commands, ends_turn=True)


def turn_failed(engine: Engine, conversation: Conversation, failure: Failure) -> Reply:
    goal = _attached_goal(engine, conversation)
    if goal is None:
        return Reply()
    reply = _second_look(engine, conversation, goal) if goal.closing else Reply()
    failure = failure.replace(message=mask_secrets(failure.message))
    reply = reply.then(engine.apply(goal.id, lambda step: interruptions.failed(step, failure), conversation))
    # After a verdict only the closing words are lost. The next goal deals with the outage itself.
    return reply.then(_move_queue_up(engine, conversation, engine.load(goal.id), defer=True))
