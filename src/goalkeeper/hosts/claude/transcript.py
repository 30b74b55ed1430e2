"""Reads what is new in a conversation's transcripts: usage, interrupts, and input held back."""

from __future__ import annotations

import json
import os
import time
from datetime import datetime

from goalkeeper.core.facts import Request
from goalkeeper.engine.host import Activity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

COMMAND = "/goalkeeper:goal"
NOTIFICATION = "<task-notification>"
MESSAGE_START = b'{"parentUuid"'
_INTERRUPTED = "[Request interrupted by user"
# Most lines are large and of no use to us, so only those with one of these are parsed.
_TELLING = (b'"assistant"', b'"model_call"', b'"queue-operation"', _INTERRUPTED.encode())
# Subagents from before a /clear can still be working.
_CONVERSATIONS_FOLLOWED = 3
_FLUSH_LAG = 60


def command_arguments(prompt: str) -> str | None:
    """What follows our command's name, if the prompt is that command."""
    name, *rest = prompt.split(None, 1) or [""]
    return "".join(rest) if name == COMMAND else None


def subagents_folder(log: str) -> str:
    return os.path.join(log.removesuffix(".jsonl"), "subagents")


def _files(log: str) -> Iterator[str]:
    yield log
    for folder, _, names in os.walk(subagents_folder(log)):
        yield from (
            os.path.join(folder, name) for name in names if name.endswith((".jsonl", ".jsonl.record"))
        )


def _stat(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except FileNotFoundError:
        return None


def bookmark(log: str) -> dict[str, Any]:
    """`files` has each file's offset and inode, and whether we began at its end."""
    ends = {path: [found.st_size, found.st_ino, True] for path in _files(log) if (found := _stat(path))}
    return {"since": time.time(), "logs": [log], "files": ends, "held": []}


def may_hold_input(trail: Mapping[str, Any]) -> bool:
    """Whether the host has something for the agent's next turn. With no transcript there is no telling."""
    return bool(trail["held"]) or not trail["files"]


def read(log: str, trail: Mapping[str, Any]) -> Activity:
    logs = [*(earlier for earlier in trail["logs"] if earlier != log), log][-_CONVERSATIONS_FOLLOWED:]
    reading = _Reading(trail["since"], trail["held"] if trail["logs"][-1] == log else [])
    files = {}
    for path in (path for each in logs for path in _files(each)):
        try:
            if position := reading.take_file(path, trail["files"].get(path), is_main=path in logs):
                files[path] = position
        except OSError as error:
            reading.problem = f"{path} can't be read ({error.strerror})"
            files |= {path: trail["files"][path]} if path in trail["files"] else {}
    return Activity(
        trail={**trail, "logs": logs, "files": files, "held": reading.held},
        requests=reading.requests,
        interrupted_at=reading.interrupted_at,
        held=[command_arguments(typed) for typed in reading.held if not typed.startswith(NOTIFICATION)],
        problem=reading.problem,
    )


class _Reading:
    def __init__(self, since: float, held: list[str]) -> None:
        self._since = since
        self.held = list(held)
        self.requests: list[Request] = []
        self.interrupted_at: float | None = None
        self.problem = ""

    def take_file(self, path: str, position: list[Any] | None, is_main: bool) -> list[Any] | None:
        found = _stat(path)
        if found is None:
            return None
        offset, inode, from_end = position or (0, found.st_ino, False)
        if inode != found.st_ino or found.st_size < offset:
            # Replaced or cut short. Requests have ids, so reading it again counts nothing twice.
            offset, from_end = 0, False
        if found.st_size > offset:
            with open(path, "rb") as file:
                file.seek(offset)
                for line in file:
                    if not line.endswith(b"\n"):
                        break
                    offset += len(line)
                    if any(word in line for word in _TELLING):
                        self._take_line(line, is_main, from_end)
        return [offset, found.st_ino, from_end]

    def _take_line(self, line: bytes, is_main: bool, from_end: bool) -> None:
        try:
            row = json.loads(line)
        except ValueError:
            # The bookmark can fall inside a line that was being written. Its rest has no opening brace.
            if line.startswith(MESSAGE_START):
                self.problem = "the transcript has a damaged line"
            return
        try:
            at = written_at(row)
            # From before the bookmark: copied history, or a line that was written out late.
            if at < self._since - 0.001 and (not from_end or at > self._since - _FLUSH_LAG):
                return
            self._take_row(row, at, is_main)
        except (AttributeError, KeyError, TypeError, ValueError):
            if isinstance(row, dict) and row.get("type") == "assistant":
                self.problem = "the transcript records usage in a form that this goalkeeper can't read"

    def _take_row(self, row: dict[str, Any], at: float, is_main: bool) -> None:
        kind = row.get("type")
        if kind == "assistant" and row["message"].get("model") != "<synthetic>":
            message, source = row["message"], "main" if is_main and not row.get("isSidechain") else "subagent"
            self.requests.append(_request(message["id"], message.get("model", ""), source, message["usage"]))
        elif kind == "attachment" and row["attachment"].get("type") == "model_call":
            if (came := row["attachment"].get("came")) and came.get("usage"):
                self.requests.append(
                    _request(row["uuid"], came.get("model", ""), "compaction", came["usage"])
                )
        elif kind == "user" and is_main and first_text(row["message"]["content"]).startswith(_INTERRUPTED):
            self.interrupted_at = at
        elif kind == "queue-operation":
            self._take_queue_operation(row["operation"], str(row.get("content", ""))[:200])

    def _take_queue_operation(self, operation: str, content: str) -> None:
        if operation == "enqueue":
            self.held.append(content)
        elif content in self.held:
            self.held.remove(content)
        elif operation == "popAll":
            self.held.clear()
        elif self.held and not content:
            # What the user typed leaves the queue before the host's own notifications.
            self.held.remove(min(self.held, key=lambda typed: typed.startswith(NOTIFICATION)))


def written_at(row: Mapping[str, Any]) -> float:
    return datetime.fromisoformat(row["timestamp"]).timestamp() if "timestamp" in row else time.time()


def first_text(content: str | list[dict[str, Any]]) -> str:
    return content if isinstance(content, str) else str(content[0].get("text", "")) if content else ""


def _request(request_id: str, model: str, source: str, usage: dict[str, Any]) -> Request:
    return Request(
        id=str(request_id),
        model=str(model),
        source=source,
        input=int(usage["input_tokens"]),
        cache_write=int(usage.get("cache_creation_input_tokens") or 0),
        cache_write_1h=int((usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0),
        cache_read=int(usage.get("cache_read_input_tokens") or 0),
        output=int(usage["output_tokens"]),
    )
