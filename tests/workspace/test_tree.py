import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.workspace import contents, limits
from goalkeeper.workspace.tree import Scan, Workspace, project_root, same_repository

UNCHANGED = Scan(digest=0, changes={})
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX files")


class Shelf(dict):
    writes = 0

    def put(self, key, value):
        self[key] = value
        self.writes += 1


class Project:
    def __init__(self, root):
        self.root = root
        self.shelf = Shelf()
        root.mkdir(parents=True, exist_ok=True)

    def git(self, *arguments, check=True):
        return subprocess.run(["git", *arguments], cwd=self.root, check=check, capture_output=True).stdout

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text.encode())

    def commit(self, *options):
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", "work", *options)

    def init(self, files, *options):
        self.git("init", "-b", "main", *options)
        for path, text in files.items():
            self.write(path, text)
        self.commit()
        return self

    def open(self, **options):
        """A new object each time, as each hook is a new process."""
        return Workspace(str(self.root), self.shelf, **options)

    def begin(self):
        self.open().begin(lambda path: "test" in path)

    def scan(self):
        return self.open().scan()

    def changed(self):
        return set(self.scan().changes)


@pytest.fixture(autouse=True)
def own_git_settings(tmp_path_factory, monkeypatch):
    settings = tmp_path_factory.mktemp("git") / "config"
    settings.write_text('[user]\nname = T\nemail = t@example.com\n[protocol "file"]\nallow = always\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


FILES = {"app.py": "x = 1\n", "tests/test_app.py": "assert x\n", ".gitignore": "*.log\nbuild/\n"}


@pytest.fixture
def repo(tmp_path):
    return Project(tmp_path / "my répo").init(FILES)


@pytest.fixture(params=["committed", "no commits", "no git", "sha256"])
def project(request, tmp_path):
    project = Project(tmp_path / "project")
    for path, text in FILES.items():
        project.write(path, text)
    if request.param == "no commits":
        project.git("init")
    elif request.param != "no git":
        project.init({}, *["--object-format=sha256"] * (request.param == "sha256"))
    project.begin()
    return project


def test_edits_additions_and_deletions_are_changes(project):
    assert project.scan() == UNCHANGED
    project.write("app.py", "x = 2\n")
    project.write("new/file.txt", "")
    (project.root / "tests/test_app.py").unlink()
    changes = project.scan().changes
    assert set(changes) == {"app.py", "new/file.txt", "tests/test_app.py"}
    assert [path for path, content in changes.items() if not content] == ["tests/test_app.py"]


def test_each_edit_counts_though_size_and_time_stay_the_same(project):
    before = (project.root / "app.py").stat()
    digests = set()
    for value in range(2, 10):
        project.write("app.py", f"x = {value}\n")
        os.utime(project.root / "app.py", ns=(before.st_atime_ns, before.st_mtime_ns))
        digests.add(project.scan().digest)
    assert len(digests - {0}) == 8


def test_git_init_commits_touch_and_modes_change_nothing(project):
    project.write("app.py", "x = 2\n")
    before = project.scan()
    project.git("init")
    assert project.scan() == before
    project.git("add", "-A")
    assert project.scan() == before
    project.commit()
    project.commit()
    project.commit("--amend")
    project.git("checkout", "--orphan", "other")
    os.utime(project.root / "app.py")
    (project.root / "tests/test_app.py").chmod(0o755)
    assert project.scan() == before


def test_going_back_to_the_start_leaves_no_change(project):
    project.write("app.py", "x = 22\n")
    project.init({})
    project.write("app.py", FILES["app.py"])
    assert project.scan() == UNCHANGED


def test_ignored_files_and_bytecode_are_no_change(project):
    for path in ("run.log", "tests/deep/run.log", "build/out", "tests/__pycache__/test_app.pyc"):
        project.write(path, "noise")
    assert project.scan() == UNCHANGED


def test_a_file_from_the_start_cant_be_hidden_by_ignoring_it(project):
    project.write(".gitignore", "tests/\n")
    project.git("rm", "--cached", "-r", "tests", check=False)
    assert project.changed() == {".gitignore"}
    project.write("tests/test_app.py", "pass\n")
    assert project.changed() == {".gitignore", "tests/test_app.py"}


def test_what_a_check_writes_cancels_out_by_xor(project):
    project.write("app.py", "x = 2\n")
    agent_alone = project.scan().digest
    project.write("report.xml", "written by a check")
    by_check = agent_alone ^ project.scan().digest
    project.write("app.py", FILES["app.py"])
    assert project.scan().digest ^ by_check == 0


def test_touched_is_counted_from_the_last_mark(project):
    project.write("app.py", "x = 2\n")
    project.write("kept", "1")
    assert project.open().touched(project.scan()) == ["app.py", "kept"]
    project.open().mark(project.scan())
    project.write("app.py", FILES["app.py"])
    project.write("new", "1")
    assert project.open().touched(project.scan()) == ["app.py", "new"]


@posix_only
def test_odd_names_fifos_and_link_loops(project):
    names = {"a b", "line\nbreak", "tab\there", '"quoted"', "-dash", ":(glob)*", "é😀", "back\\slash"}
    if sys.platform == "linux":
        names.add(os.fsdecode(b"\xff\xfe"))
    for name in names:
        project.write(name, "1")
    os.mkfifo(project.root / "pipe")
    (project.root / "loop").symlink_to("loop")
    (project.root / "up").symlink_to(".")
    assert project.changed() == names | {"loop", "up"}

    project.init({})
    project.begin()
    for name in names:
        project.write(name, "2")
    project.commit()
    for name in names:
        project.write(name, "3")
    (project.root / "app.py").unlink()
    os.mkfifo(project.root / "app.py")
    assert project.changed() == names | {"app.py"}
    assert project.open().start_contents(names) == dict.fromkeys(names, b"1")


def test_the_state_folder_is_left_out(project):
    project.write("state/goals.db", "1")
    project.write("statement", "1")
    assert set(project.open(skip=str(project.root / "state")).scan().changes) == {"statement"}


def test_a_deleted_project_is_one_clear_error(project):
    shutil.rmtree(project.root)
    workspace = project.open()
    workspace.prefetch()
    with pytest.raises(GoalkeeperError, match="is gone"):
        workspace.scan()


def test_edits_among_many_new_files_are_all_seen_though_the_cache_is_not_saved(repo):
    for number in range(300):
        repo.write(f"new/{number}", "same")
    time.sleep(0.1)
    repo.begin()
    repo.scan()
    writes, digests = repo.shelf.writes, []
    for text in ("once", "more", "same"):
        repo.write("new/7", text)
        time.sleep(0.1)
        digests.append(repo.scan().digest)
    assert (len(set(digests)), digests[-1], repo.shelf.writes) == (3, 0, writes)


def test_limits_say_what_to_do(project, monkeypatch):
    with open(project.root / "huge.bin", "wb") as file:
        file.truncate(5 * 2**30)
    with pytest.raises(GoalkeeperError, match=r"huge\.bin.*\.gitignore"):
        project.scan()
    (project.root / "huge.bin").unlink()
    project.write("slow.bin", "x")
    with monkeypatch.context() as patch, pytest.raises(GoalkeeperError, match=r"takes over.*slow\.bin"):
        patch.setattr(limits, "MAX_SECONDS", -1)
        contents.identify(str(project.root), ["slow.bin"], {})
    monkeypatch.setattr(limits, "MAX_FILES", 5)
    for number in range(6):
        project.write(f"data/{number}", "")
    with pytest.raises(GoalkeeperError, match=r"over 5 .*\.gitignore"):
        project.scan()


@posix_only
def test_a_git_that_hangs_is_given_up_on(repo, monkeypatch):
    repo.begin()
    monkeypatch.setattr(limits, "MAX_SECONDS", 0.3)
    os.mkfifo(repo.root / "tests/.gitignore")
    with pytest.raises(GoalkeeperError, match="git takes over"):
        repo.scan()


def test_an_unchanged_file_is_not_read_again_nor_the_shelf_written(project, monkeypatch):
    project.write("new", "1")
    later = time.time_ns() + 10**10
    monkeypatch.setattr(time, "time_ns", lambda: later)
    before = project.scan()
    project.open().mark(before)
    writes = project.shelf.writes
    monkeypatch.setattr(contents, "_blob_id", None)
    assert project.scan() == before
    project.open().mark(before)
    assert project.shelf.writes == writes


def test_the_start_includes_uncommitted_work(repo):
    repo.write("tests/test_staged.py", "staged")
    repo.git("add", "-A")
    repo.write("tests/test_app.py", "edited")
    repo.write("tests/test_new.py", "untracked")
    repo.write("notes", "not kept")
    (repo.root / "app.py").unlink()
    repo.begin()
    assert repo.scan() == UNCHANGED
    repo.git("reset", "--hard")
    repo.git("clean", "-fd")
    repo.write(".gitignore", "")
    repo.commit("--amend")
    start = {
        "tests/test_staged.py": b"staged",
        "tests/test_app.py": b"edited",
        "tests/test_new.py": b"untracked",
        ".gitignore": FILES[".gitignore"].encode(),
        "notes": None,
        "app.py": None,
    }
    assert repo.changed() == set(start)
    assert repo.open().start_contents([*start, "never"]) == start | {"never": None}
    assert repo.open().start_contents(["../outside", "tests"]) == {"../outside": None, "tests": None}


def test_the_baseline_does_not_grow_with_the_repository(repo):
    repo.init({f"tests/test_{number}.py": str(number) for number in range(300)})
    repo.begin()
    assert sum(map(len, repo.shelf.values())) < 300


def test_nothing_is_written_into_the_repository(repo):
    def snapshot():
        return {path: path.stat().st_mtime_ns for path in repo.root.rglob("*")}

    os.utime(repo.root / "app.py", (1, 1))
    repo.write("new", "1")
    before = snapshot()
    repo.begin()
    repo.scan()
    repo.open().start_contents(["app.py"])
    assert snapshot() == before


def test_a_locked_index_and_a_rebase_in_conflict(repo):
    repo.begin()
    repo.git("checkout", "-b", "side")
    repo.init({"app.py": "side\n"})
    repo.git("checkout", "main")
    repo.init({"app.py": "main\n"})
    repo.git("rebase", "side", check=False)
    repo.write(".git/index.lock", "")
    assert repo.changed() == {"app.py"}
    repo.write("app.py", FILES["app.py"])
    assert repo.scan() == UNCHANGED


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_files_that_git_was_told_to_overlook_still_count(repo, flag):
    repo.begin()
    repo.git("update-index", flag, "app.py")
    assert repo.scan() == UNCHANGED
    repo.write("app.py", "x = 2\n")
    assert repo.changed() == {"app.py"}
    (repo.root / "app.py").unlink()
    assert repo.scan().changes == {"app.py": ""}


def test_what_is_cached_of_the_index_follows_the_index(repo, monkeypatch):
    repo.begin()
    real_time = time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: real_time() + 10**10)
    repo.init({"app.py": "x = 22\n"})
    assert repo.changed() == repo.changed() == {"app.py"}
    repo.init({"new": "1"})
    assert repo.changed() == repo.changed() == {"app.py", "new"}


