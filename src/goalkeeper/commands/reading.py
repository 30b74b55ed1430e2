"""The commands that only read. They save nothing, so they work on read-only state too."""

from __future__ import annotations

import json

from goalkeeper.commands import display
from goalkeeper.commands.grammar import COMMANDS
from goalkeeper.core import text
from goalkeeper.engine import view
from goalkeeper.store.store import state_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.commands.caller import Caller
    from goalkeeper.commands.parse import Request
    from goalkeeper.core.goal import Goal

_ENTRIES_IN_STATUS = 3
_ENTRIES_IN_A_HOST = 40


def as_json(data: object) -> str:
    return json.dumps(data, indent=2)


def _no_goal(caller: Caller) -> str:
    return f"No goal in this project yet. Start one with {caller.command} set <objective>."


def _queued(caller: Caller) -> list[Goal]:
    return caller.engine.store.queued(caller.project) if caller.engine.has_state() else []


def _queue_view(caller: Caller) -> list[dict[str, object]]:
    return [{**view.goal_view(goal, caller.command), "options": goal.options} for goal in _queued(caller)]


def status(caller: Caller, request: Request) -> str:
    goal = caller.goal_to_read(request)
    if request.options.get("json"):
        return as_json({"goal": goal and view.goal_view(goal, caller.command), "queue": _queue_view(caller)})
    if goal is None:
        return _no_goal(caller)
    lines = [f"Goal {goal.id}:", display.objective(goal), f"Status: {display.headline(goal)}"]
    if goal.running and not caller.drives(goal):
        where = "another conversation of " if caller.conversation else ""
        lines.append(f"Driven in {where}{caller.engine.host_of(goal).title}")
    lines += [display.usage(goal), *display.checks(goal), *display.terms(goal)]
    if entries := caller.engine.store.ledger(goal.id, last=_ENTRIES_IN_STATUS):
        lines += ["Latest:", *(f"  {display.entry(entry)}" for entry in entries)]
    if queued := _queued(caller):
        lines += ["Queue:", *display.queue(queued)]
    if others := [other.id for other in caller.open_goals() if other.id != goal.id]:
        lines.append(f"Also open in this project (choose with --goal): {text.some(others, 8)}")
    following = view.next_command(goal, caller.command)
    if goal.status == "complete" and not goal.closing and any(each.behind == goal.id for each in queued):
        following = f"{caller.command} resume"
    is_ambiguous = others or "goal" in request.options
    return "\n".join([*lines, f"Next: {view.pinned(following, goal) if is_ambiguous else following}"])


def log(caller: Caller, request: Request) -> str:
    goal = caller.goal_to_read(request)
    if request.options.get("json"):
        return as_json([entry.fields() for entry in caller.engine.store.ledger(goal.id)] if goal else [])
    if goal is None:
        return _no_goal(caller)
    entries = caller.engine.store.ledger(goal.id, last=_ENTRIES_IN_A_HOST if caller.conversation else -1)
    more = ["The latest entries; `goalkeeper log` in a terminal has all."] * (
        caller.conversation is not None and len(entries) == _ENTRIES_IN_A_HOST
    )
    return "\n".join([*more, *map(display.entry, entries)])


def report(caller: Caller, request: Request) -> str:
    from goalkeeper.commands.report import report_text
    from goalkeeper.engine.report import report_view

    goal = caller.goal_to_read(request)
    facts = goal and report_view(caller.engine, goal, caller.command)
    if request.options.get("json"):
        return as_json(facts)
    return report_text(facts) if facts else _no_goal(caller)


def budget(caller: Caller, request: Request) -> str:
    goal = caller.goal_to_read(request)
    if request.options.get("json"):
        facts = goal and view.goal_view(goal, caller.command)
        return as_json(facts and {"budget": facts["budget"], "usage": facts["usage"]})
    return f"{display.budget(caller.engine.step(goal))}\n{display.usage(goal)}" if goal else _no_goal(caller)


def checks(caller: Caller, request: Request) -> str:
    goal = caller.goal_to_read(request)
    if request.options.get("json"):
        return as_json(view.checks(goal) if goal else [])
    none = f"The goal has no checks. Add one with {caller.command} check add <command>."
    return ("\n".join(display.checks(goal)) or none) if goal else _no_goal(caller)


def queue(caller: Caller, request: Request) -> str:
    if request.options.get("json"):
        return as_json(_queue_view(caller))
    queued = _queued(caller)
    lines = display.queue(queued)
    open_ids = {goal.id for goal in caller.open_goals()}
    if stranded := next((goal for goal in queued if goal.behind not in open_ids), None):
        lines.append(f"The goal ahead is gone. To go on: {view.next_command(stranded, caller.command)}")
    return "\n".join(["Queue:", *lines]) if queued else "The queue is empty."


def path(caller: Caller, request: Request) -> str:
    home = caller.engine.home
    return (
        as_json({"state": state_file(home), "home": home})
        if request.options.get("json")
        else state_file(home)
    )


def manual(caller: Caller, request: Request) -> str:
    if not request.text:
        listed = [f"  {command.name:<8}{command.summary}" for command in COMMANDS.values()]
        usage = f"{caller.command} {'' if caller.conversation else 'set '}[options] <objective>"
        return "\n".join(
            [usage, "", *listed, "", f"For a command's options: {caller.command} help <command>"]
        )
    command = COMMANDS[request.text]
    options = [f"  {f'{option.flag} {option.metavar}':<26}{option.help}" for option in command.options]
    example = f"Example: {caller.command} {command.example}"
    return "\n".join([f"{caller.command} {command.usage}", f"{command.summary}.", "", *options, "", example])
