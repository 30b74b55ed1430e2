"""The `config` command."""

from __future__ import annotations

from goalkeeper.commands.grammar import SETTINGS
from goalkeeper.commands.reading import as_json
from goalkeeper.core import text
from goalkeeper.core.goal import Settings
from goalkeeper.engine.host import Reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.commands.caller import Caller
    from goalkeeper.commands.grammar import Option
    from goalkeeper.commands.parse import Request


def _shown(option: Option, value: object) -> str:
    if value is None or isinstance(value, bool):
        return {None: "none", True: "yes", False: "no"}[value]
    if option.metavar == "TIME" and isinstance(value, int | float):
        seconds = value * (60 if option.key == "minutes" else 1)
        return text.duration(seconds) if seconds % 1 == 0 else f"{seconds:g}s"
    return text.one_line(str(value), 300)


def show(caller: Caller, request: Request) -> str:
    scopes = {"all projects": ""} | (
        {} if request.options.get("global") else {"this project": caller.project}
    )
    values, origins = Settings().fields(), dict.fromkeys(Settings().fields(), "default")
    for origin, scope in scopes.items() if caller.engine.has_state() else ():
        chosen = caller.engine.store.config(scope)
        values |= chosen
        origins |= dict.fromkeys(chosen, origin)
    if request.options.get("json"):
        return as_json(values)
    return "\n".join(f"{o.flag:<21}{_shown(o, values[o.key])} ({origins[o.key]})" for o in SETTINGS)


def change(caller: Caller, request: Request) -> Reply:
    changes = {
        option.key: request.options[option.key] for option in SETTINGS if option.key in request.options
    }
    caller.engine.store.configure("" if request.options.get("global") else caller.project, changes)
    return Reply(to_user=show(caller, request))
