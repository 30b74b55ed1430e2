"""Sorts the errors that end a Codex turn by what can be done about them."""

from __future__ import annotations

from goalkeeper.core.facts import Failure
from goalkeeper.hosts.codex import rollout
from goalkeeper.hosts.http_status import blames_request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_PASSING = (
    "rate_limit_exceeded",
    "server_overloaded",
    "internal_server_error",
    "flex_unavailable",
    "policy_capacity_unavailable",
    "http_connection_failed",
    "response_stream_connection_failed",
    "response_stream_disconnected",
    "response_too_many_failed_attempts",
)


def failure(log: str, error: Mapping[str, Any]) -> Failure:
    """`error` is from the rollout's `task_complete`. Its kind is a name, or a name with an HTTP status."""
    info, message = error.get("codex_error_info"), str(error.get("message") or "the request failed")
    kind, details = next(iter(info.items())) if isinstance(info, dict) and info else (info, None)
    if kind == "usage_limit_exceeded":
        return Failure(kind="quota", message=message, resets_at=_quota_reset(log))
    status = (details or {}).get("http_status_code") or 0
    # A stream that breaks off has no kind of its own.
    broke_off = kind == "other" and message.startswith("stream disconnected")
    is_passing = (kind in _PASSING and not blames_request(status)) or broke_off
    return Failure(kind="passing" if is_passing else "lasting", message=message)


def _quota_reset(log: str) -> float | None:
    """When the last of the plan's exhausted windows opens again."""
    limits = rollout.last(log, "token_count").get("rate_limits") or {}
    windows = [limits.get(name) or {} for name in ("primary", "secondary")]
    resets = [window.get("resets_at") for window in windows if (window.get("used_percent") or 0) >= 100]
    return max(filter(None, resets), default=None)
