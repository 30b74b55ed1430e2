"""What `plugin/tui.tsx` draws. It travels in the session's metadata, which also reaches an attached TUI."""

from __future__ import annotations

from goalkeeper.core.budgets import WARN_AT
from goalkeeper.core.text import clip, one_line, plain
from goalkeeper.engine.tones import status_tone
from goalkeeper.engine.view import goal_view
from goalkeeper.hosts.opencode.host import HOST
from goalkeeper.hosts.opencode.records import MARK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.goal import Goal
    from goalkeeper.engine.engine import Engine
    from goalkeeper.hosts.opencode.bridge import Json
    from goalkeeper.hosts.opencode.instance import Instance
    from goalkeeper.hosts.opencode.session import Session

COMPLETE_SHOWN_SECONDS = 15
_LEDGER_ENTRIES = 6
_THEME_COLOURS = {"good": "success", "busy": "primary", "wary": "warning", "bad": "error", "quiet": "text"}


def _is_shown(goal: Goal, now: float) -> bool:
    just_completed = goal.status == "complete" and now < (goal.stopped_at or 0) + COMPLETE_SHOWN_SECONDS
    return goal.open or goal.closing or just_completed


def _describe(engine: Engine, goal: Goal, session: Session) -> Json:
    view = goal_view(goal, HOST.command)
    minutes = view["budget"]["minutes"]
    return {
        # A fork copies the metadata, but not the goal.
        "session": session.id,
        "headline": one_line(view["objective"], 140),
        "objective": clip(plain(view["objective"]), 4000),
        "status": view["status"].replace("_", " "),
        "label": view["label"],
        "tone": _THEME_COLOURS[status_tone(view)],
        "detail": one_line(view["detail"], 300),
        "next": view["next"],
        "clock": {
            "seconds": view["usage"]["seconds"],
            "limit": minutes and minutes * 60,
            "since": view["as_of"] if view["ticking"] else None,
        },
        "warnAt": WARN_AT,
        "meters": [meter for meter in view["meters"] if meter["name"] != "minutes"],
        "checks": [
            {
                "command": one_line(check["command"], 120),
                "passed": check["passed"],
                "outcome": check["outcome"],
            }
            for check in view["checks"]
        ],
        "ledger": [one_line(entry.text, 160) for entry in engine.store.ledger(goal.id, last=_LEDGER_ENTRIES)],
    }


def _at_rest(panel: Json | None) -> Json | None:
    """The panel without what the TUI works out from the passing of time."""
    if not panel or not panel.get("clock", {}).get("since"):
        return panel
    clock = panel["clock"]
    return {**panel, "clock": (round(clock["since"] - clock["seconds"]), clock["limit"])}


def update(instance: Instance, session: Session, goal: Goal | None) -> None:
    shown = goal and _is_shown(goal, instance.engine.now().wall)
    panel = _describe(instance.engine, goal, session) if goal and shown else None
    if _at_rest(panel) == _at_rest(session.panel):
        return
    session.panel = panel
    # An update replaces the whole object, which other plugins use too.
    metadata = instance.api.ask("GET", session.url).get("metadata") or {}
    metadata.pop(MARK, None)
    instance.api.ask("PATCH", session.url, {"metadata": {**metadata, MARK: panel} if panel else metadata})
