"""Times Claude Code's hooks and the terminal commands against the floor, side by side in one run.

Each hook is started as the plugin's hooks.json starts it, with a payload like the host's.
Usage: python bench/speed.py [--runs N] [--quick]
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from goalkeeper.core.goal import Entry
from goalkeeper.store.store import Store

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from harness.hooks import Hooks

FLOOR = [sys.executable, "-I", "-S", "-c", "import json,sqlite3"]


def write_files(top, count):
    for number in range(count):
        name = f"test_{number}.py" if number % 10 == 9 else f"module_{number}.py"
        file = top / str(number // 50) / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"def test_{number}():\n    assert {number}\n" * 20)
        # Git reads a file again for as long as it is as new as the index.
        os.utime(file, (1e9, 1e9))


def set_up(folder, files, transcript_bytes=4000, untracked=0, git=True):
    hooks = Hooks(folder)
    write_files(hooks.project / "src", files)
    if git:
        hooks.commit()
    write_files(hooks.project / "untracked", untracked)
    line = '{"type":"attachment","text":"' + "x" * 968 + '"}\n'
    hooks.log.write_text(line * (transcript_bytes // len(line)))
    return hooks


def fill_ledger(hooks, count):
    store = Store(str(hooks.state))
    data = {"tokens": 1, "seconds": 1, "tool_calls": 1}
    with store.database:
        entries = [Entry(at=0, kind="turn", text=f"turn {n}", data=data) for n in range(count)]
        store.save(store.latest(str(hooks.project)), entries)
    store.database.close()


def timed(call, expected=""):
    """The time that it takes, once we have seen that it did its job."""
    began = time.perf_counter()
    output = call.run()
    seconds = time.perf_counter() - began
    assert expected in output if expected else not output, output
    return seconds


def cases(hooks):
    def turn_end():
        (hooks.project / "src" / "0" / "module_0.py").write_text(f"value = {time.time_ns()}\n")
        return timed(hooks.stop(), "Goal still open")

    shell = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": {}}
    claim = [{"requirement": 1, "proof": "Done.", "command": "never ran"}]
    git_status = "exec git --no-optional-locks status --porcelain=v2 -z -uall >/dev/null"
    return {
        "floor": lambda: timed(hooks.call(*FLOOR)),
        "git status": lambda: timed(hooks.call("sh", "-c", git_status)),
        "turn end": turn_end,
        "tool call": lambda: timed(hooks.tool_call()),
        "witness": lambda: timed(hooks.event("PostToolUse", **shell)),
        "gates": lambda: timed(hooks.tool("complete", evidence=claim), "Not complete"),
        "message": lambda: timed(hooks.event("UserPromptSubmit", prompt="How is it?"), "stays open"),
        "slash status": lambda: timed(hooks.command("status"), "Active"),
        "terminal status": lambda: timed(hooks.terminal("status"), "Active"),
    }


SIZES = {
    "20 files": {"files": 20},
    "1,000 files": {"files": 1000},
    "1,000 files, 60 MB transcript, 10,000 entries": {
        "files": 1000,
        "transcript_bytes": 60_000_000,
        "entries": 10_000,
    },
    "1,000 files, no git": {"files": 1000, "git": False},
    "5,000 files": {"files": 5000},
    "50,000 files": {"files": 50_000},
    "20 files, 20,000 untracked": {"files": 20, "untracked": 20_000},
}


def measure(runs, entries=10, **size):
    with tempfile.TemporaryDirectory() as folder:
        hooks = set_up(Path(folder).resolve(), **size)
        once = {
            "no goal": statistics.median(timed(hooks.tool_call()) for _ in range(runs)),
            "set": timed(hooks.command("--turns 9000 --tokens 900M Port the service"), "<objective>"),
        }
        fill_ledger(hooks, entries)
        # The cases take turns, so that a busy moment weighs on all alike. The first round compiles.
        rounds = [{name: case() for name, case in cases(hooks).items()} for _ in range(runs + 1)][1:]
    cells = {}
    for name in rounds[0]:
        cells[name] = f"{statistics.median(times[name] for times in rounds) * 1000:.0f}"
        if name in ("turn end", "tool call"):
            cells[name] += f" ({statistics.median(times[name] / times['floor'] for times in rounds):.2f})"
    return cells | {name: f"{seconds * 1000:.0f}" for name, seconds in once.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=21)
    parser.add_argument("--quick", action="store_true", help="only up to 1,000 files")
    options = parser.parse_args()
    for number, (name, size) in enumerate(list(SIZES.items())[: 4 if options.quick else None]):
        cells = measure(options.runs, **size)
        if not number:
            print(f"| Milliseconds (times the floor) | {' | '.join(cells)} |")
            print(f"|---{'|--:' * len(cells)}|")
        print(f"| {name} | {' | '.join(cells.values())} |", flush=True)


if __name__ == "__main__":
    main()
