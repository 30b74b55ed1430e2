"""One start of an agent's program, and every process that comes of it."""

from __future__ import annotations

import os
import queue
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from goalkeeper.hosts.headless import Invocation
from goalkeeper.system.home import state_home
from goalkeeper.workspace.checks import SUPERVISOR, stop_supervisor

_LINE_BYTES = 4_000_000
# A program that prints faster than we read is made to wait.
_LINES_AHEAD = 2000
_LAST_OUTPUT_SECONDS = 0.2


class Launch:
    """Runs under the same keeper as a check, which ends the whole tree even if we are killed outright."""

    def __init__(self, invocation: Invocation, folder: str, scratch: Path) -> None:
        files = self._files = Path(tempfile.mkdtemp(dir=scratch))
        self._status_file = files / "status"
        self._status_file.touch()
        (files / "stdin").write_bytes(invocation.stdin.encode(errors="replace"))
        self._keeper = subprocess.Popen(
            [sys.executable, "-I", "-S", SUPERVISOR, *_line(invocation, files), self._status_file],
            cwd=folder,
            env={**os.environ, "PWD": folder, "GOALKEEPER_HOME": state_home(), **invocation.environment},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # Ctrl-C is ours to handle, and the keeper must outlive a kill of our process group.
            start_new_session=True,
        )
        self._began = time.monotonic()
        self._lines: queue.Queue[str] = queue.Queue(_LINES_AHEAD)
        self._is_heard = True
        self._readers = [
            threading.Thread(target=self._read, args=(pipe,), daemon=True)
            for pipe in (self._keeper.stdout, self._keeper.stderr)
        ]
        for reader in self._readers:
            reader.start()

    @property
    def age(self) -> float:
        return time.monotonic() - self._began

    def status(self) -> int | None:
        """The program's exit status as a shell would give it, or None while it runs."""
        keeper = self._keeper.poll()
        written = self._status_file.read_text()
        if written.endswith("\n"):
            return int(written)
        return keeper if keeper is None or keeper >= 0 else 128 - keeper

    def wait(self, seconds: float) -> None:
        """Until the program may have ended, or has more to say than we hold."""
        with suppress(subprocess.TimeoutExpired):
            self._keeper.wait(0 if self._lines.full() else seconds)

    def has_processes(self) -> bool:
        """Also true for what the program left running in the background."""
        return self._keeper.poll() is None

    def new_lines(self) -> list[str]:
        return [self._lines.get() for _ in range(self._lines.qsize())]

    def last_lines(self) -> list[str]:
        """The rest of an ended program's output. What it left running may hold the pipes open."""
        lines, deadline = [], time.monotonic() + _LAST_OUTPUT_SECONDS
        while any(reader.is_alive() for reader in self._readers) and time.monotonic() < deadline:
            with suppress(queue.Empty):
                lines.append(self._lines.get(timeout=0.005))
        self._is_heard = False
        return lines + self.new_lines()

    def end(self) -> None:
        stop_supervisor(self._keeper)
        if sys.platform != "win32" and self._keeper.returncode < 0:
            # The keeper was itself killed, so the program is ours to end. It leads a process group.
            with suppress(OSError, ValueError):
                os.killpg(int((self._files / "pid").read_text()), signal.SIGKILL)

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while line := pipe.readline(_LINE_BYTES):
                # A background job's output is read and dropped, or it would come to a halt.
                if self._is_heard and line.strip():
                    self._lines.put(line.decode(errors="replace").rstrip())


def _line(invocation: Invocation, files: Path) -> tuple[str, str]:
    """The keeper's shell and command line. It gives its command no input, so that comes from a file."""
    if sys.platform == "win32":
        return "", f'{subprocess.list2cmdline(invocation.command)} < "{files / "stdin"}"'
    folder = shlex.quote(str(files))
    return "/bin/sh", f"echo $$ >{folder}/pid; exec {shlex.join(invocation.command)} <{folder}/stdin"
