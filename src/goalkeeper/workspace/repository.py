"""What git knows about one worktree, compared with the tree that was committed at the goal's start.

HEAD is never consulted after the start, so commits, rebases and resets make no difference.
"""

from __future__ import annotations

import os
import re

from goalkeeper.core.record import Record
from goalkeeper.workspace.contents import settled_stamp
from goalkeeper.workspace.git import Git, GitError
from goalkeeper.workspace.project import git_dir, is_worktree
from goalkeeper.workspace.shelf import load, save

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from goalkeeper.workspace.shelf import Shelf

_STATUS = ("status", "-z", "--porcelain=v2", "-uall", "--no-renames", "--ignore-submodules=all")
# These two read the index alone, so what they tell is cached until the index changes.
_LIST_INDEX = ("ls-files", "-z", "-v", "--stage")
_DIFF_INDEX = ("diff-index", "-z", "--cached", "--ignore-submodules=all")
_INDEX_CACHE = "tree/index-cache/"
# Passes over the bulk of the index: ordinary entries, tagged "H", that aren't submodules.
_NOTABLE_ENTRY = rb"\0(?!H 1[02])([^\0]+)"
_SUBMODULE_MODE = "160000"
_PATHS_PER_COMMAND = 100


class Suspect(Record):
    """A file that may differ from the start tree. Both ids are git's, and empty for no file."""

    start: str = ""
    staged: str = ""
    # Whether the file on disk differs from the staged one. None where git hasn't compared them.
    edited: bool | None = None

    def differs_for_git(self) -> bool | None:
        """Whether it differs once line ends and filters are converted. None if the index can't tell."""
        if self.edited is False:
            return self.staged != self.start
        return True if self.edited and self.staged == self.start else None


_NEW_FILE = Suspect()


