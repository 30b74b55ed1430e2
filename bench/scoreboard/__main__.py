"""Plays the same scripted agents against goalkeeper and against the goals built into Claude Code and Codex.

Prints the tables of docs/scoreboard.md.
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
import tables
from agents import SCENARIOS
from contenders import OURS, PEERS, CappedClaudeGoal
from harness import network
from play import score


def parse_arguments():
    parser = argparse.ArgumentParser(prog="bench/scoreboard", description=__doc__)
    parser.add_argument("scenarios", nargs="*", help=f"some of: {', '.join(SCENARIOS)} (default: all)")
    parser.add_argument("--jobs", type=int, default=4, help="hosts that run at once (default: 4)")
    options = parser.parse_args()
    if unknown := [name for name in options.scenarios if name not in SCENARIOS]:
        parser.error(f"no scenario is named {unknown[0]}; there are: {', '.join(SCENARIOS)}")
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    return options


def main():
    options = parse_arguments()
    network.isolate()
    names = [name for name in SCENARIOS if name in (options.scenarios or SCENARIOS)]
    by_host = {}
    for kind in (*OURS, *PEERS, CappedClaudeGoal):
        by_host.setdefault(kind.host_kind, []).append(kind)

    board = {name: {} for name in names}
    matches = [(name, kinds) for name in names for kinds in by_host.values()]
    with ThreadPoolExecutor(options.jobs) as pool:
        played = pool.map(lambda match: score(SCENARIOS[match[0]], match[1]), matches)
        for number, ((name, _), scores) in enumerate(zip(matches, played, strict=True), 1):
            print(f"Played {number} of {len(matches)}", file=sys.stderr)
            board[name] |= scores
    print(tables.results(board), tables.targets(board), sep="\n\n")


if __name__ == "__main__":
    main()
