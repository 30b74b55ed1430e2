"""What git knows about one worktree, compared with the tree that was committed at the goal's start.

HEAD is never consulted after the start, so commits, rebases and resets make no difference.
"""

from __future__ import annotations

import os
import re

from goalkeeper.core.record import Record
from goalkeeper.workspace.git import Git, GitError

_SUBMODULE_MODE = "160000"
# Skips the bulk of the listing: ordinary files ("H", mode 100… or 120…) as the index has them.
_NOTABLE_ENTRY = re.compile(rb"\0(?!H 1[02])([^\0]+)")
_PATHS_PER_COMMAND = 100


class Suspect(Record):
    """A file that may differ from the start tree. Ids are git's, and empty for no file."""

    start: str = ""
    # None where we can't tell from the index whether the file is as it was.
    staged: str | None = None
    edited_since_staging: bool = False


class Repository:
    def __init__(self, root: str, prefix: str, start_tree: str) -> None:
        """`prefix` leads from the project's root to the worktree: empty, or ending in a slash."""
        self.prefix = prefix
        self.start_tree = start_tree
        self._folder = os.path.normpath(os.path.join(root, prefix))
        self._running: tuple[Git, Git] | None = None

    @classmethod
    def as_committed(cls, root: str, prefix: str) -> Repository:
        folder = os.path.normpath(os.path.join(root, prefix))
        try:
            tree = Git(folder, "rev-parse", "--verify", "HEAD^{tree}").output()
        except GitError:
            Git(folder, "symbolic-ref", "HEAD").output()  # Fails too, unless only a first commit is missing.
            tree = Git(folder, "hash-object", "-t", "tree", "--stdin").output()
        return cls(root, prefix, tree.decode().strip())

    def prefetch(self) -> tuple[Git, Git]:
        self._running = self._running or (
            Git(
                self._folder,
                "ls-files",
                "-z",
                "-v",
                "--stage",
                "--modified",
                "--others",
                "--exclude-standard",
            ),
            Git(self._folder, "diff-index", "-z", "--cached", "--ignore-submodules=all", self.start_tree),
        )
        return self._running

    def survey(self) -> tuple[dict[str, Suspect], set[str]]:
        """The files that may differ from the start tree, and the folders that git doesn't look into."""
        listing, staging = self.prefetch()
        self._running = None
        try:
            entries = _NOTABLE_ENTRY.findall(b"\0" + listing.output())
        finally:
            suspects = self._staged_changes(staging.output())
        folders = set()
        for entry in map(os.fsdecode, entries):
            tag, rest = entry[0], entry[2:]
            if tag == "?":
                if rest.endswith("/"):
                    folders.add(self.prefix + rest)
                else:
                    suspects.setdefault(self.prefix + rest, Suspect()).staged = None
                continue
            details, name = rest.split("\t", 1)
            mode, staged, _ = details.split()
            if mode == _SUBMODULE_MODE:
                folders.add(f"{self.prefix}{name}/")
            elif tag not in "Ss" or os.path.lexists(os.path.join(self._folder, name)):  # Not sparse.
                suspect = suspects.setdefault(self.prefix + name, Suspect(start=staged))
                # "C" is changed. The rest are unmerged, or files that git was told not to look at.
                suspect.edited_since_staging = tag == "C"
                suspect.staged = staged if tag == "C" else None
        return suspects, folders

    def _staged_changes(self, diff: bytes) -> dict[str, Suspect]:
        fields = os.fsdecode(diff).split("\0")
        suspects = {}
        for header, name in zip(fields[::2], fields[1::2], strict=False):
            _, _, start, staged, _ = header.split()
            suspects[self.prefix + name] = Suspect(start=_id_or_empty(start), staged=_id_or_empty(staged))
        return suspects

    def ids_if_staged(self, paths: list[str]) -> dict[str, str]:
        """The ids that git would give these files, after converting line ends and applying filters."""
        ids: dict[str, str] = {}
        for first in range(0, len(paths), _PATHS_PER_COMMAND):
            batch = paths[first : first + _PATHS_PER_COMMAND]
            names = [path.removeprefix(self.prefix) for path in batch]
            output = Git(self._folder, "hash-object", "--", *names).output()
            ids.update(zip(batch, output.decode().split(), strict=True))
        return ids

    def start_contents(self, paths: set[str]) -> dict[str, bytes]:
        """The content of those among `paths` that are in the start tree."""
        blobs = {}
        listing = Git(self._folder, "ls-tree", "-z", "-r", self.start_tree).output()
        for entry in os.fsdecode(listing).split("\0"):
            details, _, name = entry.partition("\t")
            if self.prefix + name in paths and " blob " in details:
                blobs[self.prefix + name] = details.split()[2]
        if not blobs:
            return {}
        output = Git(self._folder, "cat-file", "--batch", stdin="\n".join(blobs.values()).encode()).output()
        contents, position = {}, 0
        for path in blobs:
            body = output.index(b"\n", position) + 1
            size = output[position:body].split()[-1]
            if not size.isdigit():
                raise GitError(f"git no longer has {path!r} as it was when the goal began.")
            contents[path] = output[body : body + int(size)]
            position = body + int(size) + 1
        return contents


def _id_or_empty(object_id: str) -> str:
    return object_id if object_id.strip("0") else ""
