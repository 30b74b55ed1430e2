"""What the hooks' payloads leave out, looked up at the end of the rollout: Codex's record of a thread."""

from __future__ import annotations

import json
import time
from datetime import datetime

from goalkeeper.core.record import Record
from goalkeeper.hosts.jsonl import latest_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from typing import Any

    Row = dict[str, Any]

_PATIENCE_SECONDS = 1.5
_TURN_ENDS = ("task_complete", "turn_aborted")


class Turn(Record):
    """A turn as Codex counts them. Continuations from a Stop hook are all part of one."""

    id: str = ""
    # user, exec, queue, or goal for a continuation of Codex's built-in goal
    trigger: str = ""
    planning: bool = False
    ended_at: float | None = None
    error: Mapping[str, Any] | None = None


def time_of(row: Row) -> float:
    return datetime.fromisoformat(row["timestamp"]).timestamp()


def latest_rows(log: str, holding: str) -> Iterator[Row]:
    for line in latest_lines(log, holding.encode()):
        try:
            row = json.loads(line)
        except ValueError:
            continue
        if isinstance(row, dict) and isinstance(row.get("payload"), dict):
            yield row


def _latest(log: str, kind: str) -> Iterator[Row]:
    """Rows of one type, newest first. The type stands on the row or, for events and items, on its payload."""
    rows = latest_rows(log, f'"type":"{kind}"')
    return (row for row in rows if kind in (row.get("type"), row["payload"].get("type")))


def last(log: str, kind: str) -> dict[str, Any]:
    """The payload of the newest row of a type."""
    return next((row["payload"] for row in _latest(log, kind)), {})


def latest_turn(log: str) -> Turn:
    turn, end = Turn(), None
    for row in latest_rows(log, '"started_at":'):
        event = row["payload"]
        if event.get("type") in _TURN_ENDS:
            end = end or row
        elif event.get("type") == "task_started":
            turn.id = event.get("turn_id") or ""
            turn.trigger = (event.get("turn_attribution") or {}).get("turn_trigger") or ""
            turn.planning = event.get("collaboration_mode_kind") == "plan"
            break
    if end and end["payload"].get("turn_id") == turn.id:
        turn.ended_at, turn.error = time_of(end), end["payload"].get("error")
    return turn


def is_under_way(log: str) -> bool:
    """Whether the latest turn has had its prompt, so that another one would join it."""
    turn = latest_turn(log)
    prompt = next(latest_rows(log, '"type":"UserMessage"'), None)
    return turn.trigger == "goal" or (prompt is not None and prompt["payload"].get("turn_id") == turn.id)


def _soon(log: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while log and not condition() and time.monotonic() < deadline:
        time.sleep(0.01)


def exit_status(log: str, call_id: str) -> int | None:
    """Of a command that has ended. Codex records none for one that its sandbox seems to have stopped."""

    def records() -> list[dict[str, Any]]:
        for row in latest_rows(log, f'"{call_id}"'):
            if (item := row["payload"].get("item") or {}).get("type") == "CommandExecution":
                return [item]
        return []

    _soon(log, records)
    return next((item.get("exit_code") for item in records()), None)


def wait_for_usage(log: str, since: float) -> None:
    """Tools start while their reply is still streaming, so a quick one can end before its usage is known."""
    _soon(log, lambda: next(map(time_of, _latest(log, "token_usage_record")), 0) >= since)


def calls_since(log: str, since: float) -> list[tuple[dict[str, Any], object]]:
    """The model's own tool calls, each with its output, oldest first."""
    outputs, calls = {}, []
    for row in latest_rows(log, '"call_id":'):
        item = row["payload"]
        if time_of(row) < since:
            break
        if "output" in item:
            outputs[item.get("call_id")] = item["output"]
        elif "name" in item:
            calls.append((item, outputs.get(item.get("call_id"))))
    return calls[::-1]
