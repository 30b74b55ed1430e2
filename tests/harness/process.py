"""A program started by a test."""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from harness.waiting import PATIENCE, wait_until


class Process:
    """Its output goes to files, so it can be read at any time and a child that lives on blocks nobody."""

    def __init__(self, command, cwd, env, stdin, scratch):
        self.command = [os.fspath(word) for word in command]
        self._files = Path(tempfile.mkdtemp(dir=scratch))
        (self._files / "stdin").write_text(stdin, encoding="utf-8")
        with (
            open(self._files / "stdin") as source,
            open(self._files / "stdout", "w") as out,
            open(self._files / "stderr", "w") as err,
        ):
            self._popen = subprocess.Popen(
                self.command, cwd=cwd, env=env, stdin=source, stdout=out, stderr=err, start_new_session=True
            )
        self.pid = self._popen.pid

    @property
    def stdout(self):
        return (self._files / "stdout").read_text(encoding="utf-8", errors="replace")

    @property
    def stderr(self):
        return (self._files / "stderr").read_text(encoding="utf-8", errors="replace")

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def returncode(self):
        return self._popen.poll()

    def wait(self, timeout=2 * PATIENCE):
        self._popen.wait(timeout)
        return self

    def check(self):
        assert self.returncode == 0, repr(self)
        return self

    def send_signal(self, number):
        self._popen.send_signal(number)

    def kill(self):
        """`kill -9`: its children are left to notice by themselves."""
        self._popen.kill()
        self._popen.wait()

    def kill_group(self):
        if self.returncode is None:
            os.killpg(self.pid, signal.SIGKILL)
            self._popen.wait()

    def __repr__(self):
        return f"<{' '.join(self.command)} (exit code {self.returncode}):\n{self.output[-3000:]}>"


def processes_with_home(home):
    """The ids of live processes that inherited this HOME, however they detached. Empty without /proc."""
    wanted = os.fsencode(f"HOME={home}")
    found = []
    for environ in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if wanted in environ.read_bytes().split(b"\0"):
                found.append(int(environ.parent.name))
    return found


def kill_processes_with_home(home):
    def none_left():
        survivors = processes_with_home(home)
        for pid in survivors:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return not survivors

    wait_until(none_left, "the test's processes to end")
