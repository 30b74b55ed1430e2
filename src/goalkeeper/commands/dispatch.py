"""Carries out a user's command, the same way for every host and for the terminal."""

from __future__ import annotations

from goalkeeper.commands import changing, reading, settings
from goalkeeper.commands.caller import Caller
from goalkeeper.commands.parse import parse_text
from goalkeeper.core.errors import RefusedError
from goalkeeper.core.step import PROCEED, REFUSE
from goalkeeper.core.text import plain
from goalkeeper.engine.host import Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from goalkeeper.commands.parse import Request
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation

_READING: dict[str, Callable[[Caller, Request], str]] = {
    "status": reading.status,
    "log": reading.log,
    "report": reading.report,
    "path": reading.path,
    "help": reading.manual,
    "budget": reading.budget,
    "check": reading.checks,
    "queue": reading.queue,
    "config": settings.show,
}
_CHANGING: dict[str, Callable[[Caller, Request], Reply]] = {
    "set": changing.set_goal,
    "edit": changing.edit,
    "append": changing.edit,
    "pause": changing.pause,
    "resume": changing.resume,
    "budget": changing.budget,
    "check": changing.check,
    "queue": changing.queue,
    "accept": changing.accept,
    "clear": changing.clear,
    "config": settings.change,
}


def only_reads(request: Request) -> bool:
    """Some commands list things when they are given nothing to change."""
    changes = request.action or request.options.keys() - {"goal", "json", "global"}
    return request.name not in _CHANGING or (request.name in _READING and not changes)


def carry_out(caller: Caller, request: Request) -> Reply:
    """PROCEED starts a turn with `to_agent`. Otherwise no model request is needed. May raise a refusal."""
    if only_reads(request):
        return Reply(to_user=plain(_READING[request.name](caller, request)))
    if request.name == "resume" and caller.conversation and "goal" in request.options:
        from goalkeeper.engine.supervision import take_over

        if handed_over := take_over(caller.engine, caller.conversation, request.options["goal"]):
            return handed_over
    caller.require_user()
    reply = _CHANGING[request.name](caller, request)
    if request.options.get("json"):
        return reply.replace(to_user=_READING[request.name](caller, request))
    reply = reply.then(Reply(to_user="\n".join(request.notes)))
    return reply.replace(action=reply.action if reply.action == PROCEED else "", to_user=plain(reply.to_user))


def typed(engine: Engine, conversation: Conversation, arguments: str) -> Reply:
    """What the user typed after our command's name in a host. A refusal comes back as REFUSE."""
    caller = Caller(engine, conversation.folder, conversation)
    try:
        own = caller.own_goal()
        return carry_out(
            caller, parse_text(arguments, goal_open=own.open if own else bool(caller.unattended()))
        )
    except RefusedError as refusal:
        return Reply(action=REFUSE, to_user=plain(str(refusal)))