def test_a_sparse_checkout_deletes_nothing(repo):
    repo.begin()
    repo.git("sparse-checkout", "set", "elsewhere")
    assert not (repo.root / "tests").exists()
    assert repo.scan() == UNCHANGED


@pytest.mark.parametrize("attribute", ["text eol=crlf", "ident"])
def test_converted_files_compare_by_what_is_on_disk(repo, attribute):
    repo.init({".gitattributes": f"*.py {attribute}\n", "app.py": "$Id$\nx = 1\n"})
    (repo.root / "app.py").unlink()
    repo.git("checkout", "app.py")
    original = (repo.root / "app.py").read_bytes().decode()
    repo.begin()
    repo.write("app.py", original.replace("x = 1", "x = 2"))
    edited = repo.scan()
    repo.commit()
    assert repo.scan() == edited != UNCHANGED
    repo.write("app.py", original)
    assert repo.scan() == repo.scan() == UNCHANGED
    repo.commit()
    assert repo.scan() == UNCHANGED


@pytest.mark.parametrize("kind", ["submodule", "nested", "nested in a plain folder"])
def test_inner_repositories_count_by_content(repo, tmp_path, kind):
    library = Project(tmp_path / "library").init({"test_lib.py": "1"})
    outer = Project(tmp_path / "plain") if "plain" in kind else repo
    outer.git(*(["submodule", "add"] if kind == "submodule" else ["clone"]), str(library.root), "lib")
    inner = Project(outer.root / "lib")
    outer.begin()
    assert outer.scan() == UNCHANGED
    inner.write("test_lib.py", "2")
    inner.write("new", "1")
    before = outer.scan()
    assert set(before.changes) == {"lib/test_lib.py", "lib/new"}
    inner.commit()
    outer.init({})
    assert outer.scan() == before
    assert outer.open().start_contents(["lib/test_lib.py"]) == {"lib/test_lib.py": b"1"}
    shutil.rmtree(inner.root)
    assert outer.scan().changes == {"lib": ""}


