"""Reading OpenCode's records: usage, errors, and how a run ended."""

import pytest

from goalkeeper.core.facts import Failure, TurnEnd
from goalkeeper.hosts.opencode import records, settings
from goalkeeper.hosts.opencode.failures import failure
from goalkeeper.hosts.opencode.session import Interruption, Session

ABORT = {"name": "MessageAbortedError"}
OVERFLOW = {"name": "ContextOverflowError", "data": {"message": "prompt is too long"}}


def test_reasoning_is_output_and_zeros_are_unknown():
    tokens = {"input": 400, "output": 30, "reasoning": 20, "cache": {"read": 600, "write": 5}}
    request = records.request({"id": "p", "tokens": tokens, "cost": 0}, "model", "main")

    assert (request.tokens, request.cache_read, request.usd) == (455, 600, None)
    assert (
        records.request({"id": "p", "tokens": {"input": 0, "output": 0}, "cost": 0}, "model", "main") is None
    )


@pytest.mark.parametrize(
    ("details", "kind"),
    [
        ({"statusCode": 503, "isRetryable": False}, "passing"),
        ({"statusCode": 429, "message": "Slow down"}, "passing"),
        ({"message": "Unable to connect"}, "passing"),
        ({"statusCode": 429, "responseBody": '{"type": "usage_limit_reached"}'}, "quota"),
        ({"statusCode": 400, "message": "The connection field is wrong"}, "lasting"),
        ({"message": "Model not found"}, "lasting"),
    ],
)
def test_errors_are_sorted_by_what_can_cure_them(details, kind):
    assert failure({"name": "APIError", "data": details}).kind == kind


@pytest.mark.parametrize(
    ("error", "reply", "ending"),
    [
        (None, {"finish": "stop"}, TurnEnd),
        (None, {"finish": "length"}, TurnEnd),
        (OVERFLOW, {"finish": "stop"}, TurnEnd),
        (OVERFLOW, {"finish": "error", "error": OVERFLOW}, Failure),
        ({"name": "UnknownError"}, None, Failure),
        (ABORT, {"error": ABORT}, Interruption),
        (None, {}, Interruption),
        (None, None, Interruption),
        (None, {"finish": "tool-calls"}, Interruption),
    ],
)
def test_an_idle_event_means_what_the_last_reply_says(error, reply, ending):
    session = Session({"id": "ses"})
    session.error = error
    if reply is not None:
        session.take_reply({"id": "msg", "providerID": "p", "modelID": "m", "time": {}, **reply})

    assert isinstance(session.end_run(0), ending)


def test_the_users_permissions_stand_for_every_agent_and_for_the_auditor():
    permission = {"external_directory": "deny", "read": {"secrets/*": "deny"}, "bash": "allow"}
    config = settings.additions({"permission": permission, "agent": {"goal-auditor": {"model": "a/b"}}}, "/s")

    assert config["permission"] == {
        **permission,
        "external_directory": {"*": "deny", "/s/objectives/*": "allow"},
        "edit": {"*objectives/goal-????????.md": "deny"},
    }
    auditor = config["agent"]["goal-auditor"]
    assert list(auditor["permission"]["read"].items())[-1] == ("secrets/*", "deny")
    assert (auditor["model"], "bash" in auditor["permission"]) == ("a/b", False)
