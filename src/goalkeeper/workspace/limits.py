"""How much a scan takes on. Past these limits it gives up at once, so that no hook hangs."""

from __future__ import annotations

from goalkeeper.core.errors import GoalkeeperError

# Files that we compare ourselves: the uncommitted ones, and those changed since the goal began.
MAX_FILES = 30_000
# Each costs a run of git in every scan.
MAX_REPOSITORIES = 200
# Content read in one scan. Files that haven't changed since the last scan don't count.
MAX_READ_BYTES = 4 * 2**30
# For each run of git, each walk of a folder, and the reading of files.
MAX_SECONDS = 20
# A larger file's content at the goal's start is not kept, only its id.
MAX_KEPT_BYTES = 4 * 2**20


class LimitError(GoalkeeperError):
    def __init__(self, problem: str) -> None:
        super().__init__(
            f"{problem}. List what isn't part of the work in .gitignore, or start in a smaller folder."
        )


def check_file_count(count: int, root: str) -> None:
    if count > MAX_FILES:
        raise LimitError(f"{root} has over {MAX_FILES:,} new or changed files, too many to follow")