def test_a_folder_that_becomes_a_repository_is_no_change(repo):
    repo.begin()
    repo.write("tool/main.py", "1")
    repo.write("tool/run.log", "ignored from above")
    before = repo.scan()
    Project(repo.root / "tool").init({})
    assert repo.scan() == before
    repo.commit()
    repo.write("tool/main.py", "2")
    assert repo.changed() == {"tool/main.py"}
    assert repo.scan() != before


def test_the_goal_can_move_to_another_worktree(repo):
    repo.begin()
    repo.git("worktree", "add", "trees/side")
    side = Project(repo.root / "trees/side")
    side.shelf = repo.shelf
    assert side.scan() == UNCHANGED
    side.write("app.py", "x = 2\n")
    assert side.changed() == {"app.py"}
    assert repo.scan() == UNCHANGED


def test_inherited_git_variables_are_not_followed(repo, tmp_path, monkeypatch):
    other = Project(tmp_path / "other").init({"other": "1"})
    monkeypatch.setenv("GIT_DIR", str(other.root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other.root / ".git/index"))
    repo.begin()
    repo.write("app.py", "x = 2\n")
    assert repo.changed() == {"app.py"}
    assert repo.open().start_contents(["app.py"]) == {"app.py": b"x = 1\n"}


def test_without_git_a_repository_is_a_plain_folder(repo, monkeypatch):
    monkeypatch.setenv("PATH", str(repo.root))
    repo.begin()
    repo.write("app.py", "x = 2\n")
    assert repo.changed() == {"app.py"}


