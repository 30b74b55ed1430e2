"""Tells who a prompt is from. Claude Code reports its own prompts through the same event as the user's."""

from __future__ import annotations

import time

from goalkeeper.hosts.claude import flush, scratch
from goalkeeper.hosts.claude.host import WAKE_UP
from goalkeeper.hosts.claude.transcript import MESSAGE_START, NOTIFICATION, SCHEDULE_FIRED, written_at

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
    """The host may leave `source` out, but its transcript has each firing and each step of its queue."""
    if "source" in payload:
        return payload["source"] in ("loop_wakeup", "schedule_wakeup")
    if not scratch.read(scratch.SCHEDULED):
        return False
    flush.let_timer_pass()
    log = payload.get("transcript_path") or ""
    # What the user types to an idle agent doesn't pass through the queue.
    step = next(flush.last_rows(log, b'"type":"queue-operation"'), {})
    if step.get("operation") != "dequeue" or time.time() - written_at(step) > _DELIVERED_WITHIN:
        return False
    # The host swaps some prompts, such as <<autonomous-loop>>, for a text of its own.
    if next(flush.last_rows(log, MESSAGE_START), {}).get("subtype") == SCHEDULE_FIRED:
        return True
    # Prompts that fire together are delivered a turn apart.
    firings = flush.last_rows(log, f'"subtype":"{SCHEDULE_FIRED}"'.encode())
    return _opening(payload) in map(_opening, firings)


def _opening(holder: Payload) -> str:
    return " ".join(str(holder.get("prompt")).split())[:100]
