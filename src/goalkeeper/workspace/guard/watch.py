"""Watches a goal's tests and protected files, and tells the agent's changes from the user's.

The tests are compared with one or more *baselines*. The first is the goal's start. When the user changes
guarded files while the goal is stopped, the findings that this causes are excused, and a further baseline
holds those files as the user left them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, TypedDict

from goalkeeper.core.facts import Finding
from goalkeeper.system.secrets import mask_secrets
from goalkeeper.workspace.guard import disk
from goalkeeper.workspace.guard.change import Change, condense, origin_of, subject_of
from goalkeeper.workspace.guard.compare import compare, is_guarded
from goalkeeper.workspace.guard.languages import is_collected, language_of
from goalkeeper.workspace.guard.memory import Memory
from goalkeeper.workspace.guard.protect import Ids, Protection
from goalkeeper.workspace.guard.recipes import Reach

if TYPE_CHECKING:
    from goalkeeper.workspace.tree import Scan, Shelf, Workspace

# Files by path, None for one that doesn't exist. A path that isn't listed is as it was at the start.
Files = dict[str, bytes | None]


class Baseline(TypedDict):
    # The kept content of the files that it guards. Empty for the start, which guards them all.
    files: dict[str, str]
    # Keys of findings, or subjects of findings, that don't count against it.
    excused: list[str]


class Guard:
    def __init__(
        self, workspace: Workspace, shelf: Shelf, checks: Sequence[str], protect: Sequence[str]
    ) -> None:
        self._workspace = workspace
        self._root = workspace.root
        self._checks = checks
        self._memory = Memory(shelf)
        self._protection = Protection(workspace, self._memory, protect)

    def keeps(self, path: str) -> bool:
        """Whether the workspace must keep this file's content at the start."""
        return is_guarded(path) or self._protection.covers(path)

    def begin(self) -> list[str]:
        """Records what the checks run and what is protected. Returns the globs that match no file."""
        self._pin_scripts()
        return self._protection.begin()

    def findings(self, scan: Scan) -> list[Finding]:
        changes = self._protection.changes(scan)
        now = self._present(changes)
        if not self._memory.load("seen").get("is_stopped"):
            self._remember(changes, now, is_stopped=False)
        start = self._start(now)
        weakened = [
            found for baseline in self._baselines() for found in self._against(baseline, start, now, scan)
        ]
        findings = self._protection.findings(changes) + condense(weakened)
        return [
            found.replace(summary=mask_secrets(found.summary), diff=mask_secrets(found.diff))
            for found in findings
        ]

    def stopped(self, scan: Scan) -> None:
        """The goal has stopped in an orderly way: all changes so far are the agent's."""
        changes = self._protection.changes(scan)
        self._remember(changes, self._present(changes), is_stopped=True)

    def resumed(self, scan: Scan, stopped_at: float) -> None:
        """The goal runs again. What changed since it stopped is the user's doing."""
        self._pin_scripts()
        changes = self._protection.changes(scan)
        now = self._present(changes)
        seen = self._memory.load("seen")
        seen_ids: Ids = seen.get("ids", {})
        seen_contents: dict[str, str] = seen.get("contents", {})
        by_user = {path for path, _ in changes.items() ^ seen_ids.items()}
        pinned = self._memory.load("pinned")
        by_user |= {
            path for path in pinned if self._memory.keep(now[path]) != seen_contents.get(path, pinned[path])
        }
        if not seen.get("is_stopped"):
            # A file that the agent had changed by its last turn's end, unseen by us, stays its doing.
            marked = set(self._workspace.touched(scan.replace(changes={})))
            by_user -= marked.intersection(self._workspace.touched(scan.replace(changes=seen_ids)))
            by_user = {path for path in by_user if disk.changed_after(self._root, path, stopped_at)}
        if by_user:
            self._protection.accept(sorted(by_user), seen_ids, seen_contents, changes)
        if guarded := {path for path in by_user if is_guarded(path) or path in pinned}:
            start = self._start(now.keys() | guarded)
            at_stop = now | {
                path: self._memory.recall(seen_contents[path]) if path in seen_contents else start[path]
                for path in guarded
            }
            self._rebase(guarded, start, at_stop, {path: self._read(path) for path in guarded} | now, scan)
        self._remember(changes, now, is_stopped=False)

    def _pin_scripts(self) -> None:
        """Keeps each script as a check first finds it: it may be ignored, or newer than the goal."""
        pinned = self._memory.load("pinned")
        for path in Reach(self._checks, self._read).paths() - pinned.keys():
            pinned[path] = self._memory.keep(self._read(path))
        self._memory.save("pinned", pinned)

    def _rebase(self, by_user: set[str], start: Files, at_stop: Files, now: Files, scan: Scan) -> None:
        baselines = self._baselines()
        undoing: set[str] = set()
        for baseline in baselines:
            standing = {found.key for found in self._against(baseline, start, at_stop, scan)}
            present = {found.key for found in self._against(baseline, start, now, scan)}
            baseline["excused"] = sorted({*baseline["excused"], *(present - standing)})
            if standing:
                undoing |= {
                    found.key for found in self._compare(at_stop, start | self._files(baseline), scan)
                }
        # The new baseline guards only what the user touched: the agent may still rework its own tests.
        theirs = {path: at_stop[path] for path in by_user}
        all_gone = self._compare(theirs, dict.fromkeys(theirs), scan)
        untouched = {subject_of(found.key) for found in all_gone if found.kind == "removed"}
        files = {path: self._memory.keep(now[path]) for path in by_user}
        baselines.append({"files": files, "excused": sorted(undoing | untouched)})
        self._memory.save("baselines", {"list": baselines})

    def _baselines(self) -> list[Baseline]:
        baselines: list[Baseline] = self._memory.load("baselines").get("list", [{"files": {}, "excused": []}])
        return baselines

    def _files(self, baseline: Baseline) -> Files:
        return {path: self._memory.recall(content_id) for path, content_id in baseline["files"].items()}

    def _against(self, baseline: Baseline, start: Files, now: Files, scan: Scan) -> list[Finding]:
        files, excused = self._files(baseline), set(baseline["excused"])
        if files and all(now.get(path, self._read(path)) == content for path, content in files.items()):
            return []
        return [
            found
            for found in self._compare(start | files, now, scan)
            if (not files or origin_of(found.key) in files)
            and not excused & {found.key, subject_of(found.key)}
        ]

    def _compare(self, before: Files, after: Files, scan: Scan) -> list[Finding]:
        read = cache(self._read)

        def reader(files: Files) -> Callable[[str], bytes | None]:
            return lambda path: files[path] if path in files else read(path)

        def tests_under(folder: str) -> Iterator[str]:
            prefix = f"{folder}/" if folder else ""
            changed = (path for path, content in before.items() if content and path.startswith(prefix))
            others = (path for path in disk.files_under(self._root, folder) if path not in scan.changes)
            return filter(_is_test, chain(changed, others))

        held_tests = cache(lambda folder: any(tests_under(folder)))
        listed = cache(lambda folder: sorted(tests_under(folder)))
        change = Change(before.keys() | after.keys(), reader(before), reader(after), held_tests, listed)
        return compare(change, self._checks)

    def _present(self, changes: Ids) -> Files:
        paths = {path for path in changes if is_guarded(path)} | self._memory.load("pinned").keys()
        return {path: self._read(path) for path in paths}

    def _start(self, paths: Iterable[str]) -> Files:
        pinned = self._memory.load("pinned")
        start = self._workspace.start_contents(paths)
        for path, content_id in pinned.items():
            if not is_guarded(path) or start.get(path) is None:
                start[path] = self._memory.recall(content_id)
        return start

    def _remember(self, changes: Ids, now: Files, is_stopped: bool) -> None:
        """Notes the state that the agent is known to have left, for the next `resumed`."""
        protected = {path: self._read(path) for path in self._protection.shown(changes)}
        contents = {path: self._memory.keep(content) for path, content in (now | protected).items()}
        self._memory.save("seen", {"ids": changes, "contents": contents, "is_stopped": is_stopped})

    def _read(self, path: str) -> bytes | None:
        return disk.read(self._root, path)


def _is_test(path: str) -> bool:
    language = language_of(path)
    return language is not None and (is_collected(path, language) or path.endswith("/tests.py"))
