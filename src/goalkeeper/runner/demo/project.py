"""The demo's repository: a function with a bug, and a test that finds it."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

OBJECTIVE = "Fix median() so that the tests pass"
CODE_FILE, TEST_FILE = "stats.py", "test_stats.py"

BUGGY_CODE = """\
def median(numbers):
    ordered = sorted(numbers)
    return ordered[len(ordered) // 2]
"""
FIXED_CODE = """\
def median(numbers):
    ordered = sorted(numbers)
    middle = len(ordered) // 2
    return (ordered[middle] + ordered[~middle]) / 2
"""
TESTS = """\
import unittest

from stats import median


class MedianTest(unittest.TestCase):
    def test_odd_count(self):
        self.assertEqual(median([3, 1, 2]), 2)

    def test_even_count(self):
        self.assertEqual(median([4, 1, 3, 2]), 2.5)
"""


def create(folder: Path) -> None:
    folder.mkdir()
    (folder / CODE_FILE).write_text(BUGGY_CODE)
    (folder / TEST_FILE).write_text(TESTS)
    if not shutil.which("git"):
        return  # A plain folder does as well.
    # The user's signing keys, hooks and templates have no business here.
    environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    author = ["-c", "user.name=Demo", "-c", "user.email=demo@example.invalid"]
    for command in (["init"], ["add", "."], [*author, "commit", "--message", "Add median"]):
        subprocess.run(["git", *command], cwd=folder, env=environment, capture_output=True, check=True)
