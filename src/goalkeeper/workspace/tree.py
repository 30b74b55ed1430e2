"""The workspace's content, compared with the goal's start.

The start is recorded as the tree that each repository had committed, plus the id of every file
that differed from it. A scan asks git which files may differ from those trees, lists the folders
that git doesn't cover, and compares only these files by content.

Which folders git covers is settled at the start, so a later `git init` changes nothing.
"""

from __future__ import annotations

import json
import os

from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.core.record import Record
from goalkeeper.workspace import limits
from goalkeeper.workspace.contents import UNREADABLE, identify, read_small, sha1
from goalkeeper.workspace.git import GitError
from goalkeeper.workspace.project import is_worktree, project_root, same_repository
from goalkeeper.workspace.repository import Repository, Suspect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Protocol

    class Shelf(Protocol):
        """Storage that belongs to one goal."""

        def get(self, key: str) -> bytes | None: ...
        def put(self, key: str, value: bytes) -> None: ...


__all__ = ["Scan", "Workspace", "project_root", "same_repository"]

# Keys on the shelf. Each holds a JSON object of strings, except the kept contents.
_START_TREES = "tree/start-trees"
_START_FILES = "tree/start-files"
_KEPT_CONTENT = "tree/content/"
_STAT_CACHE = "tree/stat-cache"
_STAGED_ID_CACHE = "tree/staged-id-cache"
_MARK = "tree/mark"


class Scan(Record):
    # XOR, over the changed paths, of H(path, content at the start) and H(path, content now).
    digest: int
    # The content id of each path that differs from the goal's start. Empty for a deleted file.
    changes: dict[str, str]