def test_losing_git_or_the_history_in_mid_goal_is_one_clear_error(repo, monkeypatch):
    repo.begin()
    with monkeypatch.context() as patch, pytest.raises(GoalkeeperError, match="git can't be started"):
        patch.setenv("PATH", str(repo.root))
        repo.scan()
    shutil.rmtree(repo.root / ".git")
    with pytest.raises(GoalkeeperError, match="Set the goal again"):
        repo.scan()
    repo.git("init")
    with pytest.raises(GoalkeeperError, match="Set the goal again"):
        repo.scan()


def test_a_prefetch_serves_one_scan(repo):
    repo.begin()
    workspace = repo.open()
    workspace.prefetch()
    assert workspace.scan() == UNCHANGED
    repo.write("new", "1")
    assert set(workspace.scan().changes) == {"new"}


def test_a_plain_folder_is_ignored_as_git_would(tmp_path):
    rules = [
        *(
            "# comment",
            "*.py[cod]",
            "/top",
            "out/",
            "docs/*.html",
            "**/gen/**",
            "a/**/z",
            "*.tmp",
            "!keep.tmp",
        ),
        *("\\#hash", "te?t", "[!a-c]x", "env*", "[broken", "[z-a]y"),
    ]
    paths = [
        *("m.pyc", "m.py", "top", "sub/top", "out/f", "sub/out", "docs/i.html", "docs/d/i.html", "s/gen/d/f"),
        *("gen", "a/z", "a/b/c/z", "b/a/z", "x.tmp", "keep.tmp", "sub/y.tmp", "#hash", "text", "ax", "dx"),
        *("env1/f", "sub/env2", "sub/local", "local"),
    ]
    project = Project(tmp_path)
    project.begin()
    project.write(".gitignore", "\r\n".join(rules))
    project.write("sub/.gitignore", "!y.tmp\n/local\n")
    for path in paths:
        project.write(path, "")
    project.git("init")
    assert project.changed() == set(project.git("ls-files", "-o", "--exclude-standard").decode().split())


