"""Takes in what happened with no event to tell us: requests, Esc, a crash, and time."""

from __future__ import annotations

from goalkeeper.core import interruptions, usage
from goalkeeper.engine import metering

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.facts import Request
    from goalkeeper.core.step import Step
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation


def catch_up(engine: Engine, step: Step, conversation: Conversation | None) -> list[Request]:
    """Returns the requests that are new or have grown, to be saved with the goal."""
    goal, driver = step.goal, step.goal.driver
    requests: list[Request] = []
    own_event = conversation is not None and conversation.driver.is_same(driver)
    if driver and goal.attached:
        host = engine.find_host(driver.host)
        if conversation and own_event:
            driver = goal.driver = conversation.driver
        activity = host.read(driver, goal.trail)
        goal.trail = activity.trail
        if conversation and own_event:
            activity.requests = [*activity.requests, *conversation.requests]
            activity.problem = activity.problem or conversation.problem
        requests = metering.charge(engine.store, step, activity.requests)
        if activity.rewound:
            goal.brief_due = "brief"
        if activity.problem:
            usage.cannot_meter(step, activity.problem)
        if activity.interrupted_at and interruptions.is_hit_by_interrupt(goal, activity.interrupted_at):
            interruptions.interrupted(step, "you interrupted it", activity.interrupted_at)
        elif (goal.running or goal.turn) and not own_event and not engine.is_driver_alive(goal):
            interruptions.interrupted(step, f"its {host.title} process is gone", goal.clock.wall)
        usage.tick(step)
        interruptions.user_typed_ahead(step, activity.held, activity.command_hidden)
    usage.tick(step)
    return requests
