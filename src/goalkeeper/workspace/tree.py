"""The workspace's content, compared with the goal's start.

The start is recorded as the tree that each repository had committed, plus the id of every file
that differed from it. A scan asks git which files may differ from those trees, lists the folders
that git doesn't cover, and compares only these files by content.

Which folders git covers is settled at the start, so a later `git init` changes nothing.
"""

from __future__ import annotations

import os

from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.core.record import Record
from goalkeeper.workspace import limits
from goalkeeper.workspace.contents import UNREADABLE, identify, read_small, sha1
from goalkeeper.workspace.git import GitError
from goalkeeper.workspace.project import project_root, same_repository
from goalkeeper.workspace.repository import Repository, Suspect
from goalkeeper.workspace.shelf import load, save

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from goalkeeper.workspace.shelf import Shelf as Shelf

__all__ = ["Scan", "Workspace", "project_root", "same_repository"]

# Keys on the shelf.
_START_TREES = "tree/start-trees"
_START_FILES = "tree/start-files"
_KEPT_CONTENT = "tree/content/"
_STAT_CACHE = "tree/stat-cache"
_CONVERSION_CACHE = "tree/conversion-cache"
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
            prefix: Repository(root, prefix, tree, shelf)
            for prefix, tree in load(shelf, _START_TREES).items()
        }

    def begin(self, keep: Callable[[str], bool]) -> None:
        """Record the goal's start. `keep` picks the uncommitted files whose content is saved."""
        self._repositories = {}
        start_files = {path: now for path, (_, now) in self._differences({}, is_start=True).items()}
        for path, content_id in start_files.items():
            if keep(path) and (content := read_small(os.path.join(self.root, path))) is not None:
                self._shelf.put(_KEPT_CONTENT + content_id, content)
        start_trees = {prefix: repository.start_tree for prefix, repository in self._repositories.items()}
        save(self._shelf, _START_FILES, start_files)
        save(self._shelf, _START_TREES, start_trees)
        save(self._shelf, _MARK, {})

    def prefetch(self) -> None:
        """Let git get ahead with the next scan. Nothing may write to the workspace until then."""
        if "" in self._repositories:
            try:
                self._repositories[""].prefetch()
            except GitError:
                return  # The scan will meet the same failure, and report it.

    def scan(self) -> Scan:
        differences = self._differences(load(self._shelf, _START_FILES), is_start=False)
        for prefix, repository in self._repositories.items():
            if repository.is_lost():
                differences[prefix.removesuffix("/")] = (repository.start_tree, "")
        digest = 0
        for path, (start, now) in differences.items():
            digest ^= _hash(path, start) ^ _hash(path, now)
        return Scan(digest=digest, changes={path: now for path, (_, now) in differences.items()})

    def start_contents(self, paths: Iterable[str]) -> dict[str, bytes | None]:
        """Each file as it was at the start. None where it didn't exist, or wasn't kept.

        A committed file comes as git stores it, which may be with other line ends than on disk.
        """
        start_files = load(self._shelf, _START_FILES)
        contents: dict[str, bytes | None] = dict.fromkeys(paths)
        for path in contents.keys() & start_files.keys():
            contents[path] = self._shelf.get(_KEPT_CONTENT + start_files[path])
        for repository, committed in self._by_repository(contents.keys() - start_files.keys()).items():
            contents.update(repository.start_contents(set(committed)))
        return contents

    def touched(self, scan: Scan) -> list[str]:
        """The paths that differ between `scan` and the last `mark`."""
        return sorted({path for path, _ in scan.changes.items() ^ load(self._shelf, _MARK).items()})

    def mark(self, scan: Scan) -> None:
        save(self._shelf, _MARK, scan.changes, was=load(self._shelf, _MARK))

    def _differences(self, start_files: dict[str, str], is_start: bool) -> dict[str, tuple[str, str]]:
        """The ids, at the start and now, of each file that differs."""
        if not os.path.isdir(self.root):
            raise GoalkeeperError(f"The project folder {self.root} is gone. Restore it, or clear the goal.")
        suspects, walked = self._survey(is_start)
        starts = dict.fromkeys(walked, "") | {path: suspect.start for path, suspect in suspects.items()}
        starts = {path: start for path, start in starts.items() if self._counts(path)} | start_files
        limits.check_file_count(len(starts), self.root)

        cache = load(self._shelf, _STAT_CACHE)
        ids, next_cache = identify(self.root, starts, cache)
        save(self._shelf, _STAT_CACHE, next_cache, was=cache)

        differences = {path: (start, ids[path]) for path, start in starts.items() if ids[path] != start}
        committed = {
            path: suspects[path]
            for path, (start, now) in differences.items()
            if start and path not in start_files and now not in ("", UNREADABLE)
        }
        for path in self._merely_converted(committed, ids):
            del differences[path]
        return differences

    def _survey(self, is_start: bool) -> tuple[dict[str, Suspect], list[str]]:
        """What git suspects of having changed, and all files of the folders that it doesn't cover."""
        suspects: dict[str, Suspect] = {}
        walked: list[str] = []
        covered = {prefix for prefix, repository in self._repositories.items() if not repository.is_lost()}
        pending, done = {"", *covered}, set()

        def leave_out(prefix: str, has_git: bool) -> bool:
            if prefix in covered or prefix == self._skipped:
                return True
            # Hosts keep further worktrees inside the project. Each is a project of its own.
            if has_git and prefix and same_repository(self.root, os.path.join(self.root, prefix)):
                return True
            if has_git and is_start and self._adopt(prefix):
                covered.add(prefix)
                pending.add(prefix)
            return prefix in covered

        while pending:
            prefix = pending.pop()
            if prefix in covered:
                files, folders = self._repositories[prefix].survey()
                suspects |= files
                done.add(prefix)
                pending |= folders - done
            else:
                from goalkeeper.workspace.walk import walk

                walked += walk(self.root, prefix, leave_out)
        return suspects, walked

    def _adopt(self, prefix: str) -> bool:
        if len(self._repositories) >= limits.MAX_REPOSITORIES:
            raise limits.LimitError(f"{self.root} holds over {limits.MAX_REPOSITORIES} git repositories")
        try:
            self._repositories[prefix] = Repository.as_committed(self.root, prefix, self._shelf)
        except GitError:
            return False  # Without a git that works, this is a folder like any other.
        return True

    def _counts(self, path: str) -> bool:
        # Bytecode holds its source's timestamp: where nobody ignored it, every run would be progress.
        return "__pycache__/" not in path and not (self._skipped and path.startswith(self._skipped))

    def _merely_converted(self, suspects: dict[str, Suspect], ids: dict[str, str]) -> list[str]:
        """The files that differ from the start tree only by git's line-end conversion or filters."""
        same = [path for path, suspect in suspects.items() if suspect.differs_for_git() is False]
        unsure = [
            path
            for path, suspect in suspects.items()
            if suspect.differs_for_git() is None and not os.path.islink(os.path.join(self.root, path))
        ]
        cache = load(self._shelf, _CONVERSION_CACHE) if unsure else {}
        converted = {path: cache[ids[path] + path] for path in unsure if ids[path] + path in cache}
        for repository, paths in self._by_repository(set(unsure) - converted.keys()).items():
            converted |= repository.ids_if_staged(paths)
        save(
            self._shelf, _CONVERSION_CACHE, {ids[path] + path: converted[path] for path in unsure}, was=cache
        )
        return same + [path for path in unsure if converted[path] == suspects[path].start]

    def _by_repository(self, paths: Iterable[str]) -> dict[Repository, list[str]]:
        """Sort paths by the innermost repository that holds them, and drop those that none does."""
        groups = {}
        for prefix, repository in sorted(self._repositories.items(), reverse=True):
            inside = [path for path in paths if path.startswith(prefix)]
            if inside and not repository.is_lost():
                groups[repository] = inside
                paths = set(paths).difference(inside)
        return groups


def _hash(path: str, content_id: str) -> int:
    return int.from_bytes(sha1(os.fsencode(f"{path}\0{content_id}")).digest()[:16])


def _prefix_inside(root: str, folder: str) -> str | None:
    base = os.path.join(root, "")
    folder = os.path.realpath(folder) if folder else ""
    return folder.removeprefix(base).replace(os.sep, "/") + "/" if folder.startswith(base) else None
