"""Times what an agent waits for in the real hosts: the gap from one model request to the next.

The scripted model answers at once, so the gap is all the host's work and its plugins'.
Usage: python bench/delay.py [--turns N]
"""

import argparse
import itertools
import statistics
import sys
import tempfile
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
sys.path.insert(0, str(Path(__file__).parent / "scoreboard"))
from contenders import JudgingDialect
from harness import held, network, say, shell, wait_until, write
from harness.hosts.claude import Claude
from harness.hosts.codex import Codex
from harness.hosts.opencode import OpenCode
from harness.request import SIDE
from harness.sandbox import Sandbox

FILES = 1000
OBJECTIVE = "Write the notes"


class NeverMet(JudgingDialect):
    def is_met(self):
        return False


class JudgedClaude(Claude):
    dialect = NeverMet


def bare(host):
    host.tui().type(OBJECTIVE)


def no_goal(host):
    host.install()
    bare(host)


def ours(host):
    host.install()
    host.tui().goal(f"--turns 999 --tokens 900M {OBJECTIVE}")


def built_in(host):
    host.tui().type(f"/goal {OBJECTIVE}")


SETUPS = {"no plugin": bare, "goalkeeper, no goal": no_goal, "goalkeeper": ours, "built-in `/goal`": built_in}


def gaps(kind, start, turns):
    """The median seconds after each kind of reply."""
    steps = []
    for number in range(turns):
        steps += [("edit", write(f"notes/{number}.txt", "Done.")), ("command", shell(f"echo {number}"))]
        steps += [("turn end", say("More to do."))] * (start in (ours, built_in))
    with tempfile.TemporaryDirectory(prefix="delay-") as folder:
        root = Path(folder).resolve()
        with closing(Sandbox(root, root / "state")) as sandbox:
            sandbox.project.commit(files={f"src/{n // 50}/{n}.py": f"value = {n}\n" for n in range(FILES)})
            host, end = kind(sandbox), held()
            with closing(host.model):
                host.model.max_requests = 5 * turns + 10
                host.script([step for _, step in steps], end)
                start(host)
                wait_until(end.reached.is_set, "the last request", 600)
                times = [request.time for request in host.model.all_requests if request.source != SIDE]
    found = {}
    for (label, _), (before, after) in zip(steps, itertools.pairwise(times), strict=True):
        found.setdefault(label, []).append(after - before)
    return {label: statistics.median(seconds) for label, seconds in found.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=25)
    turns = parser.parse_args().turns
    network.isolate()
    labels = ("edit", "command", "turn end")
    print(f"| Host | With | {' | '.join(labels)} |\n|---|---{'|--:' * len(labels)}|")
    for kind, (name, start) in itertools.product((JudgedClaude, OpenCode, Codex), SETUPS.items()):
        if (kind, start) != (OpenCode, built_in):
            found = gaps(kind, start, turns)
            cells = (f"{found[label] * 1000:.0f}" if label in found else "" for label in labels)
            print(f"| {kind.name} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
