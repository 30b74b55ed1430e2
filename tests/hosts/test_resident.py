"""The resident stands in for the frequent hooks, and nothing depends on it."""

import os
import shutil
import signal
import socket
import struct
import sys
from contextlib import closing
from pathlib import Path

import pytest
from harness import say, shell, wait_until
from harness.goals import claim, outcome
from harness.hooks import CodexHooks, Hooks

import goalkeeper
from goalkeeper.hosts.codex import plugin
from goalkeeper.system.process import identify

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a resident")
CHECK = "echo $PPID $COLOUR > ../ran; test ! -e ../more || sh ../more; test ! -e ../hang || exec sleep 600"


@pytest.fixture(params=[Hooks, CodexHooks])
def hooks(request, tmp_path):
    with closing(request.param(tmp_path.resolve())) as hooks:
        hooks.command(f"--check '{CHECK}' Port the service").run()
        turn(hooks)
        wait_until(lambda: resident(hooks), "the resident")
        yield hooks


def resident(hooks):
    """Its process id."""
    with socket.socket(socket.AF_UNIX) as connection, pytest.MonkeyPatch.context() as patch:
        patch.chdir(hooks.state)
        if connection.connect_ex(f"residents/{os.getpid()}"):
            return None
        pid = struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
        # We are the host here, and only its children are greeted.
        connection.settimeout(30)
        assert connection.recv(4) == b""
        return pid


def turn(hooks, **options):
    (hooks.project / "work").write_bytes(os.urandom(8))
    assert "Goal still open" in hooks.stop().run(**options)


def hanging_check(hooks):
    """Starts a turn's end, and returns its hook and the process that runs its check."""
    ran = hooks.project.parent / "ran"
    ran.write_text("")
    (ran.parent / "hang").touch()
    call = hooks.stop()
    hook = call.start()
    hook.stdin.write(call.stdin)
    hook.stdin.close()
    return hook, int(wait_until(ran.read_text, "the check"))


def forebears(pid):
    while pid > 1:
        with open(f"/proc/{pid}/stat") as file:
            pid = int(file.read().rpartition(")")[2].split()[1])
        yield pid


def test_the_resident_does_a_hooks_work_which_ends_with_the_hook(hooks):
    hook, runner = hanging_check(hooks)
    assert resident(hooks) in forebears(runner)

    with hook:
        hook.kill()
    wait_until(lambda: not identify(runner), "the check to end")
    (hooks.project.parent / "hang").unlink()
    turn(hooks)


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_stuck_resident_loses_no_turn_and_is_replaced(hooks, fate):
    first = resident(hooks)
    os.kill(first, fate)
    turn(hooks)
    if fate == signal.SIGSTOP:
        os.kill(first, signal.SIGCONT)
    wait_until(lambda: not identify(first) and resident(hooks), "another resident")
    turn(hooks)
    assert hooks.goal()["usage"]["turns"] == 3


# The stand-in for Claude Code is no ancestor of its hooks.
@pytest.mark.parametrize("hooks", [CodexHooks], indirect=True)
def test_a_check_gets_the_hooks_environment_and_still_counts_as_the_agents(hooks):
    first, folder = resident(hooks), hooks.project.parent
    program = Path(sys.executable).with_name("goalkeeper")
    (folder / "more").write_text(f"env -i GOALKEEPER_HOME='{hooks.state}' '{program}' clear 2>../refusal")
    turn(hooks, env=hooks.env | {"COLOUR": "blue"})

    assert "blue" in (folder / "ran").read_text()
    assert "only reading commands" in (folder / "refusal").read_text()
    assert resident(hooks) == first


def test_a_resident_leaves_when_the_package_changes(tmp_path, monkeypatch):
    package = shutil.copytree(goalkeeper.__path__[0], tmp_path / "copy" / "goalkeeper")
    monkeypatch.setattr(plugin, "_START", str(package / "hosts" / "start.py"))
    with closing(CodexHooks(tmp_path.resolve())) as hooks:
        hooks.command("Port the service").run()
        turn(hooks)
        first = wait_until(lambda: resident(hooks), "the resident")
        (package / "core" / "budgets.py").touch()
        wait_until(lambda: not identify(first), "the resident to leave")


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_real_host_keeps_one_resident_which_leaves_with_it(start_host, name):
    host, seen = start_host(name), set()

    def noting(step):
        def reply(request):
            seen.update(
                path.stat().st_ctime_ns
                for path in host.sandbox.state.glob("residents/*[0-9]")
                if not path.suffix
            )
            return step

        return reply

    work = [[shell(f"echo {number} > work"), say("More to do.")] for number in range(4)]
    host.script(work[0], [noting(step) for steps in work[1:] for step in steps], claim())
    host.goal("--check true Port the service")

    assert (outcome(host), len(seen)) == ("complete", 1)
    wait_until(lambda: not list(host.sandbox.state.glob("residents/*")), "the resident to leave")
