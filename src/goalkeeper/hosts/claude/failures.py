"""Sorts Claude Code's API errors by what can be done about them."""

from __future__ import annotations

import re

from goalkeeper.core.facts import Failure
from goalkeeper.hosts.claude.flush import last_reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.hosts.claude.payloads import Payload

_PASSING = ("rate_limit", "overloaded", "server_error", "max_output_tokens", "unknown")
_PLAN_EXHAUSTED = r"You.ve (hit|reached) your .*limit|out of (extra )?usage|[Uu]sage limit reached"


def failure(payload: Payload) -> Failure:
    error = str(payload.get("error") or "unknown")
    said = str(payload.get("last_assistant_message") or payload.get("error_details") or "")
    message = f"{said} ({error})" if said else error
    row = last_reply(payload.get("transcript_path") or "")
    row = row if row.get("isApiErrorMessage") else {}
    if error == "rate_limit" and re.search(_PLAN_EXHAUSTED, said):
        return Failure(
            kind="quota", message=message, resets_at=(row.get("quotaLimits") or {}).get("resetsAt")
        )
    # What the host has no name for is worth a retry, unless the server said that the request was at fault.
    status = row.get("apiErrorStatus") or 0
    our_fault = error == "unknown" and 400 <= status < 500 and status not in (408, 409, 429)
    return Failure(kind="passing" if error in _PASSING and not our_fault else "lasting", message=message)
