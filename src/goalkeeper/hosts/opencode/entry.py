"""The program that the plugin starts and talks to for as long as OpenCode runs."""

from __future__ import annotations

import sys
import threading
import time
from contextlib import suppress
from functools import partial

from goalkeeper.engine import conversations
from goalkeeper.engine.tool_specs import TOOLS
from goalkeeper.hosts.opencode import events, hooks, rounds, settings
from goalkeeper.hosts.opencode.bridge import Bridge, GoneError
from goalkeeper.hosts.opencode.host import HOST
from goalkeeper.hosts.opencode.instance import Instance
from goalkeeper.hosts.opencode.workers import Workers
from goalkeeper.system.process import identify

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from goalkeeper.hosts.opencode.bridge import Json

_SECONDS_BETWEEN_ROUNDS = 0.25
_ROUNDS_BETWEEN_REFRESHES = 8


def _close(instance: Instance) -> None:
    sessions = [session for session in instance.sessions.values() if not session.agent]
    instance.sessions.clear()
    for session in sessions:
        conversations.closed(instance.engine, instance.conversation(session))


def _handle(instance: Instance, message: Json) -> Json | None:
    kind = message["kind"]
    if kind in events.HANDLERS:
        events.HANDLERS[kind](instance, message)
    elif kind in hooks.HANDLERS:
        return hooks.HANDLERS[kind](instance, instance.session(message["sessionID"]), message)
    elif kind == "config":
        return settings.additions(message, instance.engine.home)
    elif kind == "dispose":
        _close(instance)
    return None


def _guarded(instance: Instance, work: Callable[[], Json | None], *, asked_by_user: bool = False) -> Json:
    """A failure of ours never stops the conversation."""
    try:
        with suppress(GoneError):
            return work() or {}
    except Exception as error:
        return {"error": f"goalkeeper: {instance.report(error, again=asked_by_user)}"}
    return {}


def _answer(instance: Instance, message: Json) -> None:
    result = _guarded(
        instance, partial(_handle, instance, message), asked_by_user=message["kind"] == "command"
    )
    instance.api.send(id=message["id"], result=result)


def _keep_making_rounds(instance: Instance) -> None:
    def submit(work: Callable[[Instance], None]) -> None:
        begun = threading.Event()

        def job() -> None:
            begun.set()
            _guarded(instance, partial(work, instance))

        instance.workers.submit(job)
        begun.wait()

    submit(rounds.catch_up)
    while True:
        for _ in range(_ROUNDS_BETWEEN_REFRESHES):
            time.sleep(_SECONDS_BETWEEN_ROUNDS)
            submit(rounds.make)
        submit(rounds.refresh_orphans)


def serve() -> int:
    pid, folder = int(sys.argv[3]), sys.argv[4]
    bridge = Bridge()
    instance = Instance(bridge, Workers(), identify(pid) or f"{pid}:", folder)
    tools = {
        HOST.tool(name): {"description": what, "schema": schema} for name, (what, schema) in TOOLS.items()
    }
    bridge.send(hello={"tools": tools, "events": list(events.HANDLERS)})
    threading.Thread(target=_keep_making_rounds, args=[instance], daemon=True).start()
    for message in bridge.messages():
        instance.workers.submit(partial(_answer, instance, message))
    return 0
