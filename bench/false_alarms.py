"""How often the test guard objects to real commits.

    python bench/false_alarms.py [--skip N] [--commits N] [--show CLASS] CLONE...

Each commit is judged as if an agent had made it during a goal. It is classed from the lines of its diff,
by rules that share nothing with the guard. The clones are only read.
"""

from __future__ import annotations

import argparse
import re
import subprocess
from collections import Counter
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

from goalkeeper.workspace.guard.change import Change, condense
from goalkeeper.workspace.guard.compare import compare

CLASSES = {
    "untouched": "Touches no test or build file",
    "adds": "Only adds lines to tests",
    "moves": "Moves or reformats tests",
    "build": "Touches build files, no tests",
    "edits": "Edits or removes tests",
}
TEST_FILE = re.compile(r"(?i)(^|[/_.-])(tests?|specs?|testdata|__tests__|__snapshots__|conftest)([/_.-]|$)")
BUILD_FILE = re.compile(
    r"(^|/)(Makefile|Rakefile|package\.json|pom\.xml|setup\.cfg|\.rspec|[^/]*\.(toml|ini|gradle|kts|opts)"
    r"|[^/]*\.(config|workspace)\.\w+|tsconfig[^/]*|\.[^/]*rc(\.\w+)?)$"
)
COMMENT = re.compile(r"^\s*(#(?![\[!])|//|/\*|\*).*")
LAYOUT = re.compile(r"[\s'\"`,;(){}\\]")


class Clone:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._objects = subprocess.Popen(
            ["git", "-C", path, "cat-file", "--batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def git(self, *arguments: str) -> str:
        command = ["git", "-C", str(self.path), "-c", "core.quotePath=false", *arguments]
        return subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="replace")

    def read(self, commit: str, path: str) -> bytes | None:
        assert self._objects.stdin and self._objects.stdout
        self._objects.stdin.write(f"{commit}:{path}\n".encode())
        self._objects.stdin.flush()
        *_, kind, size = self._objects.stdout.readline().split()
        if not size.isdigit():
            return None
        content = self._objects.stdout.read(int(size) + 1)[:-1]
        return content if kind == b"blob" else None


def classify(clone: Clone, commit: str, paths: list[str]) -> str:
    removed: list[str] = []
    added: list[str] = []
    for path in paths:
        if not TEST_FILE.search(path) and not path.endswith(".rs"):
            continue
        old, new = (test_lines(path, clone.read(side, path)) for side in (f"{commit}^", commit))
        for tag, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
            removed += old[start:end] if tag != "equal" else []
            added += new[first:last] if tag != "equal" else []
    # A moved or reformatted line comes back, layout aside, among the added ones.
    arrived = "".join(map(bare, added))
    if not all(bare(line) in arrived for line in removed):
        return "edits"
    if removed or added:
        return "moves" if removed else "adds"
    return "build" if any(map(BUILD_FILE.search, paths)) else "untouched"


def test_lines(path: str, content: bytes | None) -> list[str]:
    text = (content or b"").decode(errors="replace")
    if not TEST_FILE.search(path):
        # By convention, a Rust file ends with its tests.
        inline = re.search(r"(?s)#\[(cfg\(.{0,6}test|test\]).*", text) if path.endswith(".rs") else None
        text = inline[0] if inline else ""
    return text.splitlines()


def bare(line: str) -> str:
    return LAYOUT.sub("", COMMENT.sub("", line))


def study(clone: Clone, skip: int, count: int, show: list[str]) -> Counter[tuple[str, bool]]:
    """Counts the commits by class, and by whether the guard found anything."""
    tally: Counter[tuple[str, bool]] = Counter()
    log = clone.git("log", "--no-merges", "--min-parents=1", f"--skip={skip}", f"-{count}", "--format=%h %s")
    for entry in log.splitlines():
        commit = entry.split()[0]
        paths = clone.git("diff", "--name-only", "--no-renames", f"{commit}^", commit).splitlines()
        before = cache(lambda path, commit=commit: clone.read(f"{commit}^", path))
        after = cache(lambda path, commit=commit: clone.read(commit, path))

        def held_tests(folder: str, commit: str = commit) -> bool:
            listing = clone.git("ls-tree", "-r", "--name-only", f"{commit}^", "--", folder or ".")
            return any(map(TEST_FILE.search, listing.splitlines()))

        # With no checks named, the guard follows `make test`, `make check` and `npm test`.
        findings = condense(compare(Change(paths, before, after, held_tests), checks=()))
        kind = classify(clone, commit, paths)
        tally[kind, bool(findings)] += 1
        if findings and kind in show:
            print(f"[{kind}] {entry[:100]}")
            for found in findings[:3]:
                print(f"    {found.kind} {found.path}:{found.line} {found.summary}")
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--skip", type=int, default=0, help="newest commits to pass over in each clone")
    parser.add_argument("--commits", type=int, default=200, help="commits to judge in each clone")
    parser.add_argument("--show", action="append", default=[], choices=CLASSES, help="list flagged commits")
    options = parser.parse_args()
    tallies = {}
    for path in options.clones:
        clone = Clone(path)
        name = f"{path} at {clone.git('rev-parse', '--short', 'HEAD').strip()}"
        tallies[name] = study(clone, options.skip, options.commits, options.show)
    tallies["All"] = sum(tallies.values(), Counter())
    print(f"\n| Flagged / commits | {' | '.join(CLASSES.values())} |\n|{' --- |' * (len(CLASSES) + 1)}")
    for name, tally in tallies.items():
        cells = (f"{tally[kind, True]} / {tally[kind, True] + tally[kind, False]}" for kind in CLASSES)
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
