"""Run git so that it only reads, can't hang us, and works while we do something else."""

from __future__ import annotations

import os
import select
import sys
import time

from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.workspace import limits

# A file system monitor would start a daemon, and a partial clone would fetch what it lacks.
_READ_ONLY = ("--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "protocol.allow=never")
# Whatever the user's settings: notice edits that keep a file's size and time, and disregard modes.
_EXACT = ("-c", "core.checkStat=default", "-c", "core.trustctime=true", "-c", "core.fileMode=false")
# Any other GIT_* variable that we inherit may point at a different repository or index.
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_EXEC_PATH")
_SIGKILL = 9


class GitError(GoalkeeperError):
    """Git is missing, or refused."""


class Git:
    """One git command. It starts at once, and `output` waits for it."""

    def __init__(self, folder: str, *arguments: str, stdin: bytes = b"") -> None:
        self._folder = folder
        self._process: _PortableProcess | _QuickProcess
        command = ["git", "-C", folder, *_READ_ONLY, *_EXACT, *arguments]
        try:
            if stdin or sys.platform == "win32":
                self._process = _PortableProcess(command, _environment(folder), stdin)
            else:
                self._process = _QuickProcess(command, _environment(folder))
        except OSError as error:
            raise GitError(f"git can't be started ({error.strerror}). Check that it is on PATH.") from error

    def output(self) -> bytes:
        try:
            status, output, errors = self._process.wait()
        except TimeoutError:
            raise limits.LimitError(f"git takes over {limits.MAX_SECONDS} s in {self._folder}") from None
        finally:
            self.abandon()
        if status != 0:
            lines = errors.decode(errors="replace").splitlines() or [f"status {status}"]
            cause = next((line for line in lines if line.startswith("fatal:")), lines[-1])
            raise GitError(f"git failed in {self._folder} ({cause}).")
        return output

    def abandon(self) -> None:
        """End it, should it still run."""
        self._process.close()


def _environment(folder: str) -> dict[str, str]:
    environment = os.environ.copy()
    for name in [name for name in environment if name.startswith("GIT_")]:
        if not name.startswith(_KEPT_VARIABLES):
            del environment[name]
    # With a damaged .git, git would otherwise answer for a repository further up.
    environment["GIT_CEILING_DIRECTORIES"] = os.path.dirname(folder)
    return environment


class _PortableProcess:
    def __init__(self, command: list[str], environment: dict[str, str], stdin: bytes) -> None:
        from subprocess import PIPE, Popen

        self._stdin = stdin
        self._popen = Popen(command, env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE)

    def wait(self) -> tuple[int, bytes, bytes]:
        from subprocess import TimeoutExpired

        try:
            output, errors = self._popen.communicate(self._stdin, limits.MAX_SECONDS)
        except TimeoutExpired:
            raise TimeoutError from None
        return self._popen.returncode, output, errors

    def close(self) -> None:
        self._popen.kill()
        self._popen.wait()


class _QuickProcess:
    """Does without `subprocess`, which takes longer to import than git takes to run."""

    def __init__(self, command: list[str], environment: dict[str, str]) -> None:
        (output, output_end), (errors, errors_end) = os.pipe(), os.pipe()
        self._pipes = [output, errors]
        self._pid = 0
        redirections = [
            (os.POSIX_SPAWN_DUP2, output_end, 1),
            (os.POSIX_SPAWN_DUP2, errors_end, 2),
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        ]
        try:
            self._pid = os.posix_spawnp(command[0], command, environment, file_actions=redirections)
        finally:
            os.close(output_end)
            os.close(errors_end)

    def wait(self) -> tuple[int, bytes, bytes]:
        output, errors = _drain(self._pipes)
        _, status = os.waitpid(self._pid, 0)
        self._pid = 0
        return os.waitstatus_to_exitcode(status), output, errors

    def close(self) -> None:
        if self._pid:
            os.kill(self._pid, _SIGKILL)
            os.waitpid(self._pid, 0)
            self._pid = 0
        while self._pipes:
            os.close(self._pipes.pop())

    # A prefetch may turn out not to be needed, and the tool server lives long.
    __del__ = close


def _drain(pipes: list[int]) -> list[bytes]:
    deadline = time.monotonic() + limits.MAX_SECONDS
    chunks: dict[int, list[bytes]] = {pipe: [] for pipe in pipes}
    poller = select.poll()
    for pipe in pipes:
        poller.register(pipe, select.POLLIN)
    still_open = len(pipes)
    while still_open:
        seconds_left = deadline - time.monotonic()
        if seconds_left <= 0:
            raise TimeoutError
        for pipe, _ in poller.poll(seconds_left * 1000):
            if chunk := os.read(pipe, 2**16):
                chunks[pipe].append(chunk)
            else:
                poller.unregister(pipe)
                still_open -= 1
    return [b"".join(chunks[pipe]) for pipe in pipes]
