"""The end of the transcript, which Claude Code writes out on a timer and so a little after its hooks run."""

from __future__ import annotations

import json
import os
import time
from itertools import islice

from goalkeeper.hosts.claude.transcript import subagents_folder
from goalkeeper.hosts.jsonl import latest_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

_TIMER_SECONDS = 0.15
_PATIENCE_SECONDS = 1.5
# A reply has a line for each of its blocks, and a long transcript is not worth searching to its start.
_REPLY_LINES = 20
_REPLY = b'"type":"assistant"'


def last_rows(path: str, holding: bytes) -> Iterator[dict[str, Any]]:
    """The latest first."""
    for line in latest_lines(path, holding):
        try:
            yield json.loads(line)
        except ValueError:
            continue


def last_reply(path: str) -> dict[str, Any]:
    return next(last_rows(path, _REPLY), {})


def let_timer_pass() -> None:
    time.sleep(_TIMER_SECONDS)


def _is_written(payload: Mapping[str, Any], hook_began: float) -> bool:
    log = payload["transcript_path"]
    if calls := payload.get("tool_calls"):
        agent, call_id = payload.get("agent_id"), str(calls[-1].get("tool_use_id")).encode()
        path = os.path.join(subagents_folder(log), f"agent-{agent}.jsonl") if agent else log
        return any(call_id in line for line in islice(latest_lines(path, _REPLY), _REPLY_LINES))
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
