"""Reading Codex's rollouts and payloads, with no host."""

import json
import random
from datetime import UTC, datetime
from pathlib import Path

import pytest
from harness.mangling import mangle_line

from goalkeeper.hosts.codex import activity, payloads, rollout, turns
from goalkeeper.hosts.codex.failures import failure
from goalkeeper.hosts.codex.scratch import Scratch

# From Codex 0.177.4.
RECORDED = sorted((Path(__file__).parent / "recorded").glob("*.jsonl"))


class Rollout:
    def __init__(self, sessions, thread, day="02"):
        self.thread = thread
        self.file = sessions / "2027" / "01" / day / f"rollout-2027-01-{day}T10-00-00-{thread}.jsonl"
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.touch()
        self.log = str(self.file)

    def append(self, text):
        with self.file.open("a") as file:
            file.write(text)

    def add(self, kind, **payload):
        self.append(line(kind, payload))

    def use(self, response, thread=None, **usage):
        counts = {"input_tokens": 100, "output_tokens": 10} | usage
        self.add("token_usage_record", thread_id=thread or self.thread, response_id=response, usage=counts)


def line(kind, payload):
    row = {"timestamp": datetime.now(UTC).isoformat(), "type": kind, "payload": payload}
    return json.dumps(row, separators=(",", ":")) + "\n"


@pytest.fixture
def main(tmp_path):
    return Rollout(tmp_path, "main-thread")


def test_each_request_is_read_once_from_whichever_thread_made_it(main, tmp_path):
    main.use("before the goal")
    trail = activity.bookmark(main.log)
    main.use("own", cached_input_tokens=60, cache_write_input_tokens=15)
    main.use("summary")
    main.add("compacted", compaction_response_id="summary")
    main.add("event_msg", item={"type": "SubAgentActivity", "agent_thread_id": "child"})
    child, grandchild = Rollout(tmp_path, "child"), Rollout(tmp_path, "nested", day="03")
    child.use("copied by a fork", thread=main.thread)
    child.use("child's")
    child.add("event_msg", item={"type": "CollabAgentToolCall", "receiver_thread_ids": ["nested"]})
    grandchild.use("grandchild's")

    read = activity.read(main.log, trail)
    sources = {"own": "main", "summary": "compaction", "child's": "subagent", "grandchild's": "subagent"}
    assert {request.id: request.source for request in read.requests} == sources
    own = read.requests[0]
    assert (own.input, own.cache_write, own.cache_read, own.output) == (25, 15, 60, 10)

    child.use("later")
    assert [request.id for request in activity.read(main.log, read.trail).requests] == ["later"]


def test_half_a_line_waits_and_usage_in_an_unknown_form_is_reported(main):
    trail = activity.bookmark(main.log)
    whole = line("token_usage_record", {"response_id": "r", "usage": {"input_tokens": 1, "output_tokens": 2}})
    main.append(whole[:-20])
    read = activity.read(main.log, trail)
    assert (read.requests, read.problem) == ([], "")
    main.append(whole[-20:])
    read = activity.read(main.log, read.trail)
    assert [request.tokens for request in read.requests] == [3]

    main.add("token_usage_record", response_id="s", usage={"tokens_in": 1})
    assert "can't read" in activity.read(main.log, read.trail).problem


@pytest.mark.parametrize("tokens", [None, "7", -1, 1e999])
def test_a_count_that_makes_no_sense_is_reported(main, tokens):
    trail = activity.bookmark(main.log)
    main.use("r", output_tokens=tokens)
    read = activity.read(main.log, trail)
    assert (read.requests, "can't read" in read.problem) == ([], True)


@pytest.mark.parametrize("seed", range(40))
def test_a_mangled_rollout_is_read_or_reported_and_never_crashes_a_reader(tmp_path, seed):
    rng, requests = random.Random(seed), []
    for recording in RECORDED * 3:
        lines = recording.read_bytes().splitlines()
        thread = Rollout(tmp_path, json.loads(lines[0])["payload"].get("id", "thread"))
        trail, scratch = activity.bookmark(thread.log) | {"since": 0}, Scratch(thread.thread)
        for text in lines:
            with thread.file.open("ab") as file:
                file.write(mangle_line(rng, text))
            read = activity.read(thread.log, trail)
            trail, requests = read.trail, [*requests, *read.requests]
            turns.running_subagents(thread.thread, trail)
            turns.is_under_way(thread.log, scratch)
            if error := turns.latest_turn(thread.log, scratch).error:
                assert isinstance(failure(thread.log, error).resets_at, float | None)
        for item, output in rollout.calls_since(thread.log, 0):
            payloads.recorded_call(item, output)

    assert requests
    assert all(0 <= request.tokens < 2**42 for request in requests)


