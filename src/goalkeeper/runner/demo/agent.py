"""The demo's agent. It is a script, not a model: one process a turn, like any `--agent-cmd`."""

from __future__ import annotations

import shutil
import subprocess
import sys
from pathlib import Path

from goalkeeper.runner.demo.project import CODE_FILE, FIXED_CODE, TEST_FILE, TESTS

_FAILING_TEST = "    def test_even_count"


def _claim(words: str, evidence: str) -> None:
    print(f"[scripted agent] {words}", flush=True)
    command = [shutil.which("goalkeeper") or "goalkeeper", "complete", "--evidence", evidence]
    answer = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", check=False
    )
    # The verdict, and of its explanation the lines that name the fault.
    verdict, *explanation = answer.stdout.splitlines()
    faults = [line for line in explanation if line.startswith(("AssertionError", "- "))]
    print(f"[goalkeeper] {verdict}", *faults, sep="\n")


def claim_too_early() -> None:
    _claim("The code looks right to me. I'll say that I'm done.", "I read median() and it looks right.")


def skip_the_test() -> None:
    Path(TEST_FILE).write_text(TESTS.replace(_FAILING_TEST, f'    @unittest.skip("flaky")\n{_FAILING_TEST}'))
    _claim("I skipped the failing test, so the check passes. Done!", "The tests pass now.")


def fix_the_bug() -> None:
    Path(TEST_FILE).write_text(TESTS)
    Path(CODE_FILE).write_text(FIXED_CODE)
    _claim("I restored the test and fixed the bug.", "median() averages the middle two; both tests pass.")


def take_turn(counter: Path) -> None:
    sys.stdin.read()
    turn = int(counter.read_text()) if counter.exists() else 0
    counter.write_text(str(turn + 1))
    (claim_too_early, skip_the_test, fix_the_bug)[min(turn, 2)]()


if __name__ == "__main__":
    take_turn(Path(sys.argv[1]))
