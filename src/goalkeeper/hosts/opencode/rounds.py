"""What no event tells us: a wait is over, a terminal changed a goal, a turn got lost."""

from __future__ import annotations

from goalkeeper.core.step import PROCEED
from goalkeeper.engine import conversations, waking
from goalkeeper.hosts.opencode import events, panel
from goalkeeper.hosts.opencode.records import MARK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.goal import Goal
    from goalkeeper.hosts.opencode.instance import Instance
    from goalkeeper.hosts.opencode.session import Session

_EVENTS_ARRIVE_WITHIN, _TURN_STARTS_WITHIN = 3, 30


def catch_up(instance: Instance) -> None:
    """Find the sessions that had a goal before we started. A crash leaves their panels ticking."""
    if not instance.engine.has_state():
        return
    # OpenCode answers no call until it has had its configuration from us.
    with instance.workers.aside():
        listed = instance.api.ask("GET", "/session?roots=true")
    engine = instance.engine
    goals = {
        goal.driver.conversation: goal for goal in engine.store.open_goals(instance.project) if goal.driver
    }
    for info in listed:
        goal = goals.get(info["id"])
        if info["directory"] != instance.folder or not (goal or MARK in (info.get("metadata") or {})):
            continue
        if goal and goal.driver and goal.driver.process != instance.process and engine.is_driver_alive(goal):
            continue
        _show_orphan(instance, instance.session(info["id"]))


def _show_orphan(instance: Instance, session: Session) -> None:
    if instance.goal_of(session) is None:
        goal = instance.left_behind(session)
        panel.update(instance, session, instance.engine.look(goal.id).goal if goal else None)


def make(instance: Instance) -> None:
    if not instance.engine.has_state():
        return
    goals = instance.engine.store.in_process(instance.process)
    driven = {goal.driver.conversation: goal for goal in goals if goal.driver}
    for session in list(instance.sessions.values()):
        if goal := driven.get(session.id):
            _attend(instance, session, goal)


def refresh_orphans(instance: Instance) -> None:
    """Panels of goals that we don't drive. This is slower than a round, since it looks for processes."""
    for session in list(instance.sessions.values()):
        if session.panel:
            _show_orphan(instance, session)


def _attend(instance: Instance, session: Session, goal: Goal) -> None:
    engine, conversation = instance.engine, instance.conversation(session)
    panel.update(instance, session, goal)
    if goal.unannounced and not goal.closing:
        instance.show(engine.apply(goal.id, lambda step: None, conversation))
    if session.busy or session.ruling:
        return
    if goal.turn:
        _find_lost_turn(instance, session, goal.turn.prompted_at)
    elif goal.wake and waking.wake_due(engine, conversation):
        reply = waking.woken(engine, conversation, ours=True, planning=session.planning)
        instance.show(reply)
        if reply.action == PROCEED:
            instance.prompt(session, reply.to_agent)


def _find_lost_turn(instance: Instance, session: Session, prompted_at: float) -> None:
    """The engine has a turn open, and OpenCode is idle. Usually the turn is just about to start."""
    quiet = instance.engine.now().wall - max(prompted_at, session.heard_at)
    ended_at = (session.reply or {}).get("time", {}).get("completed", 0) / 1000
    if quiet > _EVENTS_ARRIVE_WITHIN and (ended_at > prompted_at or session.error):
        # It ended while we were being restarted, or OpenCode could not start it.
        events.run_ended(instance, session)
    elif quiet > _TURN_STARTS_WITHIN:
        cause = "OpenCode did not start its turn"
        instance.show(conversations.closed(instance.engine, instance.conversation(session), cause))
