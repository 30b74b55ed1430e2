"""The files that the user said must not change."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterable, Sequence
from functools import cached_property

from goalkeeper.core.facts import Finding
from goalkeeper.workspace.contents import identify
from goalkeeper.workspace.git import Git, GitError
from goalkeeper.workspace.guard import disk
from goalkeeper.workspace.guard.change import Place, decode, finding
from goalkeeper.workspace.guard.globs import Glob
from goalkeeper.workspace.guard.memory import Memory
from goalkeeper.workspace.tree import Scan, Workspace
from goalkeeper.workspace.walk import walk

# The content id of each file that differs from the goal's start. Empty for a deleted file.
Ids = dict[str, str]

_MAX_DIFFS = 50
_MAX_MERGED_LINES = 5000


class Protection:
    """Its records:

    - "unscanned": the first id of each protected file that scans pass over, as they do what git ignores.
      Such files tend to hold secrets, so their content is neither kept nor shown.
    - "approved": for a file that the user changed, the id that it must keep, or null for the one that it
      had at the start, and the content where that is known.
    """

    def __init__(self, workspace: Workspace, memory: Memory, globs: Sequence[str]) -> None:
        self._workspace = workspace
        self._root = workspace.root
        self._memory = memory
        self._globs = [Glob(text, workspace.root) for text in globs]

    def covers(self, path: str) -> bool:
        return any(glob.covers(path) for glob in self._globs)

    def shown(self, paths: Iterable[str]) -> set[str]:
        """Those that are protected and whose content may be kept."""
        return set(filter(self.covers, paths)).difference(self._memory.load("unscanned"))

    def begin(self) -> list[str]:
        """Returns the globs that match no file."""
        unmatched, wanted = [], set()
        for glob in self._globs:
            files = self._files_of(glob)
            ignored = self._ignored(files)
            # In a folder of ordinary files, the ignored ones are build output.
            wanted |= ignored if len(ignored) == len(files) else set(filter(glob.names, ignored))
            if not files:
                unmatched.append(glob.text)
                wanted |= self._ignored([path] if (path := glob.literal()) else [])
        known = self._memory.load("unscanned")
        self._memory.save("unscanned", known | self._identify(wanted - known.keys()))
        return unmatched

    def changes(self, scan: Scan) -> Ids:
        """The scan's changes, and those in the protected files that it passes over."""
        first = self._memory.load("unscanned")
        now = self._identify(first)
        return {path: now for path, now in scan.changes.items() if path not in first} | {
            path: now[path] for path in first if now[path] != first[path]
        }

    def findings(self, changes: Ids) -> list[Finding]:
        approved, unscanned = self._memory.load("approved"), self._memory.load("unscanned")
        paths = [
            path
            for path in sorted(changes.keys() | approved.keys())
            if self.covers(path) and not self._is_approved(path, changes, approved)
        ]
        shown = [path for path in paths[:_MAX_DIFFS] if path not in unscanned]
        before = self._approved_contents(shown, approved)
        findings = []
        for path in paths:
            exists = os.path.lexists(os.path.join(self._root, path))
            is_new = unscanned[path] == "" if path in unscanned else before.get(path, b"") is None
            verb = "deleted" if not exists else "created or changed" if is_new else "changed"
            places = (
                _first_difference(path, before[path], disk.read(self._root, path)) if path in before else ()
            )
            summary = f"{path} is protected, and was {verb}"
            findings.append(finding("protected", summary, path, "", "", *(places or (None, None))))
        return findings

    def accept(self, paths: list[str], at_stop: Ids, contents: dict[str, str], now: Ids) -> None:
        """Approves what the user did to these files. What the agent had done to them stays unapproved."""
        approved = self._memory.load("approved")
        both = [
            path for path in paths if self.covers(path) and not self._is_approved(path, at_stop, approved)
        ]
        before = self._approved_contents([path for path in both if path in contents], approved)
        shown = self.shown(paths)
        for path in paths:
            current = disk.read(self._root, path) if path in shown else None
            wanted = current
            if path in before and current is not None:
                wanted = _undo(before[path], self._memory.recall(contents[path]), current)
            if wanted == current:
                approved[path] = {"id": now.get(path), "content": self._memory.keep(current)}
            else:
                approved[path] = {
                    "id": "" if wanted is None else "merged",
                    "content": self._memory.keep(wanted),
                }
        self._memory.save("approved", approved)

    def _is_approved(self, path: str, changes: Ids, approved: dict[str, dict[str, str | None]]) -> bool:
        if path not in approved:
            return path not in changes
        if approved[path]["id"] == "merged":
            return disk.read(self._root, path) == self._memory.recall(approved[path]["content"] or "")
        is_absent = approved[path]["id"] == "" and not os.path.lexists(os.path.join(self._root, path))
        return is_absent or changes.get(path) == approved[path]["id"]

    def _approved_contents(
        self, paths: list[str], approved: dict[str, dict[str, str]]
    ) -> dict[str, bytes | None]:
        contents = self._workspace.start_contents(path for path in paths if path not in approved)
        return contents | {
            path: self._memory.recall(approved[path]["content"]) for path in paths if path in approved
        }

    def _files_of(self, glob: Glob) -> list[str]:
        base = glob.base()
        if base.startswith(".."):
            return []
        if os.path.isfile(os.path.join(self._root, base)):
            return [base]
        return list(filter(glob.covers, disk.files_under(self._root, base, glob.spells_out)))

    def _ignored(self, paths: list[str]) -> set[str]:
        return set(paths) - self._scanned_files if paths else set()

    @cached_property
    def _scanned_files(self) -> set[str]:
        try:
            listing = Git(self._root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").output()
        except GitError:
            return set(walk(self._root, "", lambda folder, has_git: False))
        return set(os.fsdecode(listing).split("\0"))

    def _identify(self, paths: Iterable[str]) -> Ids:
        cache = self._memory.load("stat-cache")
        ids, fresh = identify(self._root, paths, cache)
        self._memory.save("stat-cache", cache | fresh)
        return ids


def _first_difference(
    path: str, before: bytes | None, after: bytes | None
) -> tuple[Place | None, Place | None]:
    if b"\0" in (before or b"")[:8000] + (after or b"")[:8000]:
        return None, None
    old, new = decode(before).split("\n"), decode(after).split("\n")
    same = next((index for index, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), 0)
    line = same + 1
    return (
        Place(path, old, line, line + 30) if before else None,
        Place(path, new, line, line + 30) if after else None,
    )


def _undo(original: bytes | None, agents: bytes | None, users: bytes) -> bytes | None:
    """The user's version without those of the agent's edits that the user left alone."""
    if agents is None or original is None:
        return users if agents is None else None
    was, edited, now = (content.splitlines(keepends=True) for content in (original, agents, users))
    if max(map(len, (was, edited, now))) > _MAX_MERGED_LINES:
        return original
    kept = difflib.SequenceMatcher(None, [line.rstrip() for line in edited], [line.rstrip() for line in now])
    runs = kept.get_matching_blocks()[:-1]
    for tag, start, end, first, last in reversed(difflib.SequenceMatcher(None, edited, was).get_opcodes()):
        run = next((run for run in runs if run.a <= start and end <= run.a + run.size), None)
        if tag != "equal" and run:
            now[start + run.b - run.a : end + run.b - run.a] = was[first:last]
    return b"".join(now)
