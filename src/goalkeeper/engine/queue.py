"""The goals that wait behind another. Each names the goal that is now at the head of its line."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.goal import Goal
    from goalkeeper.engine.engine import Engine


def queue_behind(engine: Engine, goal: Goal) -> list[Goal]:
    return [queued for queued in engine.store.queued(goal.project) if queued.behind == goal.id]


def hand_queue_on(engine: Engine, old: Goal, new: Goal) -> None:
    for queued in queue_behind(engine, old):
        if queued.id != new.id:
            engine.store.save(queued.replace(behind=new.id))
