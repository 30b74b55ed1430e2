"""What the hooks' payloads leave out, looked up at the end of the rollout: Codex's record of a thread."""

from __future__ import annotations

import json
import time
from datetime import datetime

from goalkeeper.hosts.amounts import MISREAD
from goalkeeper.hosts.jsonl import latest_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from typing import Any

    Row = dict[str, Any]

_PATIENCE_SECONDS = 1.5
# A command's record is written as it ends, so this much of the rollout's end is enough to search.
_RECENT_BYTES = 1 << 23


def time_of(row: Row) -> float:
    return datetime.fromisoformat(row["timestamp"]).timestamp()


def part(record: Mapping[str, Any], name: str) -> dict[str, Any]:
    """A field that should be an object. Anything else in its place is ignored."""
    value = record.get(name)
    return value if isinstance(value, dict) else {}


def latest_rows(log: str, holding: str, after: int = 0) -> Iterator[Row]:
    """Only rows that have a time and a payload."""
    for line in latest_lines(log, holding.encode(), after):
        try:
            row = json.loads(line)
            is_whole = time_of(row) and part(row, "payload")
        except MISREAD:
            continue
        if is_whole:
            yield row


def _latest(log: str, kind: str) -> Iterator[Row]:
    """Rows of one type, newest first. The type stands on the row or, for events and items, on its payload."""
    rows = latest_rows(log, f'"type":"{kind}"')
    return (row for row in rows if kind in (row.get("type"), row["payload"].get("type")))


def last(log: str, kind: str) -> dict[str, Any]:
    """The payload of the newest row of a type."""
    return next((row["payload"] for row in _latest(log, kind)), {})


def _soon(log: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while log and not condition() and time.monotonic() < deadline:
        time.sleep(0.01)


def exit_status(log: str, call_id: str) -> int | None:
    """Of a command that has ended. Codex records none for one that its sandbox seems to have stopped."""

    def records() -> list[dict[str, Any]]:
        for row in latest_rows(log, f'"{call_id}"', -_RECENT_BYTES):
            if (item := part(row["payload"], "item")).get("type") == "CommandExecution":
                return [item]
        return []

    _soon(log, records)
    status = next((item.get("exit_code") for item in records()), None)
    return status if type(status) is int else None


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
            outputs[str(item.get("call_id"))] = item["output"]
        elif "name" in item:
            calls.append((item, outputs.get(str(item.get("call_id")))))
    return calls[::-1]
