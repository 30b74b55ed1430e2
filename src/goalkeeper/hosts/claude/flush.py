"""The end of the transcript, which Claude Code writes out on a timer and so a little after its hooks run."""

from __future__ import annotations

import json
import os
import time

from goalkeeper.hosts.claude.transcript import MESSAGE_START, subagents_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_TIMER_SECONDS = 0.15
_PATIENCE_SECONDS = 1.5
_TAIL_BYTES = 1 << 19
_REPLY = b'"type":"assistant"'


def _last_lines(path: str, holding: bytes) -> list[bytes]:
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
            return [line for line in file if holding in line and line.endswith(b"\n")]
    except OSError:
        return []


def _last_row(path: str, holding: bytes) -> dict[str, Any]:
    try:
        row: dict[str, Any] = json.loads(_last_lines(path, holding)[-1])
    except (IndexError, ValueError):
        return {}
    return row


def last_reply(path: str) -> dict[str, Any]:
    return _last_row(path, _REPLY)


def last_message(path: str) -> dict[str, Any]:
    """From anyone, the host included."""
    return _last_row(path, MESSAGE_START)


def let_timer_pass() -> None:
    time.sleep(_TIMER_SECONDS)


def _is_written(payload: Mapping[str, Any], hook_began: float) -> bool:
    log = payload["transcript_path"]
    if calls := payload.get("tool_calls"):
        agent = payload.get("agent_id")
        path = os.path.join(subagents_folder(log), f"agent-{agent}.jsonl") if agent else log
        return any(str(calls[-1].get("tool_use_id")).encode() in line for line in _last_lines(path, _REPLY))
    said = str(payload.get("last_assistant_message") or "").strip()
    blocks = last_reply(log).get("message", {}).get("content") or [{}]
    text = str(blocks[-1].get("text", "")).strip()
    # The reply before may have said the same, so the file must also have had its turn to be written.
    return (not said or bool(text and said.endswith(text))) and (
        time.time() > hook_began + _TIMER_SECONDS
        or (os.path.exists(log) and os.path.getmtime(log) >= hook_began)
    )


def wait_for_reply(payload: Mapping[str, Any], hook_began: float) -> None:
    while not _is_written(payload, hook_began) and time.time() < hook_began + _PATIENCE_SECONDS:
        time.sleep(0.005)
