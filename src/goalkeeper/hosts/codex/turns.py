"""Turns as Codex counts them. Continuations from a Stop hook are all part of one, so it can last a night."""

from __future__ import annotations

import json
import os

from goalkeeper.core.record import Record
from goalkeeper.hosts.codex import rollout
from goalkeeper.hosts.codex.scratch import TURN, Scratch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_ENDS = ("task_complete", "turn_aborted")
# A longer search for a turn's start is worth writing down.
_SHORT_SEARCH_BYTES = 1 << 18


class Turn(Record):
    id: str = ""
    # user, exec, queue, or goal for a continuation of Codex's built-in goal
    trigger: str = ""
    planning: bool = False
    ended_at: float | None = None
    error: Mapping[str, Any] | None = None


def latest_turn(log: str, scratch: Scratch) -> Turn:
    """`scratch` belongs to the rollout's agent. It keeps an earlier answer, to search on from."""
    try:
        file = os.stat(log)
    except OSError:
        return Turn()
    searched, earlier = _remembered(scratch, file)
    turn = _search(log, searched, earlier)
    if file.st_size - searched > _SHORT_SEARCH_BYTES:
        from contextlib import suppress

        with suppress(OSError):
            scratch.write(TURN, json.dumps([file.st_ino, file.st_size, turn.fields()]))
    return turn


def is_under_way(log: str, scratch: Scratch) -> bool:
    """Whether the latest turn has had its prompt, so that another one would join it."""
    turn = latest_turn(log, scratch)
    prompt = next(rollout.latest_rows(log, '"type":"UserMessage"'), None)
    return turn.trigger == "goal" or (prompt is not None and prompt["payload"].get("turn_id") == turn.id)


def running_subagents(conversation: str, trail: Mapping[str, Any] | None) -> int:
    logs = trail["subagents"].items() if trail else ()
    return sum(latest_turn(log, Scratch(conversation, agent)).ended_at is None for agent, log in logs if log)


def _remembered(scratch: Scratch, file: os.stat_result) -> tuple[int, Turn]:
    try:
        inode, size, fields = json.loads(scratch.read(TURN))
    except ValueError:
        return 0, Turn()
    return (size, Turn(**fields)) if inode == file.st_ino and size <= file.st_size else (0, Turn())


def _search(log: str, after: int, turn: Turn) -> Turn:
    end = None
    for row in rollout.latest_rows(log, '"started_at":', after):
        event = row["payload"]
        if event.get("type") in _ENDS:
            end = end or row
        elif event.get("type") == "task_started":
            turn = Turn(
                id=str(event.get("turn_id") or ""),
                trigger=str(rollout.part(event, "turn_attribution").get("turn_trigger") or ""),
                planning=event.get("collaboration_mode_kind") == "plan",
            )
            break
    if end and end["payload"].get("turn_id") == turn.id:
        return turn.replace(ended_at=rollout.time_of(end), error=rollout.part(end["payload"], "error"))
    return turn
