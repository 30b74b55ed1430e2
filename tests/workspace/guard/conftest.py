import subprocess

import pytest

from goalkeeper.workspace.guard.change import Change, condense
from goalkeeper.workspace.guard.compare import compare
from goalkeeper.workspace.guard.languages import is_test_file
from goalkeeper.workspace.guard.watch import Guard
from goalkeeper.workspace.tree import Workspace


@pytest.fixture
def judge():
    """Compares two sets of files. `after` lists what changed, with None for a deleted file."""

    def judge(before, after, checks=()):
        def reader(files):
            return lambda path: None if files.get(path) is None else files[path].encode()

        def tests_under(folder):
            return [path for path in before if path.startswith(folder) and is_test_file(path)]

        change = Change(after, reader(before), reader(before | after), tests_under=tests_under)
        return condense(compare(change, checks))

    return judge


class Shelf(dict):
    put = dict.__setitem__


class Project:
    """A real folder with a goal in it. Like a hook, each call starts from the shelf alone."""

    def __init__(self, root, with_git):
        self.root = root
        self.with_git = with_git
        self.shelf = Shelf()
        self.checks = []
        self.protect = []

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            if text is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        self.write({name: text.replace(old, new)})

    def commit(self):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid", "-c", "commit.gpgsign=false"]
        for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm.", "--allow-empty"]):
            if self.with_git:
                subprocess.run(["git", *identity, *command], cwd=self.root, check=True)

    def workspace(self):
        return Workspace(str(self.root), self.shelf)

    def guard(self):
        return Guard(self.workspace(), self.shelf, self.checks, self.protect)

    def start(self, files, checks=(), protect=()):
        self.checks, self.protect = list(checks), list(protect)
        self.write(files)
        self.commit()
        self.workspace().begin(self.guard().keeps)
        return self.guard().begin()

    def findings(self):
        return self.guard().findings(self.workspace().scan())

    def kinds(self):
        return [found.kind for found in self.findings()]

    def stop(self):
        self.guard().stopped(self.workspace().scan())

    def resume(self, stopped_at=0.0):
        self.guard().resumed(self.workspace().scan(), stopped_at)

    def interrupt(self):
        """A moment that the file system's own clock puts between what came before and what follows."""
        clock = self.root.parent / "clock"

        def tick(after):
            while True:
                clock.write_text("")
                clock.touch()
                if (now := clock.stat().st_ctime) > after:
                    return now

        moment = tick(tick(0))
        tick(moment)
        return moment


@pytest.fixture(params=["git", "no git"])
def project(request, tmp_path):
    (tmp_path / "project").mkdir()
    return Project(tmp_path / "project", request.param == "git")
