"""A run's progress: live in a terminal, plain lines in a pipe, or JSON events."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from goalkeeper.cli import widgets
from goalkeeper.commands import display
from goalkeeper.commands.report import report_text
from goalkeeper.core.goal import Entry
from goalkeeper.core.text import clip, one_line, plain
from goalkeeper.hosts.headless import Sign
from goalkeeper.runner.outcome import Outcome
from goalkeeper.system.secrets import mask_secrets

_SIGN_BYTES, _SIGN_BYTES_IN_JSON = 300, 8000
_SIGN_LABELS = {"said": "agent: ", "tool": "tool: ", "denied": "denied: ", "output": "| "}
_ENTRY_STYLES = {"claim": "yellow", "blocker": "yellow", "notice": "yellow", "status": "bold"}


def _safe_text(sign: Sign, size: int) -> str:
    """A CI log is often public, and an agent's command line can hold a key."""
    return clip(mask_secrets(sign.text[: 2 * size]), size)


def _sign_line(sign: Sign) -> str:
    return _SIGN_LABELS[sign.kind] + one_line(_safe_text(sign, 2 * _SIGN_BYTES), _SIGN_BYTES)


class Lines:
    def started(self, goal: Mapping[str, Any], agent: str, understood: str) -> None:
        self._write(f"{understood}\nAgent: {agent}\n")

    def recorded(self, goal_id: str, entry: Entry) -> None:
        self._write(display.entry(entry), _ENTRY_STYLES.get(entry.kind, ""))

    def observed(self, sign: Sign) -> None:
        self._write(f"  {_sign_line(sign)}", "yellow" if sign.kind == "denied" else "dim")

    def progressed(self, goal: Mapping[str, Any]) -> None:
        """The ledger's entries tell it."""

    def ended(self, outcome: Outcome) -> None:
        for report in outcome.reports:
            self._write(f"\n{report_text(report)}")
        if outcome.advice:
            self._write(f"\n{outcome.advice}", "yellow")

    def _write(self, lines: str, style: str = "") -> None:
        lines = plain(lines)
        if os.environ.get("GITHUB_ACTIONS"):
            # Its runner obeys `::command` and `##[command]` in the log. A zero-width space keeps them text.
            lines = re.sub(r"(?m)(^\s*:|#)(?=:|#\[)", "\\1\u200b", lines)
        print(lines, flush=True)


class Panel(Lines):
    """The same lines, scrolling above a panel that shows where the goal stands."""

    def __init__(self, live: Live) -> None:
        self._live = live
        self._spinner = Spinner("dots", style="cyan")
        self._doing = ""

    def recorded(self, goal_id: str, entry: Entry) -> None:
        super().recorded(goal_id, entry)
        self._doing = "" if entry.kind in ("turn", "status") else self._doing

    def observed(self, sign: Sign) -> None:
        self._doing = _sign_line(sign)
        # Tool calls are many, so only the latest is shown.
        if sign.kind != "tool":
            super().observed(sign)

    def progressed(self, goal: Mapping[str, Any]) -> None:
        turn = goal["usage"]["turns"] + (goal["status"] == "active")
        unbounded = [m["text"] for m in goal["meters"] if m["limit"] is None and m["name"] != "turns"]
        facts = "".join(f" · {fact}" for fact in (f"turn {turn}", *unbounded))
        self._spinner.update(text=widgets.line(widgets.status_label(goal), facts))
        doing = one_line(goal["detail"], _SIGN_BYTES) or self._doing
        parts: list[RenderableType] = [
            "",
            self._spinner,
            widgets.budget_bars(goal, self._live.console.width),
            *widgets.check_lines(goal),
            widgets.line((doing, "dim")),
        ]
        self._live.update(Group(*parts))

    def ended(self, outcome: Outcome) -> None:
        self._live.stop()
        super().ended(outcome)

    def _write(self, lines: str, style: str = "") -> None:
        self._live.console.print(Text(plain(lines), style), soft_wrap=True)


class Events:
    def __init__(self) -> None:
        self._last_state: object = None

    def started(self, goal: Mapping[str, Any], agent: str, understood: str) -> None:
        self._write("start", agent=agent, goal=goal)

    def recorded(self, goal_id: str, entry: Entry) -> None:
        self._write("ledger", goal_id=goal_id, **entry.fields())

    def observed(self, sign: Sign) -> None:
        self._write("agent", kind=sign.kind, text=_safe_text(sign, _SIGN_BYTES_IN_JSON))

    def progressed(self, goal: Mapping[str, Any]) -> None:
        state = (goal["id"], goal["label"], goal["usage"]["turns"], goal["usage"]["tokens"], goal["checks"])
        if state != self._last_state:
            self._last_state = state
            shown = ("status", "reason", "detail", "usage", "budget", "checks")
            self._write("progress", goal_id=goal["id"], **{name: goal[name] for name in shown})

    def ended(self, outcome: Outcome) -> None:
        earlier, last = outcome.reports[:-1], next(reversed(outcome.reports), None)
        self._write("end", exit_code=outcome.exit_code, goal=last, earlier=earlier, advice=outcome.advice)

    def _write(self, event: str, **facts: object) -> None:
        print(json.dumps({"event": event, "at": time.time(), **facts}), flush=True)


@contextmanager
def choose_display(as_json: bool = False) -> Iterator[Lines | Events]:
    screen = widgets.console()
    if as_json:
        yield Events()
    elif screen.is_interactive:
        starting = Spinner("dots", "Starting", style="cyan")
        with Live(starting, console=screen, transient=True, refresh_per_second=8) as live:
            yield Panel(live)
    else:
        yield Lines()
