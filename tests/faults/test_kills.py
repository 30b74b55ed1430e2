"""`kill -9` at any point, among many writers: nothing acknowledged is lost, nothing is counted twice.

KILLS=1000 makes it the long run.
"""

import os
import random
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from harness.hooks import TOKENS_A_REPLY, Hooks

WRITERS = 16
KILLS = int(os.environ.get("KILLS", "30"))


def run_or_kill(call, patience):
    """Whether it got to its end."""
    process = call.start()
    try:
        output, errors = process.communicate(call.stdin, timeout=patience)
    except subprocess.TimeoutExpired:
        process.kill()
        process.communicate()
        return False
    assert (process.returncode, errors) == (0, "")
    assert "goalkeeper:" not in output.replace("goalkeeper:goal", "").replace("[goalkeeper:", "")
    return True


@pytest.mark.timeout(3600)
def test_writers_that_are_killed_at_random(hooks):
    rng = random.Random(7)
    hooks.terminal("config", "--stall-limit", "9000").run()
    acknowledged, kills, number, patience = [], 0, 0, None

    def job(numbered):
        note, kind, share = numbered
        call = {"tool": hooks.tool_call, "stop": hooks.stop}.get(
            kind, lambda: hooks.terminal("append", note)
        )()
        finished = run_or_kill(call, patience and patience * share)
        acknowledged.extend([note] * (finished and kind == "append"))
        return finished

    with ThreadPoolExecutor(WRITERS) as pool:
        while kills < KILLS:
            kinds = rng.choices(["tool", "stop", "append"], k=WRITERS)
            jobs = [(f"note {number + n}", kind, rng.uniform(0.1, 1.2)) for n, kind in enumerate(kinds)]
            number += WRITERS
            began = time.monotonic()
            kills += list(pool.map(job, jobs)).count(False)
            # The first round shows how long a writer lives here, so that kills land all through that.
            patience = patience or time.monotonic() - began

    goal = hooks.goal()
    notes = goal["objective"].split("\n\n")[1:]
    assert goal["status"] == "active"
    assert len(notes) == len(set(notes))
    assert set(acknowledged) <= set(notes)
    assert goal["usage"]["tokens"] == TOKENS_A_REPLY * len(hooks.log.read_text().splitlines())
    with closing(sqlite3.connect(hooks.state / "state.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        kinds = dict(database.execute("SELECT kind, count(*) FROM ledger GROUP BY kind"))
    assert (kinds["turn"], kinds["append"]) == (goal["usage"]["turns"], len(notes))


def test_many_first_writers_create_one_state(tmp_path):
    hooks = Hooks(tmp_path)
    calls = [hooks.terminal("config", "--stall-limit", str(number + 1)) for number in range(WRITERS)]
    with ThreadPoolExecutor(WRITERS) as pool:
        assert all(pool.map(lambda call: run_or_kill(call, None), calls))
    assert {file.stat().st_mode & 0o777 for file in hooks.state.iterdir()} == {0o600}
    hooks.close()