@pytest.mark.parametrize("seed", range(10))
def test_a_remembered_turn_is_the_one_that_a_whole_search_finds(main, seed):
    rng, written, turn = random.Random(seed), "", 0
    for number in range(40):
        kind = rng.choice(["task_started", "task_complete", "turn_aborted", "filler", "filler"])
        turn += kind == "task_started"
        event = {"type": kind, "turn_id": str(turn), "started_at": 1, "text": "x" * rng.randrange(200_000)}
        written += line("event_msg", event)
        # Now and then the file is cut short, and its last line is often unfinished.
        size = rng.randrange(len(written)) if rng.random() < 0.1 else len(written) - rng.choice([0, 0, 99])
        main.file.write_text(written[:size])

        afresh = turns.latest_turn(main.log, Scratch(f"other-{number}"))
        assert turns.latest_turn(main.log, Scratch(main.thread)) == afresh


def test_a_turn_is_found_though_it_cannot_be_remembered(main, monkeypatch):
    monkeypatch.setenv("GOALKEEPER_HOME", f"{main.log}/not-a-folder")
    main.add("event_msg", type="task_started", turn_id="t", started_at=1, text="x" * 2**20)
    assert turns.latest_turn(main.log, Scratch(main.thread)).id == "t"


def test_text_that_quotes_a_record_is_not_taken_for_one(main):
    trail = activity.bookmark(main.log)
    main.add("event_msg", type="task_started", turn_id="t", started_at=1, collaboration_mode_kind="plan")
    quoted = line("event_msg", {"type": "turn_aborted", "turn_id": "t", "started_at": 1})
    main.add("response_item", type="function_call_output", output=quoted)
    main.add("event_msg", type="item_completed", item={"result": json.loads(quoted)})

    turn = turns.latest_turn(main.log, Scratch(main.thread))
    assert (turn.planning, turn.ended_at) == (True, None)
    assert activity.read(main.log, trail).interrupted_at is None


@pytest.mark.parametrize(
    ("info", "kind"),
    [
        ("server_overloaded", "passing"),
        ({"response_too_many_failed_attempts": {"http_status_code": 429}}, "passing"),
        ({"response_stream_disconnected": {"http_status_code": None}}, "passing"),
        ({"http_connection_failed": {"http_status_code": 403}}, "lasting"),
        ("context_window_exceeded", "lasting"),
        ("not_yet_invented", "lasting"),
        (None, "lasting"),
    ],
)
def test_errors_are_sorted_by_whether_a_retry_can_help(main, info, kind):
    assert failure(main.log, {"message": "It failed.", "codex_error_info": info}).kind == kind


def test_a_quota_resets_with_its_exhausted_window(main):
    windows = {
        "primary": {"used_percent": 100, "resets_at": 50},
        "secondary": {"used_percent": 9, "resets_at": 99},
    }
    main.add("event_msg", type="token_count", rate_limits=windows)

    found = failure(main.log, {"codex_error_info": "usage_limit_exceeded"})
    assert (found.kind, found.resets_at) == ("quota", 50)


@pytest.mark.parametrize(
    ("prompt", "arguments"),
    [
        ("$goalkeeper:goal", ""),
        (" $goalkeeper:goal\nFix it\n- and this", "Fix it\n- and this"),
        ("[$goalkeeper:goal](/skills/goal/SKILL.md) status", "status"),
        ("$goalkeeper:goals", None),
        ("What does $goalkeeper:goal clear do?", None),
    ],
)
def test_only_a_prompt_that_starts_with_our_name_is_a_command(prompt, arguments):
    assert payloads.command_arguments(prompt) == arguments
