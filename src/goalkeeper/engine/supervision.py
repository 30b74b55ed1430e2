"""Events of a goal under `goalkeeper run`, whose process outlives the host's and starts it again."""

from __future__ import annotations

import time

from goalkeeper.core import budgets, control, interruptions, prompting, turns, waiting, waking
from goalkeeper.engine.host import Reply
from goalkeeper.engine.waking import path_stamp
from goalkeeper.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.goal import Goal
    from goalkeeper.core.step import Step
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation

# The name under which the supervisor holds a goal until the host that it started is up.
STAND_IN = "run"
_SUPERVISOR_ACTS_WITHIN = 20


def begin(engine: Engine, goal: Goal, conversation: Conversation, *, is_new: bool) -> Reply:
    """The supervisor's own conversation has started or resumed the goal."""
    from goalkeeper.engine.lifecycle import replace

    def decide(step: Step) -> None:
        step.goal.supervisor = conversation.driver.process
        # A project's runs are like one conversation: a new goal replaces what the last one left.
        for other in engine.store.open_goals(goal.project) if is_new else ():
            if (other.supervisor or other.reason == "detached") and not engine.is_driver_alive(other):
                replace(engine, step, other)

    return engine.apply(goal.id, decide)


def end(engine: Engine, goal: Goal, cause: str) -> None:
    """The supervisor leaves, and its host is gone. `cause` pauses a goal that is still running."""
    content = goal.content(engine.workspace(goal).scan().digest) if goal.closing else ""

    def decide(step: Step) -> None:
        if step.goal.supervisor == goal.supervisor:
            if step.goal.driver and step.goal.driver.host == STAND_IN:
                step.goal.turn = None  # It reached no agent.
            turns.compare_with_verdict(step, content)
            interruptions.interrupted(step, cause)

    engine.apply(goal.id, decide)


def take_over(engine: Engine, conversation: Conversation, goal_id: str) -> Reply | None:
    """A host that the supervisor started asks for the goal. None if it is the user who asks.

    Unlike the user's `resume`, this resets no counter and restarts nothing that has stopped.
    """
    goal = engine.store.goal(goal_id) if engine.has_state() else None
    if goal is None or goal.driver is None or goal.supervisor not in process.ancestors():
        return None
    if goal.driver.host != STAND_IN and process.is_alive(goal.driver.process):
        return None
    driver = conversation.driver

    def decide(step: Step) -> None:
        latest = step.goal
        if not latest.running:
            step.notes.append(f"The goal has become {latest.status} meanwhile.")
            return
        # A turn that the stand-in opened has reached no agent.
        latest.turn = None
        control.drive(step, driver, engine.find_host(driver.host).follow(driver))
        latest.supervisor = goal.supervisor
        _prompt(step)

    return engine.apply(goal.id, decide, conversation, driven=False)


def prompt_agent(engine: Engine, conversation: Conversation, goal: Goal) -> Reply:
    """Start a turn in the supervisor's own conversation, once `is_agent_due`."""
    return engine.apply(goal.id, _prompt, conversation)


def _prompt(step: Step) -> None:
    if wake := step.goal.wake:
        wake.sent = True
        waking.woken(step, True, path_stamp(wake.path))
    elif step.goal.running:
        prompting.prompt(step)


def is_agent_due(engine: Engine, goal: Goal) -> bool:
    """Whether a running goal that has no agent process should get one now."""
    wake = goal.wake
    return wake is None or wake.sent or waiting.is_due(wake, engine.now(), path_stamp(wake.path))


def context_gone(engine: Engine, goal: Goal) -> None:
    """The next turn starts with an empty context."""

    def decide(step: Step) -> None:
        step.goal.brief_due = step.goal.brief_due or "brief"

    engine.apply(goal.id, decide)


def hold_budgets(engine: Engine, goal_id: str) -> Step:
    """Stop a goal that has passed a limit with no event to rule on it. Returns the goal as it stands."""

    def decide(step: Step) -> None:
        if name := budgets.overrun(step):
            budgets.exhaust(step, name)

    step = engine.look(goal_id)
    if budgets.overrun(step):
        engine.apply(goal_id, decide)
        step = engine.look(goal_id)
    return step


def await_end(engine: Engine, conversation: Conversation) -> None:
    """For a hook that was told to HALT and can't: hold the host still until a supervisor ends it."""
    goal = engine.goal_of(conversation)
    deadline = time.monotonic() + _SUPERVISOR_ACTS_WITHIN
    while goal and not goal.running and process.is_alive(goal.supervisor) and time.monotonic() < deadline:
        time.sleep(0.1)
