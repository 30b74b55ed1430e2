"""The transcript reader, against a session recorded from Claude Code 2.1.358 and against damage."""

import json
import random
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest
from harness.mangling import mangle_line

from goalkeeper.core import usage
from goalkeeper.core.goal import Driver
from goalkeeper.hosts.claude import transcript

RECORDED = Path(__file__).parent / "recorded"
FILES = sorted(file.relative_to(RECORDED) for file in RECORDED.rglob("*.jsonl*"))
# What the recording's server reported: input, cache writes, cache reads and output.
SERVED = {
    "main": (118, 1980, 27800, 505),
    "subagent": (41, 610, 8100, 227),
    "compaction": (17, 270, 3700, 89),
}


class Follower:
    """Reads on from a bookmark, as the engine does, and keeps each request once."""

    def __init__(self, folder, prompt="", **trail):
        folder.mkdir(parents=True, exist_ok=True)
        self.log = folder / "session.jsonl"
        self.prompt, self.requests, self.problems = prompt, {}, []
        self.trail = transcript.bookmark(self._driver()) | trail

    def _driver(self):
        return Driver(host="claude", process="1:", conversation="c", log=str(self.log), prompt=self.prompt)

    def read(self, *rows):
        if rows:
            with self.log.open("a") as file:
                file.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
        activity = transcript.read(self._driver(), self.trail)
        self.trail = json.loads(json.dumps(activity.trail))
        self.problems += filter(None, [activity.problem])
        for report in activity.requests:
            self.requests[report.id] = usage.merge(self.requests.get(report.id, report), report)
        return activity

    def totals(self):
        counts = ("input", "cache_write", "cache_read", "output")
        return {
            source: tuple(
                sum(getattr(r, n) for r in self.requests.values() if r.source == source) for n in counts
            )
            for source in SERVED
        }


def line(kind, uuid, parent=None, prompt=None, age=0, **fields):
    when = datetime.fromtimestamp(time.time() - age, UTC).isoformat()
    named = {"promptId": prompt} if prompt else {}
    return {"parentUuid": parent, **named, "type": kind, **fields, "uuid": uuid, "timestamp": when}


def reply(uuid, parent=None, age=0, **counts):
    message = {"id": uuid, "model": "m", "usage": {"input_tokens": 1, "output_tokens": 1, **counts}}
    return line("assistant", uuid, parent, age=age, message=message)


def said(uuid, prompt, text="Hello", **fields):
    return line("user", uuid, prompt=prompt, message={"content": text}, **fields)


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation} | ({"content": content} if content else {})


@pytest.mark.parametrize("seed", range(20))
def test_the_recording_adds_up_however_it_is_written_cut_short_or_replaced(tmp_path, seed):
    rng, follower = random.Random(seed), Follower(tmp_path, since=0)
    contents = {tmp_path / file: (RECORDED / file).read_bytes() for file in FILES}
    written = dict.fromkeys(contents, 0)
    while unfinished := [file for file in contents if written[file] < len(contents[file])]:
        file = rng.choice(unfinished)
        file.parent.mkdir(parents=True, exist_ok=True)
        written[file] = max(0, written[file] + rng.randint(-2000, 6000))
        target = tmp_path / "replacement" if rng.random() < 0.2 else file
        target.write_bytes(contents[file][: written[file]])
        target.replace(file)
        follower.read()

    assert follower.totals() == SERVED
    assert not follower.problems


@pytest.mark.parametrize("seed", range(40))
def test_a_mangled_transcript_is_read_or_reported_and_never_crashes_the_reader(tmp_path, seed):
    rng, follower = random.Random(seed), Follower(tmp_path, since=0)
    lines = [text for file in FILES for text in (RECORDED / file).read_bytes().splitlines()]
    for text in lines:
        with follower.log.open("ab") as file:
            file.write(mangle_line(rng, text))
        follower.read()

    assert follower.requests
    assert all(0 <= request.tokens < 2**42 for request in follower.requests.values())


