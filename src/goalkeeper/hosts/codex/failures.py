"""Sorts the errors that end a Codex turn by what can be done about them."""

from __future__ import annotations

from goalkeeper.core.facts import Failure
from goalkeeper.hosts.amounts import MISREAD, amount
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
    message = str(error.get("message") or "the request failed")
    reported = rollout.part(error, "codex_error_info")
    kind = str(next(iter(reported), error.get("codex_error_info")))
    if kind == "usage_limit_exceeded":
        return Failure(kind="quota", message=message, resets_at=_quota_reset(log))
    status = rollout.part(reported, kind).get("http_status_code")
    is_our_fault = isinstance(status, int) and blames_request(status)
    # A stream that breaks off has no kind of its own.
    broke_off = kind == "other" and message.startswith("stream disconnected")
    is_passing = (kind in _PASSING and not is_our_fault) or broke_off
    return Failure(kind="passing" if is_passing else "lasting", message=message)


def _quota_reset(log: str) -> float | None:
    """When the last of the plan's exhausted windows opens again."""
    limits = rollout.part(rollout.last(log, "token_count"), "rate_limits")
    windows = [rollout.part(limits, name) for name in ("primary", "secondary")]
    try:
        exhausted = [window for window in windows if (window.get("used_percent") or 0) >= 100]
        return max(
            (amount(window["resets_at"]) for window in exhausted if window.get("resets_at")), default=None
        )
    except MISREAD:
        return None
