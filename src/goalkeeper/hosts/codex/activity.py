"""Reads what is new in a conversation's rollouts: usage, interrupts, and subagents, which have their own."""

from __future__ import annotations

import json
import os
import time

from goalkeeper.core.facts import Request
from goalkeeper.engine.host import Activity
from goalkeeper.hosts.amounts import MISREAD, count
from goalkeeper.hosts.codex import rollout
from goalkeeper.hosts.jsonl import Cursor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_USAGE = b'"type":"token_usage_record"'
# Most lines are large and of no use to us, so only those with one of these are parsed.
_TELLING = (
    _USAGE,
    b'"type":"compacted"',
    b'"type":"turn_aborted"',
    b'"type":"CollabAgentToolCall"',
    b'"type":"SubAgentActivity"',
)


def bookmark(log: str) -> dict[str, Any]:
    """`files` has our place in each rollout, and `subagents` each one's rollout, once that is found."""
    files = {log: Cursor.at_end(log).position} if log else {}
    return {"since": time.time(), "files": files, "subagents": {}}


def find_rollout(beside: str, thread: str) -> str:
    """A thread's rollout, given another's. They are kept in sessions/YEAR/MONTH/DAY."""
    import glob

    sessions = os.path.normpath(os.path.join(beside, *[os.pardir] * 4))
    pattern = os.path.join(glob.escape(sessions), "*", "*", "*", f"rollout-*{glob.escape(thread)}*.jsonl")
    return max(glob.glob(pattern), default="")


def read(log: str, trail: Mapping[str, Any]) -> Activity:
    if not log:
        return Activity(trail=trail, problem="Codex keeps no record of this conversation")
    reading = _Reading(log, trail)
    # After a /clear, the earlier conversation's rollout stays among them.
    unread = list(dict.fromkeys([log, *trail["files"]]))
    while unread:
        for path in unread:
            reading.take_file(path)
        unread = reading.find_subagents()
    return Activity(
        trail={**trail, "files": reading.files, "subagents": reading.subagents},
        requests=list(reading.requests.values()),
        interrupted_at=reading.interrupted_at,
        problem=reading.problem,
    )


class _Reading:
    def __init__(self, log: str, trail: Mapping[str, Any]) -> None:
        self._log, self._since = log, trail["since"]
        self.files: dict[str, Any] = dict(trail["files"])
        self.subagents: dict[str, str] = dict(trail["subagents"])
        self.requests: dict[str, Request] = {}
        self.interrupted_at: float | None = None
        self.problem = ""

    def find_subagents(self) -> list[str]:
        """The rollouts that are new to us."""
        unplaced = [thread for thread, path in self.subagents.items() if not path]
        found = {thread: find_rollout(self._log, thread) for thread in unplaced}
        self.subagents |= found
        return [path for path in found.values() if path]

    def take_file(self, path: str) -> None:
        cursor = Cursor(path, self.files.get(path))
        try:
            for line in cursor.new_lines():
                if any(word in line for word in _TELLING):
                    self._take_line(line, path)
        except OSError as error:
            self.problem = f"{path} can't be read ({error.strerror})"
        self.files[path] = cursor.position

    def _take_line(self, line: bytes, path: str) -> None:
        try:
            row = json.loads(line)
            if (at := rollout.time_of(row)) >= self._since - 0.001:
                self._take_row(row["type"], row["payload"], at, path)
        except MISREAD:
            if _USAGE in line:
                self.problem = "the rollout records usage in a form that this goalkeeper can't read"

    def _take_row(self, kind: str, payload: dict[str, Any], at: float, path: str) -> None:
        # A forked thread's rollout starts with a copy of its parent's.
        is_own = payload.get("thread_id", "") in os.path.basename(path)
        if kind == "token_usage_record" and is_own:
            request = _request(payload, "subagent" if path in self.subagents.values() else "main")
            self.requests[request.id] = request
        elif kind == "compacted" and (made := self.requests.get(payload.get("compaction_response_id", ""))):
            made.source = "compaction"
        elif payload.get("type") == "turn_aborted":
            if path == self._log and payload.get("reason") == "interrupted":
                self.interrupted_at = at
        elif item := payload.get("item"):
            for thread in item.get("receiver_thread_ids") or [item.get("agent_thread_id")]:
                if isinstance(thread, str) and thread not in os.path.basename(self._log):
                    self.subagents.setdefault(thread, "")


def _request(record: Mapping[str, Any], source: str) -> Request:
    usage = record["usage"]
    read, written = (
        count(usage.get("cached_input_tokens") or 0),
        count(usage.get("cache_write_input_tokens") or 0),
    )
    return Request(
        id=str(record["response_id"]),
        model=str(record.get("model") or ""),
        source=source,
        # Codex's count of input includes what went through the cache.
        input=max(0, count(usage["input_tokens"]) - read - written),
        cache_write=written,
        cache_read=read,
        output=count(usage["output_tokens"]),
    )
