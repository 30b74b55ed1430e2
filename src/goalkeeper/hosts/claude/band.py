"""What the mod draws above the prompt: rows of styled text, sent again whenever they change."""

from __future__ import annotations

import json
import os
import time

from goalkeeper.core.text import one_line
from goalkeeper.engine import tones, view
from goalkeeper.hosts.claude import hooks, payloads, scratch
from goalkeeper.system import process
from goalkeeper.system.failures import explain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from goalkeeper.core.goal import Goal
    from goalkeeper.engine.engine import Engine
    from goalkeeper.hosts.claude.payloads import Payload

    # A row is items side by side, an item is spans that stay together, a span is its text and its style.
    Span = dict[str, Any]
    Item = list[Span]
    Row = list[Item]
    Frame = dict[str, Any]

_COMMAND = "/gk"
_LOOK_EVERY = 0.5
# Each failure is written to the log, so a lasting one is tried less often.
_RETRY_AFTER = 15
_BAR_CELLS = 10
_CHECKS_SHOWN = 4


def follow(engine: Engine, payload: Payload) -> None:
    """Print each new picture of the conversation's goal, for as long as it has one."""
    conversation, shown = payloads.conversation(payload), None
    while os.path.exists(scratch.path(scratch.DRIVING)) and process.is_alive(conversation.driver.process):
        try:
            goal = engine.goal_of(hooks.watched(conversation))
            frame, pause = _frame(goal and engine.look(goal.id).goal), _LOOK_EVERY
        except Exception as error:
            frame, pause = {"rows": [[[_span(f"◎ {explain(error)}", "bad")]]]}, _RETRY_AFTER
        # The state file may be moved away or restored while we sleep.
        engine.close()
        if frame != shown:
            print(json.dumps(shown := frame), flush=True)
        time.sleep(pause)


def _frame(goal: Goal | None) -> Frame:
    if goal is None or goal.status == "cleared":
        return {"rows": []}
    facts = view.goal_view(goal, _COMMAND)
    has_halted = not goal.running and not goal.closing
    return {"rows": _rows(facts), "halt": f"{facts['label']}. Next: {facts['next']}" if has_halted else ""}


def _rows(facts: Mapping[str, Any]) -> list[Row]:
    label = _span(f"◎ {facts['label']}", tones.status_tone(facts), bold=True)
    drawn = [
        [[label, _span(f"  {one_line(facts['objective'], 400)}")]],
        [[_span(one_line(facts["detail"], 400), dimColor=True)]] if facts["detail"] else [],
        [*map(_meter, facts["meters"]), [_span(facts["next"], dimColor=True)]],
        _checks(facts["checks"]),
    ]
    return [row for row in drawn if row]


def _meter(meter: Mapping[str, Any]) -> Item:
    if meter["limit"] is None:
        return [_span(meter["text"])]
    filled = round(tones.share(meter) * _BAR_CELLS)
    return [
        _span("━" * filled, tones.meter_tone(meter)),
        _span("─" * (_BAR_CELLS - filled), dimColor=True),
        _span(f" {meter['text']}"),
    ]


def _checks(checks: list[Mapping[str, Any]]) -> Row:
    """Those that fail come first, so that they are never among the ones left out."""
    shown = sorted(checks, key=lambda check: check["passed"] is not False)[:_CHECKS_SHOWN]
    row = [
        [
            _span(tones.CHECK_MARKS[check["passed"]], tones.check_tone(check)),
            _span(f" {one_line(check['command'], 50)}"),
        ]
        for check in shown
    ]
    left_out = len(checks) - len(shown)
    return [*row, [_span(f"and {left_out} more", dimColor=True)]] if left_out else row


def _span(text: str, tone: str = "quiet", **style: bool) -> Span:
    return {"text": text, "style": style if tone == "quiet" else {**style, "color": tones.COLOURS[tone]}}
