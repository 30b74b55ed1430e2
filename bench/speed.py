"""Times hooks, tools and commands for Claude Code and Codex against the floor, side by side in one run.

Each hook is started as its host starts it, with a payload like the host's.
Usage: python bench/speed.py [--runs N] [--quick] [--host claude|codex]
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from goalkeeper.core.goal import Entry
from goalkeeper.store.store import Store

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from harness.hooks import CodexHooks, Hooks

FLOOR = [sys.executable, "-I", "-S", "-c", "import json,sqlite3"]
HOSTS = {"claude": Hooks, "codex": CodexHooks}


def write_files(top, count):
    for number in range(count):
        name = f"test_{number}.py" if number % 10 == 9 else f"module_{number}.py"
        file = top / str(number // 50) / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(
            "".join(f"def test_{number}_{n}():\n    assert f({n}) == {number}\n" for n in range(20))
        )
        # Git reads a file again for as long as it is as new as the index.
        os.utime(file, (1e9, 1e9))


def set_up(hooks, files, transcript_bytes=4000, untracked=0, large_file=0, git=True):
    write_files(hooks.project / "src", files)
    if git:
        hooks.commit()
    write_files(hooks.project / "untracked", untracked)
    if large_file:
        with (hooks.project / "data.bin").open("wb") as file:
            file.truncate(large_file)
    line = '{"type":"attachment","text":"' + "x" * 968 + '"}\n'
    with hooks.log.open("a") as log:
        log.write(line * (transcript_bytes // len(line)))


def bend_tests(hooks, count):
    """So that a claim goes as far as the test guard, the last gate before the checks."""
    for file in sorted(hooks.project.glob("src/*/test_*.py"))[:count]:
        file.write_text(file.read_text().replace("==", "!=", 1))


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


def tool_call(hooks):
    return sum(map(timed, hooks.around_tool()))


def cases(hooks):
    def turn_end():
        (hooks.project / "src" / "0" / "module_0.py").write_text(f"value = {time.time_ns()}\n")
        return timed(hooks.stop(), "Goal still open")

    claim = [{"requirement": 1, "proof": "Done."}]
    git_status = "exec git --no-optional-locks status --porcelain=v2 -z -uall >/dev/null"
    return {
        "floor": lambda: timed(hooks.call(*FLOOR)),
        "`git status`": lambda: timed(hooks.call("sh", "-c", git_status)),
        "turn end": turn_end,
        "tool call": lambda: tool_call(hooks),
        "witness": lambda: timed(hooks.shell_ran()),
        "`complete`": lambda: timed(hooks.tool("complete", evidence=claim), "assertion"),
        "`status` tool": lambda: timed(hooks.tool("status"), "Port the service"),
        "message": lambda: timed(hooks.event("UserPromptSubmit", prompt="How is it?"), "stays open"),
        "`status`": lambda: timed(hooks.command("status"), "Active"),
        "`budget`": lambda: timed(hooks.command("budget --turns 9000"), "9,000"),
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
    "50,000 files, 100 test files changed": {"files": 50_000, "changed_tests": 100},
    "20 files, one of 2 GB untracked": {"files": 20, "large_file": 2 << 30},
    "20 files, 20,000 untracked": {"files": 20, "untracked": 20_000},
}


@contextmanager
def project(kind, **size):
    with tempfile.TemporaryDirectory() as folder, closing(kind(Path(folder).resolve())) as hooks:
        set_up(hooks, **size)
        yield hooks


def measure(kind, runs, entries=10, changed_tests=1, **size):
    with project(kind, **size) as hooks:
        once = {
            "tool call, no goal": statistics.median(tool_call(hooks) for _ in range(runs)),
            "`set`": timed(hooks.command("--turns 9000 --tokens 900M Port the service"), "<objective>"),
        }
        fill_ledger(hooks, entries)
        bend_tests(hooks, changed_tests)
        # The cases take turns, so that a busy moment weighs on all alike. The first round compiles.
        rounds = [{name: case() for name, case in cases(hooks).items()} for _ in range(runs + 1)][1:]
        hooks.event("SessionEnd").run()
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
    parser.add_argument("--host", choices=HOSTS, action="append", help="default: all")
    options = parser.parse_args()
    for host in options.host or HOSTS:
        sizes = list(SIZES.items())[: 4 if options.quick else None]
        for number, (name, size) in enumerate(sizes):
            cells = measure(HOSTS[host], options.runs, **size)
            if not number:
                print(f"\n| {host} | {' | '.join(cells)} |")
                print(f"|---{'|--:' * len(cells)}|")
            print(f"| {name} | {' | '.join(cells.values())} |", flush=True)
    if not options.quick:
        with project(Hooks, files=200_000, git=False) as hooks:
            seconds = timed(hooks.command("Port the service"), "too many to follow")
        print(f"\nA folder of 200,000 files with no git is refused in {seconds * 1000:.0f} ms.")


if __name__ == "__main__":
    main()
