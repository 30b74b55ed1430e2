"""The event handlers and a real engine, fed a session recorded from OpenCode 1.19.5, whole and damaged."""

import json
import os
import random
import subprocess
from contextlib import nullcontext
from pathlib import Path

import pytest
from harness.mangling import mangle

from goalkeeper.engine.engine import Engine
from goalkeeper.hosts.opencode import entry
from goalkeeper.hosts.opencode.bridge import GoneError
from goalkeeper.hosts.opencode.instance import Instance
from goalkeeper.hosts.registry import find_host
from goalkeeper.system.process import identify

EVENTS = list(map(json.loads, (Path(__file__).parent / "recorded/events.jsonl").read_text().splitlines()))
SESSION = EVENTS[0]["sessionID"]
USAGE = [event for event in EVENTS if event.get("part", {}).get("type") == "step-finish"]


class Plugin:
    """Stands in for the bridge and for the workers."""

    def __init__(self, project):
        subprocess.run(["git", "init", "--quiet", project], check=True)
        self.engine, self.sent = Engine(find_host), []
        self.instance = Instance(self, self, identify(os.getpid()), str(project))
        self.instance.add({"id": SESSION})
        self.feed({"kind": "command", "sessionID": SESSION, "arguments": "--tokens 9M Port it", "parts": []})

    def feed(self, message):
        entry._answer(self.instance, {**message, "id": 0})

    def goal(self):
        return self.engine.store.latest(self.instance.project)

    def aside(self, cancelled=None):
        return nullcontext()

    def send(self, **message):
        self.sent.append(message)

    def tell(self, method, url, body=None):
        pass

    def ask(self, method, url, body=None):
        raise GoneError("There is no such session.")


@pytest.fixture
def plugin(tmp_path):
    plugin = Plugin(tmp_path.resolve() / "project")
    yield plugin
    plugin.engine.close()


@pytest.mark.parametrize("seed", range(25))
def test_mangled_events_are_all_answered_and_leave_the_usage_sound(plugin, seed):
    rng, totals = random.Random(seed), [0]
    for event in EVENTS:
        fields = mangle(rng, event)
        plugin.feed({**(fields if isinstance(fields, dict) else {}), "kind": event["kind"]})
        totals.append(plugin.goal().usage.tokens)

    assert len(plugin.sent) == 1 + len(EVENTS)
    assert totals == sorted(totals)
    assert all(type(total) is int and total < 2**42 for total in totals)
    assert 0 <= plugin.goal().usage.usd < 2**42


@pytest.mark.parametrize(
    "fields", [{"tokens": {"in": 5}}, {"tokens": {"input": -1, "output": 1}}, {"tokens": None}, {"cost": "1"}]
)
def test_usage_that_cannot_be_read_pauses_a_goal_with_a_budget(plugin, fields):
    plugin.feed(USAGE[0])
    assert (plugin.goal().status, plugin.goal().usage.requests) == ("active", 1)

    plugin.feed({**USAGE[1], "part": USAGE[1]["part"] | fields})
    assert (plugin.goal().status, plugin.goal().reason) == ("paused", "error")
    assert "can't read" in plugin.goal().detail