def test_a_plain_folder_skips_caches(tmp_path):
    project = Project(tmp_path)
    project.begin()
    for path in ("node_modules/a/index.js", "env/pyvenv.cfg", "env/lib/a.py", "target/CACHEDIR.TAG"):
        project.write(path, "")
    assert project.scan() == UNCHANGED


def test_the_project_is_the_worktree_else_the_folder(repo, tmp_path):
    repo.git("worktree", "add", str(tmp_path / "side"))
    other = Project(tmp_path / "other").init({})
    plain = Project(tmp_path / "plain")
    assert project_root(str(repo.root / "tests")) == str(repo.root)
    assert project_root(str(tmp_path / "side/tests")) == str(tmp_path / "side")
    assert project_root(str(plain.root)) == str(plain.root)
    assert same_repository(str(repo.root), str(tmp_path / "side"))
    assert not same_repository(str(repo.root), str(other.root))
    assert not same_repository(str(plain.root), str(plain.root))


def test_a_scan_imports_nothing_slow(repo):
    source = str(Path(contents.__file__).parents[2])
    script = f"""
import sys; sys.path.insert(0, {source!r})
from goalkeeper.workspace.tree import Workspace
class Shelf(dict): put = dict.__setitem__
workspace = Workspace(sys.argv[1], Shelf()); workspace.begin(bool); workspace.scan()
print(*sys.modules)"""
    repo.write("new", "1")
    loaded = subprocess.check_output([sys.executable, "-I", "-S", "-c", script, repo.root], text=True).split()
    assert not {"typing", "dataclasses", "pathlib", "shutil", "tempfile"}.intersection(loaded)
    assert os.name == "nt" or "subprocess" not in loaded


GIT_MOVES = [
    *("add -A", "add -N .", "commit --allow-empty -m x", "commit -am x", "commit --amend -am x", "stash -u"),
    *("stash", "stash pop", "reset", "reset --hard", "reset --soft HEAD~", "reset --hard HEAD~", "clean -fd"),
    *("checkout -B side", "checkout main", "merge side", "rebase main", "rm -r --cached d", "mv a e"),
]


def random_step(project, chance):
    path = project.root / chance.choice(["a", "b", "d", "d/a", "d/b", "d/e/a"])
    action = chance.random()
    if action < 0.5:
        project.git(*chance.choice(GIT_MOVES).split(), check=False)
        return
    if path.is_dir():
        shutil.rmtree(path)
    elif path.is_file():
        path.unlink()
    if action < 0.9 and not any(parent.is_file() for parent in path.parents):
        project.write(path, chance.choice(["1\n", "2\n", "3\n"]))


def read_everything(root):
    files = (path for path in root.rglob("*") if ".git" not in path.parts and path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize("seed", range(int(os.environ.get("GOALKEEPER_TEST_SEEDS", 4))))
def test_a_scan_agrees_with_reading_every_file(tmp_path, seed):
    chance = random.Random(seed)
    project = Project(tmp_path).init({"a": "1\n", "b": "1\n", "d/a": "1\n"})
    for _ in range(8):
        random_step(project, chance)
    project.open().begin(lambda path: True)
    start = read_everything(project.root)
    digests = {frozenset(start.items()): 0}
    for _ in range(50):
        random_step(project, chance)
        now, scan = read_everything(project.root), project.scan()
        assert set(scan.changes) == {path for path, _ in start.items() ^ now.items()}
        assert digests.setdefault(frozenset(now.items()), scan.digest) == scan.digest
    assert len(set(digests.values())) == len(digests)
    assert project.open().start_contents(start | now) == dict.fromkeys(now) | start