@pytest.mark.parametrize("counts", [{"output_tokens": None}, {"input_tokens": "7"}, {"input_tokens": -1}])
def test_usage_that_cannot_be_read_is_reported_and_not_taken_for_zero(tmp_path, counts):
    activity = Follower(tmp_path).read(reply("a", **counts))
    assert activity.problem
    assert not activity.requests


def test_history_is_not_charged_even_when_it_is_copied_to_a_new_file(tmp_path):
    shutil.copytree(RECORDED, tmp_path, dirs_exist_ok=True)
    follower = Follower(tmp_path, since=time.time())
    assert not follower.read().requests

    follower.log = tmp_path / "fork.jsonl"
    follower.read(reply("copied", age=5), reply("new"))
    assert list(follower.requests) == ["new"]


def test_a_transcript_that_moves_is_not_read_again(tmp_path):
    follower = Follower(tmp_path / "project")
    follower.read(reply("a"))
    moved = (tmp_path / "project").rename(tmp_path / "worktree")
    assert not follower.read().problem

    follower.log = moved / "session.jsonl"
    assert [request.id for request in follower.read(reply("b")).requests] == ["b"]


def test_compaction_has_the_model_that_it_was_sent_to(tmp_path):
    follower = Follower(tmp_path)
    follower.read(line("attachment", "a", attachment={"type": "model_call", "sent": {"model": "small"}}))
    came = {"usage": {"input_tokens": 1, "output_tokens": 2}}
    [request] = follower.read(
        line("attachment", "b", attachment={"type": "model_call", "came": came})
    ).requests
    assert (request.model, request.source) == ("small", "compaction")


def test_another_process_in_the_same_file_is_told_apart_unless_we_cannot_know_our_prompts(tmp_path):
    follower = Follower(tmp_path, prompt="ours")
    follower.read(said("u1", "ours"), said("t1", "theirs"), line("attachment", "t2", "t1", attachment={}))
    activity = follower.read(
        reply("t3", "t2"), reply("r1", "u1"), said("t4", "theirs", "[Request interrupted by user]")
    )
    assert (list(follower.requests), activity.interrupted_at) == (["r1"], None)

    follower.prompt = ""
    follower.read()
    follower.prompt = "later"
    follower.read(said("u2", "unreported"), reply("r2", "u2"))
    assert list(follower.requests) == ["r1", "r2"]


def test_a_message_that_was_held_back_is_ours_before_any_hook_names_its_prompt(tmp_path):
    follower = Follower(tmp_path, prompt="first")
    follower.read(queue("enqueue", "Hello"))
    follower.read(queue("dequeue"))
    follower.read(said("u1", "second"), reply("r1", "u1"))
    follower.read(queue("enqueue", "Hello"), queue("dequeue"), said("t1", "theirs"), reply("t2", "t1"))
    assert list(follower.requests) == ["r1"]


def test_a_prompt_that_is_left_unanswered_for_another_was_taken_back(tmp_path):
    follower = Follower(tmp_path, prompt="first")
    assert not follower.read(said("u1", "first", turnPosition={}), reply("r1", "u1")).rewound
    follower.prompt = "second"
    assert not follower.read(said("u2", "second", turnPosition={})).rewound
    follower.prompt = "third"
    assert follower.read().rewound
    assert not follower.read().rewound


def test_held_input_is_followed_until_it_leaves_the_queue(tmp_path):
    follower, pause = Follower(tmp_path), "/goalkeeper:goal pause"
    typed = [queue("enqueue", text) for text in ("<task-notification>", pause, "hello", "/goalkeeper:goals")]
    assert follower.read(*typed).held == ["pause", None, None]
    assert follower.read(queue("remove", "hello"), queue("dequeue")).held == [None]
    assert follower.read(queue("enqueue")).command_hidden
    assert follower.read(queue("popAll")).held == []
    fired = line("system", "s", subtype="scheduled_task_fire") | {"prompt": pause}
    assert follower.read(queue("enqueue", pause), fired).held == []