class Repository:
    """All paths going in and out are relative to the project's root."""

    def __init__(self, root: str, prefix: str, start_tree: str, shelf: Shelf) -> None:
        """`prefix` leads from the project's root to the worktree: empty, or ending in a slash."""
        self.start_tree = start_tree
        self._prefix = prefix
        self._folder = os.path.normpath(os.path.join(root, prefix))
        self._shelf = shelf
        self._cache_key = _INDEX_CACHE + os.fsencode(prefix).hex()  # A folder's name needn't be text.
        self._running: list[Git] = []
        self._index_stamp = ""
        self._index_cache: dict[str, Any] = {}

    @classmethod
    def as_committed(cls, root: str, prefix: str, shelf: Shelf) -> Repository:
        folder = os.path.normpath(os.path.join(root, prefix))
        try:
            tree = Git(folder, "rev-parse", "--verify", "HEAD^{tree}").output()
        except GitError:
            Git(folder, "symbolic-ref", "HEAD").output()  # Fails too, unless only a first commit is missing.
            tree = Git(folder, "hash-object", "-t", "tree", "--stdin").output()
        return cls(root, prefix, tree.decode().strip(), shelf)

    def is_lost(self) -> bool:
        """Whether this is a nested repository that was deleted, with the record of its files."""
        return self._prefix != "" and not is_worktree(self._folder)

    def prefetch(self) -> None:
        if self._running:
            return
        self._running = [Git(self._folder, *_STATUS)]
        stamp = settled_stamp(os.path.join(git_dir(self._folder), "index"))
        self._index_stamp = stamp and stamp + self.start_tree
        self._index_cache = load(self._shelf, self._cache_key)
        if self._index_stamp not in self._index_cache:
            self._running.append(Git(self._folder, *_LIST_INDEX))
            self._running.append(Git(self._folder, *_DIFF_INDEX, self.start_tree, "--"))

    def survey(self) -> tuple[dict[str, Suspect], set[str]]:
        """The files that may differ from the start tree, and the folders that git doesn't look into."""
        status, *index_listings = self._outputs()
        suspects, folders = self._survey_index(index_listings)
        for entry in os.fsdecode(status).split("\0"):
            if entry.startswith("? ") and entry.endswith("/"):
                folders.add(self._prefix + entry[2:])
            elif entry.startswith("? "):
                suspects.setdefault(self._prefix + entry[2:], _NEW_FILE)
            elif entry.startswith("1 ") and entry[3] != ".":  # Differs from the index.
                *_, staged, name = entry.split(" ", 8)
                known = suspects.get(self._prefix + name, Suspect(start=staged))
                suspects[self._prefix + name] = known.replace(staged=staged, edited=True)
        return suspects, folders

    def ids_if_staged(self, paths: list[str]) -> dict[str, str]:
        """The ids that git would give these files, after converting line ends and applying filters."""
        ids: dict[str, str] = {}
        for first in range(0, len(paths), _PATHS_PER_COMMAND):
            batch = paths[first : first + _PATHS_PER_COMMAND]
            names = [path.removeprefix(self._prefix) for path in batch]
            output = Git(self._folder, "hash-object", "--", *names).output()
            ids.update(zip(batch, output.decode().split(), strict=True))
        return ids

    def start_contents(self, paths: set[str]) -> dict[str, bytes]:
        """The content of those among `paths` that are in the start tree."""
        blobs = {}
        # Git refuses names outside the tree, and a command line holds only so many. Then list it all.
        are_few = len(paths) <= _PATHS_PER_COMMAND and not any(
            ".." in path or path[:1] in "/" for path in paths
        )
        names = [path.removeprefix(self._prefix) for path in paths] if are_few else []
        listing = Git(
            self._folder, "--literal-pathspecs", "ls-tree", "-zr", self.start_tree, "--", *names
        ).output()
        for entry in os.fsdecode(listing).split("\0"):
            details, _, name = entry.partition("\t")
            if self._prefix + name in paths and " blob " in details:
                blobs[self._prefix + name] = details.split()[2]
        if not blobs:
            return {}
        request = "\n".join(blobs.values()).encode()
        output = Git(self._folder, "cat-file", "--batch", "--buffer", stdin=request).output()
        contents, position = {}, 0
        for path in blobs:
            body = output.index(b"\n", position) + 1
            size = output[position:body].split()[-1]
            if not size.isdigit():
                raise GitError(f"git no longer has {path!r} as it was at the start. Set the goal again.")
            contents[path] = output[body : body + int(size)]
            position = body + int(size) + 1
        return contents

    def _outputs(self) -> list[bytes]:
        self.prefetch()
        running, self._running = self._running, []
        try:
            # The longest listing first: git stands still while its pipe is full.
            return [git.output() for git in reversed(running)][::-1]
        except GitError as error:
            if is_worktree(self._folder) and self.start_tree not in str(error):
                raise
            raise GitError(
                f"The git history in {self._folder} that the goal started from is gone. Set the goal again."
            ) from error
        finally:
            for git in running:
                git.abandon()

    def _survey_index(self, listings: list[bytes]) -> tuple[dict[str, Suspect], set[str]]:
        """The suspects and submodules that the index shows: from fresh listings, else from the cache."""
        if not listings:
            files, submodules = self._index_cache[self._index_stamp]
            return {path: Suspect(**fields) for path, fields in files.items()}, set(submodules)
        suspects, folders = self._read_index(*listings)
        if self._index_stamp:
            files = {path: suspect.fields() for path, suspect in suspects.items()}
            save(self._shelf, self._cache_key, {self._index_stamp: [files, sorted(folders)]})
        return suspects, folders

    def _read_index(self, listing: bytes, diff: bytes) -> tuple[dict[str, Suspect], set[str]]:
        suspects, submodules = {}, set()
        fields = os.fsdecode(diff).split("\0")[:-1]
        for header, name in zip(fields[::2], fields[1::2], strict=True):
            start, staged = (object_id if object_id.strip("0") else "" for object_id in header.split()[2:4])
            suspects[self._prefix + name] = Suspect(
                start=start, staged=staged, edited=False if staged else None
            )

        is_sparse = os.path.exists(os.path.join(git_dir(self._folder), "info", "sparse-checkout"))
        for entry in re.findall(_NOTABLE_ENTRY, b"\0" + listing):
            details, name = os.fsdecode(entry).split("\t", 1)
            tag, mode, staged, _ = details.split()
            path = self._prefix + name
            if mode == _SUBMODULE_MODE:
                submodules.add(path + "/")
            elif is_sparse and tag in "Ss" and not os.path.lexists(os.path.join(self._folder, name)):
                suspects.pop(path, None)
            else:  # Unmerged, or a file that git was told not to look at.
                suspects[path] = Suspect(start=suspects[path].start if path in suspects else staged)
        return suspects, submodules
