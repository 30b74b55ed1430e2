"""The commands that start, steer and stop a goal."""

from __future__ import annotations

import os

from goalkeeper.commands import display
from goalkeeper.commands.parse import MAX_TEXT_BYTES, clean_text
from goalkeeper.core import control, prompting, status, text
from goalkeeper.core.errors import RefusedError
from goalkeeper.engine import view
from goalkeeper.engine.host import Reply
from goalkeeper.engine.queue import hold, next_in_line, queue_behind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from goalkeeper.commands.caller import Caller
    from goalkeeper.commands.parse import Request
    from goalkeeper.core.goal import Goal
    from goalkeeper.core.step import Step

# Starting a goal loads the test guard. It is imported where needed, so that `pause` stays quick.


def _text(caller: Caller, request: Request) -> str:
    if "file" not in request.options:
        return request.text
    path = os.path.join(caller.folder, os.path.expanduser(request.options["file"]))
    try:
        with open(path, encoding="utf-8") as file:
            content = clean_text(file.read(MAX_TEXT_BYTES + 1))
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text. Save it as UTF-8"
        raise RefusedError(f"Can't read {path}: {cause}.") from error
    if not content:
        raise RefusedError(f"{path} is empty.")
    return content


def _goal_options(request: Request) -> dict[str, Any]:
    return {name: value for name, value in request.options.items() if name not in ("goal", "file", "json")}


def _open_goal(caller: Caller, request: Request) -> Goal:
    goal = caller.goal_to_change(request)
    if goal is None:
        whole = " (also for one that starts with this word)" if request.text and not request.action else ""
        raise RefusedError(f"No goal is open. Start one with {caller.command} set <objective>{whole}.")
    if not goal.open:
        raise RefusedError(f"Goal {goal.id} is {goal.status}, not open.")
    return goal


def _told(caller: Caller, reply: Reply, goal: Goal, *before: str) -> Reply:
    """The reply, with the goal's status said exactly once."""
    line = view.announcement(goal, caller.command)
    notes = [note for note in reply.to_user.splitlines() if note != line]
    return reply.replace(to_user="\n".join(filter(None, (*before, *notes, line))))


def set_goal(caller: Caller, request: Request) -> Reply:
    from goalkeeper.engine import lifecycle

    engine = caller.engine
    own = caller.own_goal()
    has_moved = own is not None and own.root != own.project and os.path.isdir(own.root)
    root = own.root if own and has_moved else lifecycle.root_for(caller.folder, caller.project)
    goal = lifecycle.create(engine, caller.project, _text(caller, request)).replace(root=root)
    options = {**control.defaults(engine.store.settings(caller.project)), **_goal_options(request)}

    def replace_detached(step: Step) -> None:
        if own and not caller.conversation:
            lifecycle.replace(engine, step, own)

    reply = lifecycle.start(engine, goal, options, caller.conversation, replace_detached)
    goal = engine.load(goal.id)
    elsewhere = f"Project: {root}" if root != os.path.realpath(caller.folder) else ""
    reply = _told(caller, reply, goal, display.understood(engine.step(goal)), elsewhere)
    return reply.then(_how_to_drive(goal))


def _how_to_drive(goal: Goal) -> Reply:
    if goal.reason != "detached":
        return Reply()
    return Reply(to_user="Or type `resume` after the goal command in an agent that has goalkeeper installed.")


def _revise(
    caller: Caller, goal: Goal, options: dict[str, Any], change: Callable[[Step], None]
) -> tuple[Reply, Goal]:
    """Change what the goal asks for. Its own idle agent is prompted with the news at once."""
    from goalkeeper.engine import lifecycle

    preparation = lifecycle.prepare(caller.engine, goal, options, caller.conversation, to_run=False)

    def decide(step: Step) -> None:
        if not step.goal.open:
            raise RefusedError(f"The goal has become {step.goal.status} meanwhile.")
        objective = step.goal.whole_objective
        preparation.take(step)
        change(step)
        idle = step.goal.running and step.goal.turn is None and step.goal.reason not in ("retry", "quota")
        if idle and caller.drives(step.goal) and step.goal.whole_objective != objective:
            prompting.prompt(step)

    return caller.change(goal, decide)


def edit(caller: Caller, request: Request) -> Reply:
    goal, words = _open_goal(caller, request), _text(caller, request)
    if request.name == "append":
        clean_text(f"{goal.whole_objective}\n\n{words}")
    rule = control.edit if request.name == "edit" else control.append
    reply, goal = _revise(caller, goal, _goal_options(request), lambda step: rule(step, words))
    return _told(caller, reply, goal, display.understood(caller.engine.step(goal), "updated"))


def budget(caller: Caller, request: Request) -> Reply:
    reply, goal = _revise(caller, _open_goal(caller, request), _goal_options(request), lambda step: None)
    return _told(caller, reply, goal, display.budget(caller.engine.step(goal)))


