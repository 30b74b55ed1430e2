"""Sorts Claude Code's API errors by what can be done about them."""

from __future__ import annotations

import re

from goalkeeper.core.facts import Failure
from goalkeeper.hosts.claude import flush
from goalkeeper.hosts.claude.transcript import first_text, written_at
from goalkeeper.hosts.http_status import blames_request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from goalkeeper.hosts.claude.payloads import Payload

_PASSING = ("rate_limit", "overloaded", "server_error", "max_output_tokens", "unknown")
_PLAN_EXHAUSTED = r"You.ve (hit|reached) your .*limit|out of (extra )?usage|[Uu]sage limit reached"


def reported_failure(payload: Payload) -> Failure:
    """From StopFailure. The HTTP status and a quota's reset time are only in the transcript."""
    said = str(payload.get("last_assistant_message") or payload.get("error_details") or "")
    return _sort(payload.get("error"), said, _last_error(payload))


def unreported_failure(payload: Payload, since: float) -> Failure | None:
    """`claude -p` exits on a failed request, and doesn't wait for the StopFailure hook."""
    flush.let_timer_pass()
    row = _last_error(payload)
    if not row or written_at(row) < since:
        return None
    return _sort(row.get("error"), first_text(row["message"]["content"]), row)


def _last_error(payload: Payload) -> dict[str, Any]:
    row = flush.last_reply(payload.get("transcript_path") or "")
    return row if row.get("isApiErrorMessage") else {}


def _sort(named: object, said: str, row: dict[str, Any]) -> Failure:
    error = str(named or "unknown")
    message = f"{said} ({error})" if said else error
    is_exhausted = row.get("apiError") == "usage_limit_reached" or re.search(_PLAN_EXHAUSTED, said)
    if error == "rate_limit" and is_exhausted:
        resets_at = (row.get("quotaLimits") or {}).get("resetsAt")
        return Failure(kind="quota", message=message, resets_at=resets_at)
    # What the host has no name for is worth a retry, unless the server said that the request was at fault.
    our_fault = error == "unknown" and blames_request(row.get("apiErrorStatus") or 0)
    return Failure(kind="passing" if error in _PASSING and not our_fault else "lasting", message=message)
