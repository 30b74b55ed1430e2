"""Times the views with one goal, and with 1,000 goals and 100,000 ledger entries.

    python bench/views.py [rounds]

The states take turns within each round, so a busy machine slows them alike. It exits with 1 if a view
takes 300 ms, or over 1.5 times as long as with one goal.
"""

import compileall
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import goalkeeper
from goalkeeper.core.control import new_goal
from goalkeeper.core.facts import CheckResult, Request
from goalkeeper.core.goal import Budget, Driver, Entry, Terms, Usage
from goalkeeper.store.store import Store
from goalkeeper.system import clock

GOALS, ENTRIES, PROJECTS, REQUESTS = 1000, 100_000, 50, 100
MOST_MS, MOST_RATIO = 300, 1.5
PROGRAM = Path(sys.executable).with_name("goalkeeper")
VIEWS = {view: [PROGRAM, view] for view in ("status", "list", "report", "statusline")}
# The least that a hook does, to hold the status line against: it finds that its conversation has no goal.
VIEWS["idle hook"] = [sys.executable, "-IS", f"{goalkeeper.__path__[0]}/hosts/start.py", "claude", "hook"]
EVENT = b'{"hook_event_name": "Stop", "session_id": "idle", "transcript_path": "", "cwd": "."}'
# One goal in four is left open, and some of those by a host that crashed.
OPEN = [("blocked", "stalled"), ("paused", "user"), ("review", "unverified"), ("active", "")]
TURN = {"tokens": 9000, "seconds": 60, "tool_calls": 7, "files": ["app.py"], "checks": [], "moved": True}
MODEL = "claude-sonnet-4-5"


def add_goal(store, number, project, entries):
    now = clock.now()
    status, reason = OPEN[number // 4 % len(OPEN)] if number % 4 == 0 else ("complete", "")
    goal = new_goal(f"{number:08x}", project, f"Port service {number} to OAuth2", now).replace(
        status=status,
        reason=reason,
        clock=now.replace(wall=now.wall - 600 * number),
        terms=Terms(checks=["pytest -q"]),
        results=[CheckResult(command="pytest -q", exit_code=1, seconds=3, excerpt="E  assert 1 == 2\n" * 50)],
        budget=Budget(tokens=5_000_000),
        usage=Usage(tokens=9000 * entries, turns=entries, requests=REQUESTS, unpriced=REQUESTS),
        changed_files=[f"src/module_{n}.py" for n in range(30)],
        changed_count=30,
        driver=Driver(host="claude", process=f"{4_000_000 + number}:0", conversation=str(number)),
        attached=status == "active",
    )
    store.save(goal, [Entry(at=now.wall, kind="turn", text="turn changed app.py", data=TURN)] * entries)
    for request in range(REQUESTS):
        store.shelf(goal.id).put_request(Request(id=str(request), model=MODEL, input=9000))


def make_state(home, project, goals, first_goals_entries):
    """The first goal is the one that the views show. The others share what is left of the entries."""
    store = Store(home)
    with store.database:
        add_goal(store, 0, project, first_goals_entries)
        for number in range(1, goals):
            place = project if number % PROJECTS == 0 else f"{project}-{number % PROJECTS}"
            add_goal(store, number, place, (ENTRIES - first_goals_entries) // (goals - 1))
    store.database.close()
    return home


def run(view, home, project):
    """Milliseconds by the clock, and of processor time."""
    environment = {**os.environ, "GOALKEEPER_HOME": home}
    before = time.perf_counter(), processor_seconds()
    subprocess.run(VIEWS[view], input=EVENT, cwd=project, env=environment, capture_output=True, check=True)
    return (time.perf_counter() - before[0]) * 1000, (processor_seconds() - before[1]) * 1000


def processor_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def main(rounds=15):
    compileall.compile_dir(goalkeeper.__path__[0], quiet=1)
    met = True
    with tempfile.TemporaryDirectory() as folder:
        project = os.path.realpath(folder)
        homes = {
            "one goal": make_state(f"{folder}/one", project, 1, 10),
            "entries spread": make_state(f"{folder}/spread", project, GOALS, ENTRIES // GOALS),
            "entries in one goal": make_state(f"{folder}/piled", project, GOALS, ENTRIES),
        }
        print(f"Medians of {rounds} runs, in ms. Load average: {os.getloadavg()[0]:.1f}")
        print(f"{'view':<12}{'state':<22}{'clock':>7}{'processor':>11}{'ratio':>7}")
        for view in VIEWS:
            runs = [{name: run(view, home, project) for name, home in homes.items()} for _ in range(rounds)]
            for name in homes:
                wall, processor = (median(times[name][kind] for times in runs) for kind in (0, 1))
                ratio = median(times[name][0] / times["one goal"][0] for times in runs)
                met &= wall < MOST_MS and ratio <= MOST_RATIO
                print(f"{view:<12}{name:<22}{wall:>7.0f}{processor:>11.0f}{ratio:>7.2f}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