class Workspace:
    def __init__(self, root: str, shelf: Shelf, *, skip: str = "") -> None:
        """`skip` is an absolute folder to leave out, should it lie inside the root."""
        self.root = root
        self._shelf = shelf
        self._skipped = _prefix_inside(root, skip)
        self._repositories = {
            prefix: Repository(root, prefix, tree) for prefix, tree in self._load(_START_TREES).items()
        }

    def begin(self, keep: Callable[[str], bool]) -> None:
        """Record the goal's start. `keep` picks the uncommitted files whose content is saved."""
        self._repositories = {}
        differences = self._differences({}, adopt_repositories=True)
        start_files = {path: now for path, (_, now) in differences.items()}
        for path, content_id in start_files.items():
            if keep(path) and (content := read_small(os.path.join(self.root, path))) is not None:
                self._shelf.put(_KEPT_CONTENT + content_id, content)
        self._save(_START_FILES, start_files)
        self._save(_START_TREES, {prefix: found.start_tree for prefix, found in self._repositories.items()})
        self._save(_MARK, {})

    def prefetch(self) -> None:
        """Let git get ahead with the next scan. Nothing may write to the workspace until then."""
        if "" in self._repositories:
            try:
                self._repositories[""].prefetch()
            except GitError:
                return  # The scan will meet the same failure, and report it.

    def scan(self) -> Scan:
        differences = self._differences(self._load(_START_FILES), adopt_repositories=False)
        digest = 0
        for path, (start, now) in differences.items():
            digest ^= _hash(path, start) ^ _hash(path, now)
        return Scan(digest=digest, changes={path: now for path, (_, now) in differences.items()})

    def start_contents(self, paths: Iterable[str]) -> dict[str, bytes | None]:
        """Each file as it was at the start. None where it didn't exist, or wasn't kept."""
        start_files = self._load(_START_FILES)
        contents: dict[str, bytes | None] = dict.fromkeys(paths)
        committed = contents.keys() - start_files.keys()
        for prefix, repository in self._repositories.items():
            wanted = {path for path in committed if path.startswith(prefix)}
            if wanted and not self._is_lost(prefix):
                contents.update(repository.start_contents(wanted))
        for path in contents.keys() & start_files.keys():
            contents[path] = self._shelf.get(_KEPT_CONTENT + start_files[path])
        return contents

    def touched(self, scan: Scan) -> list[str]:
        """The paths that differ between `scan` and the last `mark`."""
        return sorted({path for path, _ in scan.changes.items() ^ self._load(_MARK).items()})

    def mark(self, scan: Scan) -> None:
        self._save(_MARK, scan.changes, was=self._load(_MARK))

    def _differences(
        self, start_files: dict[str, str], adopt_repositories: bool
    ) -> dict[str, tuple[str, str]]:
        """The ids, at the start and now, of each file that differs."""
        if not os.path.isdir(self.root):
            raise GoalkeeperError(f"The project folder {self.root} is gone. Restore it, or clear the goal.")
        suspects, listed = self._survey(adopt_repositories)
        starts = dict.fromkeys(listed, "") | {path: found.start for path, found in suspects.items()}
        starts = {path: start for path, start in starts.items() if self._counts(path)} | start_files
        limits.check_file_count(len(starts), self.root)

        cache = self._load(_STAT_CACHE)
        ids, next_cache = identify(self.root, starts, cache)
        self._save(_STAT_CACHE, next_cache, was=cache)

        differences = {path: (start, ids[path]) for path, start in starts.items() if ids[path] != start}
        committed = {
            path: suspects[path] for path in suspects.keys() & differences.keys() - start_files.keys()
        }
        for path in self._merely_converted(committed, ids):
            del differences[path]
        for prefix, repository in self._repositories.items():
            if self._is_lost(prefix):
                differences[prefix.removesuffix("/")] = (repository.start_tree, "")
        return differences

    def _survey(self, adopt_repositories: bool) -> tuple[dict[str, Suspect], list[str]]:
        """What git suspects of having changed, and all files of the folders that it doesn't cover."""
        suspects: dict[str, Suspect] = {}
        listed: list[str] = []
        pending = [""]

        def git_covers(prefix: str, has_git: bool) -> bool:
            if has_git and adopt_repositories and prefix not in self._repositories:
                self._adopt(prefix)
            if prefix not in self._repositories or self._is_lost(prefix):
                return False
            files, folders = self._repositories[prefix].survey()
            suspects.update(files)
            pending.extend(folders)
            return True

        def leave_out(prefix: str, has_git: bool) -> bool:
            # Hosts keep further worktrees inside the project. Each is a project of its own.
            is_sibling = prefix != "" and has_git and same_repository(self.root, f"{self.root}/{prefix}")
            return prefix == self._skipped or is_sibling or git_covers(prefix, has_git)

        while pending:
            prefix = pending.pop()
            if prefix in self._repositories and git_covers(prefix, True):
                continue
            from goalkeeper.workspace.walk import walk

            listed += walk(self.root, prefix, leave_out)
        return suspects, listed

    def _adopt(self, prefix: str) -> None:
        try:
            self._repositories[prefix] = Repository.as_committed(self.root, prefix)
        except GitError:
            return  # Without a git that works, this is a folder like any other.

    def _is_lost(self, prefix: str) -> bool:
        """Whether a nested repository was deleted, which takes the record of its files with it."""
        return prefix != "" and not is_worktree(os.path.join(self.root, prefix))

    def _counts(self, path: str) -> bool:
        # Bytecode holds its source's timestamp: where nobody ignored it, every run would be progress.
        return "__pycache__/" not in path and not (self._skipped and path.startswith(self._skipped))

    def _merely_converted(self, suspects: dict[str, Suspect], ids: dict[str, str]) -> list[str]:
        """The files that differ from the start tree only by git's line-end conversion or filters."""
        same, unsure = [], []
        for path, suspect in suspects.items():
            if not suspect.start or ids[path] in ("", UNREADABLE):
                continue
            if suspect.staged is None or (suspect.edited_since_staging and suspect.staged != suspect.start):
                unsure.append(path)
            elif not suspect.edited_since_staging and suspect.staged == suspect.start:
                same.append(path)
        cache = self._load(_STAGED_ID_CACHE) if unsure else {}
        staged = {path: cache.get(ids[path] + path, "") for path in unsure}
        unknown = [path for path in unsure if not staged[path] and not os.path.islink(f"{self.root}/{path}")]
        for prefix in sorted(self._repositories, reverse=True):  # Nested repositories come first.
            staged |= self._repositories[prefix].ids_if_staged([p for p in unknown if p.startswith(prefix)])
            unknown = [path for path in unknown if not path.startswith(prefix)]
        self._save(_STAGED_ID_CACHE, {ids[path] + path: staged[path] for path in unsure}, was=cache)
        return same + [path for path in unsure if staged[path] == suspects[path].start]

    def _load(self, key: str) -> dict[str, str]:
        table: dict[str, str] = json.loads(self._shelf.get(key) or b"{}")
        return table

    def _save(self, key: str, table: dict[str, str], was: dict[str, str] | None = None) -> None:
        if table != was:
            self._shelf.put(key, json.dumps(table, separators=(",", ":")).encode())


def _hash(path: str, content_id: str) -> int:
    return int.from_bytes(sha1(os.fsencode(f"{path}\0{content_id}")).digest()[:16])


def _prefix_inside(root: str, folder: str) -> str | None:
    base = os.path.join(root, "")
    folder = os.path.realpath(folder) if folder else ""
    return folder.removeprefix(base).replace(os.sep, "/") + "/" if folder.startswith(base) else None
