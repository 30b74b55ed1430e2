"""Sorts OpenCode's errors by what can be done about them."""

from __future__ import annotations

import re
import time

from goalkeeper.core.facts import Failure
from goalkeeper.hosts.http_status import blames_request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.hosts.opencode.bridge import Json

ABORTED = "MessageAbortedError"
_PLAN_EXHAUSTED = r"(?i)usage.?limit|insufficient.quota|exceeded your current quota|hit your .*limit"
_PLAN_NOTICES = ("free_tier_limit", "account_rate_limit")
# OpenCode only waits longer than this when the provider has told it when to come back.
_LONGEST_BACKOFF = 60
# OpenCode has no name for a connection that broke, or for an error in the middle of a stream.
_TROUBLE_ON_THE_WAY = (
    r"(?i)overloaded|unavailable|rate.?limit|too.many.requests|connect|network|socket|timed? ?out"
)


def failure(error: Json) -> Failure:
    """An error that ended the turn, after any retries of OpenCode's own."""
    details = error.get("data") or {}
    said, status = str(details.get("message") or error["name"]), details.get("statusCode") or 0
    message = f"{said} (HTTP {status})" if status else said
    if re.search(_PLAN_EXHAUSTED, f"{said} {details.get('responseBody', '')}"):
        return Failure(kind="quota", message=message)
    passing = (
        details.get("isRetryable")
        or (status >= 400 and not blames_request(status))
        or (not status and re.search(_TROUBLE_ON_THE_WAY, said))
    )
    return Failure(kind="passing" if passing else "lasting", message=message)


def exhausted_plan(retry: Json) -> Failure | None:
    """OpenCode would sit out a used-up plan in the middle of the turn, for days if need be."""
    said = str(retry.get("message"))
    if (retry.get("action") or {}).get("reason") in _PLAN_NOTICES or re.search(_PLAN_EXHAUSTED, said):
        next_try = retry["next"] / 1000
        is_reset_time = next_try > time.time() + _LONGEST_BACKOFF
        return Failure(kind="quota", message=said, resets_at=next_try if is_reset_time else None)
    return None
