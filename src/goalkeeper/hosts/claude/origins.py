"""Tells who a prompt is from. Claude Code reports its own prompts through the same event as the user's."""

from __future__ import annotations

import time

from goalkeeper.hosts.claude import flush
from goalkeeper.hosts.claude.hooks import WAKE_UP
from goalkeeper.hosts.claude.transcript import NOTIFICATION, written_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.hosts.claude.payloads import Payload

USER = "user"
# The host goes on by itself, now that the plan has room again.
QUOTA_RESET = "quota reset"
# Our own wake-up: bare from the mod, wrapped as a notification from the waker's hook.
WAKER = "waker"
# A background task's result, a scheduled prompt, or a message from another agent.
HOST = "host"

_DELIVERED_WITHIN = 30
_QUOTA_RESETS = ("Your claude.ai usage limit has reset.", "Your claude.ai usage is available again")
_FROM_AGENTS = (
    "<agent-message",
    "<channel source",
    "<cross-session-message",
    "<teammate-message",
    "Another Claude session sent a message",
)


def origin(payload: Payload) -> str:
    prompt = payload.get("prompt") or ""
    # First, since the agent chooses a scheduled prompt's text, and could make it look like any other.
    if _is_scheduled(payload):
        return HOST
    if prompt.startswith(NOTIFICATION):
        # A task's result can quote anything.
        return WAKER if WAKE_UP in prompt and "<task-id>" not in prompt else HOST
    if prompt == WAKE_UP:
        return WAKER
    if prompt.startswith(_QUOTA_RESETS):
        return QUOTA_RESET
    is_typed = payload.get("source", "user") in ("user", "sdk") and not prompt.startswith(_FROM_AGENTS)
    return USER if is_typed else HOST


def _is_scheduled(payload: Payload) -> bool:
    if "source" in payload:
        return payload["source"] in ("loop_wakeup", "schedule_wakeup")
    # The host leaves `source` out for most accounts, but notes in the transcript that a schedule fired.
    flush.let_timer_pass()
    row = flush.last_message(payload.get("transcript_path") or "")
    return row.get("subtype") == "scheduled_task_fire" and time.time() - written_at(row) < _DELIVERED_WITHIN
