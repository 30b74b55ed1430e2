import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc

import pytest

from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.workspace.checks import run_check

pytestmark = pytest.mark.skipif(os.name == "nt", reason="written for POSIX shells")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands us escaped processes")

PYTHON = shlex.quote(sys.executable)
# Leaves its session and its parent, ignores SIGTERM, and holds the output pipe.
DAEMON = (
    "(setsid sh -c 'trap \"\" TERM; echo $$ > pid; exec sleep 600' &); until [ -s pid ]; do sleep 0.01; done"
)


@pytest.fixture(autouse=True)
def plain_shell(monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/sh")


@pytest.fixture
def run(tmp_path):
    return lambda command, timeout=60, **options: run_check(command, str(tmp_path), timeout, **options)


def is_gone(pid_file):
    try:
        os.kill(int(pid_file.read_text()), 0)
    except ProcessLookupError:
        return True
    return False


def has_text(path):
    return path.exists() and path.read_text() != ""


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_check_runs_at_the_root_with_no_stdin(run, tmp_path):
    result = run("cat; pwd; echo oops >&2; exit 3")
    assert (result.exit_code, result.excerpt, result.timed_out) == (3, f"{tmp_path}\noops", False)


def test_a_pass_keeps_no_output(run):
    result = run("echo fine")
    assert result.passed
    assert result.excerpt == result.signature == ""


def test_it_runs_in_the_users_shell_if_that_exists(run, monkeypatch, tmp_path):
    (tmp_path / "my sh").symlink_to("/bin/sh")
    monkeypatch.setenv("SHELL", str(tmp_path / "my sh"))
    assert run("echo $0; false").excerpt == str(tmp_path / "my sh")
    monkeypatch.setenv("SHELL", str(tmp_path / "missing"))
    assert run("echo $0; false").excerpt == "/bin/sh"


def test_signals_work_as_in_a_terminal(run):
    assert run("kill -TERM 0").exit_code == 128 + signal.SIGTERM
    assert run("yes | head -1; false").excerpt == "y"


def test_a_timeout_ends_the_check_and_keeps_its_output(run, tmp_path):
    result = run("echo started; trap '' TERM; sleep 600 & echo $! > pid; wait", timeout=2)
    assert (result.exit_code, result.timed_out, result.excerpt) == (None, True, "started")
    assert is_gone(tmp_path / "pid")


def test_cancelling_ends_the_check(run, tmp_path):
    result = run("echo $$ > pid; sleep 600", cancelled=lambda: has_text(tmp_path / "pid"))
    assert (result.exit_code, result.timed_out) == (None, False)
    assert is_gone(tmp_path / "pid")


def test_a_background_child_neither_holds_the_check_nor_outlives_it(run, tmp_path):
    assert run("sleep 600 & echo $! > pid").passed
    assert is_gone(tmp_path / "pid")


@linux_only
def test_a_daemon_does_not_outlive_the_check(run, tmp_path):
    assert run(DAEMON).passed
    assert is_gone(tmp_path / "pid")


@linux_only
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGKILL"])
def test_the_check_dies_with_us(tmp_path, signal_name):
    script = "import sys; from goalkeeper.workspace.checks import run_check; run_check(sys.argv[1], '.', 600)"
    command = [sys.executable, "-c", script, f"{DAEMON}; sleep 600"]
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True) as hook:
        wait_until(lambda: has_text(tmp_path / "pid"))
        os.killpg(hook.pid, getattr(signal, signal_name))
    wait_until(lambda: is_gone(tmp_path / "pid"))


def test_a_flood_takes_little_memory_and_the_error_in_it_is_found(run):
    flood = "yes 'one more line of a very talkative build log' | head -c 50000000"
    tracemalloc.start()
    result = run(
        f"{flood}; printf '\\nmain.c:3:1: error: no such type\\n'; {flood}; echo; echo gave up; false"
    )
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20 * 2**20
    assert "error: no such type" in result.excerpt
    assert result.excerpt.endswith("gave up")


def test_bytes_that_are_not_text_give_a_bounded_excerpt(run):
    result = run("head -c 1000000 /dev/urandom; false")
    assert 0 < len(result.excerpt.encode()) <= 2000
    assert not {"\0", "\x1b", "\r"}.intersection(result.excerpt)


@pytest.mark.parametrize("shell", [shell for shell in ("sh", "bash", "zsh") if shutil.which(shell)])
@pytest.mark.parametrize(
    ("command", "not_found"),
    [
        ("no-such-program -q", True),
        ("CI=1 'no such program'", True),
        ("cd . && no-such-program", True),
        ("./missing.sh", True),
        ("./not-executable", True),
        ("sh not-executable", False),
        ("sh missing.sh", False),
        ("exit 127", False),
        ("echo 'sh: 1: thing: not found'; exit 127", False),
    ],
)
def test_not_found_is_about_the_program_itself(run, tmp_path, monkeypatch, shell, command, not_found):
    monkeypatch.setenv("SHELL", shutil.which(shell))
    (tmp_path / "not-executable").write_text("no-such-program\n")
    assert run(command).not_found is not_found


def test_our_own_run_leaves_no_bytecode_to_hide_an_edit(run, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    for value in (1, 2):
        (tmp_path / "app.py").write_text(f"x = {value}")
        os.utime(tmp_path / "app.py", (1000, 1000))
        assert run(f"{PYTHON} -c 'import app; exit(app.x)'").exit_code == value


def test_a_deleted_project_is_an_error_and_no_failed_check(tmp_path):
    with pytest.raises(GoalkeeperError, match="can't be started"):
        run_check("true", str(tmp_path / "gone"), 60)


def test_a_real_pytest_failure_is_explained_and_recognised(run, tmp_path):
    def fail_with(value):
        (tmp_path / "test_it.py").write_text(
            "import os, pytest\n"
            "@pytest.mark.parametrize('n', range(12))\n"
            "def test_it(n, tmp_path):\n"
            "    print(object(), 'pid', os.getpid())\n"
            f"    assert n == {value}\n"
        )
        return run(f"{PYTHON} -m pytest -p no:cacheprovider")

    first, again, other = fail_with(50), fail_with(50), fail_with(51)
    assert "E       assert 0 == 50" in first.excerpt
    assert "12 failed" in first.excerpt
    assert first.signature == again.signature != other.signature