def check(caller: Caller, request: Request) -> Reply:
    goal = _open_goal(caller, request)
    if request.action == "add":
        reply, goal = _revise(caller, goal, {"checks": [request.text]}, lambda step: None)
        return reply.then(Reply(to_user="\n".join([*display.checks(goal), display.CHECKS_RUN_AS_YOU])))

    def remove(step: Step) -> None:
        terms = step.goal.terms
        if request.number > len(terms.checks):
            raise RefusedError(f"There is no check {request.number}; the goal has {len(terms.checks)}.")
        kept = [command for number, command in enumerate(terms.checks, 1) if number != request.number]
        control.set_terms(step, terms.replace(checks=kept))

    reply, goal = caller.change(goal, remove)
    return reply.then(Reply(to_user="\n".join(display.checks(goal)) or "The goal has no checks now."))


def _open_next_in_line(caller: Caller, request: Request) -> None:
    """Between two queued goals none is open, and the user means the one whose turn has come."""
    if caller.engine.has_state() and "goal" not in request.options:
        running = [goal for goal in caller.open_goals() if not status.frees_queue(goal) and not goal.closing]
        for _, queued in () if running else next_in_line(caller.engine, caller.project):
            hold(caller.engine, queued)


def pause(caller: Caller, request: Request) -> Reply:
    if (latest := caller.goal_to_read(request)) and latest.closing:
        told = _told(caller, *caller.change(latest, control.pause))
        _open_next_in_line(caller, request)
        return told.then(Reply(to_user="Nothing follows this turn until you resume."))
    _open_next_in_line(caller, request)
    return _told(caller, *caller.change(_open_goal(caller, request), control.pause))


def resume(caller: Caller, request: Request) -> Reply:
    from goalkeeper.engine import lifecycle

    _open_next_in_line(caller, request)
    goal = caller.goal_to_change(request)
    if goal is None:
        latest = caller.goal_to_read(request)
        hint = f" To bring back the last one: {view.next_command(latest, caller.command)}" if latest else ""
        raise RefusedError("No goal is open." + (hint if latest and latest.status == "cleared" else ""))
    if caller.conversation and caller.project not in (goal.project, goal.root):
        raise RefusedError(f"Goal {goal.id} belongs to {goal.root}. Resume it there.")
    reply = lifecycle.resume(caller.engine, goal, _goal_options(request), caller.conversation)
    goal = caller.engine.load(goal.id)
    echo = display.understood(caller.engine.step(goal), "resumed" if goal.running else "ready")
    return _told(caller, reply, goal, echo).then(_how_to_drive(goal))


def accept(caller: Caller, request: Request) -> Reply:
    from goalkeeper.engine import lifecycle

    reply, goal = caller.change(_open_goal(caller, request), control.accept)
    here = caller.conversation if caller.drives(goal) else None
    accepted = f'Accepted: "{text.one_line(goal.objective, 80)}"'
    return (
        _told(caller, reply, goal, accepted)
        .replace(alert="")
        .then(lifecycle.start_next(caller.engine, goal, here))
    )


def clear(caller: Caller, request: Request) -> Reply:
    def decide(step: Step) -> None:
        if not status.can(step.goal, "clear"):
            raise RefusedError(f"Goal {step.goal.id} is {step.goal.status} already.")
        control.clear(step)

    reply, goal = caller.change(caller.goal_to_change(request) or _open_goal(caller, request), decide)
    waiting = len(queue_behind(caller.engine, goal))
    note = (
        f"{text.count(waiting, 'queued goal')} will not start; see {caller.command} queue." if waiting else ""
    )
    return _told(caller, reply, goal).then(Reply(to_user=note))


def queue(caller: Caller, request: Request) -> Reply:
    from goalkeeper.engine import lifecycle

    engine = caller.engine
    if request.action == "drop":
        queued = engine.store.queued(caller.project)
        if request.number > len(queued):
            raise RefusedError(f"There is no queued goal {request.number}; the queue has {len(queued)}.")
        _, dropped = caller.change(queued[request.number - 1], lambda step: control.clear(step, "dropped"))
        return Reply(to_user=f'Dropped from the queue: "{text.one_line(dropped.objective, 80)}"')

    ahead = caller.goal_to_change(request)
    if ahead is None or not ahead.open or status.frees_queue(ahead):
        return Reply(to_user="No goal is ahead of it, so it starts now.").then(set_goal(caller, request))
    goal = lifecycle.create(engine, ahead.project, _text(caller, request))
    goal.behind, goal.options = ahead.id, _goal_options(request)
    engine.apply(goal.id, lambda step: step.record("queue", f"queued behind {ahead.id}"), new=goal)
    return Reply(to_user=display.queued(goal, len(engine.store.queued(ahead.project))))
