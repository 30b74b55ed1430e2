"""The goals that wait behind another. Each names the goal that is now at the head of its line."""

from __future__ import annotations

from goalkeeper.core import control, text
from goalkeeper.engine.host import Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from goalkeeper.core.goal import Goal
    from goalkeeper.core.step import Step
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation


def queue_behind(engine: Engine, goal: Goal) -> list[Goal]:
    return [queued for queued in engine.store.queued(goal.project) if queued.behind == goal.id]


def hand_queue_on(engine: Engine, old_head: str, new_head: Goal) -> None:
    for queued in engine.store.queued(new_head.project):
        if queued.behind == old_head and queued.id != new_head.id:
            engine.store.save(queued.replace(behind=new_head.id))


def options_of(engine: Engine, queued: Goal) -> dict[str, Any]:
    """Its own options, and what it inherits from the goal ahead of it."""
    if queued.options is None:
        return {}
    inherited = control.defaults(engine.store.settings(queued.project), engine.store.goal(queued.behind))
    return {**inherited, **queued.options}


def next_in_line(engine: Engine, project: str) -> list[tuple[Goal, Goal]]:
    """Each goal that has had its verdict, with the first goal that is still queued behind it."""
    firsts = {queued.behind: queued for queued in reversed(engine.store.queued(project))}
    pairs = [(engine.store.goal(ahead), queued) for ahead, queued in firsts.items()]
    return [(ahead, queued) for ahead, queued in pairs if ahead and ahead.verdict and ahead.reason != "tests"]


def hold(engine: Engine, queued: Goal, conversation: Conversation | None = None, error: str = "") -> Reply:
    """A goal whose turn has come can't start now. Make it the open one, ready for `resume`."""

    def decide(step: Step) -> None:
        if step.goal.status == "queued":
            hand_queue_on(engine, queued.behind, queued)
            step.goal.supervisor = engine.load(queued.behind).supervisor
            control.set_options(step, options_of(engine, queued))
            control.park(step, "error" if error else "detached", error or "it is next in the queue")
            step.notes.append(f'Not started: "{text.one_line(queued.objective, 80)}"')

    return engine.apply(queued.id, decide, conversation, driven=False)


def hold_stranded(engine: Engine, project: str) -> None:
    """An interrupt or a crash after a verdict leaves no turn's end to start the next goal."""
    for ahead, queued in next_in_line(engine, project):
        if not (ahead.attached and engine.is_driver_alive(ahead)):
            hold(engine, queued)
