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
# Users switch these off, and git then overlooks edits that keep a file's size and time.
_EXACT = ("-c", "core.checkStat=default", "-c", "core.trustctime=true")
# Any other GIT_* variable that we inherit may point at a different repository or index.
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_EXEC_PATH")
_SIGKILL = 9


class GitError(GoalkeeperError):
    """Git is missing, or refused."""


class Git:
    """One git command. It starts at once, and `output` waits for it."""

    def __init__(self, folder: str, *arguments: str, stdin: bytes = b"") -> None:
        self._folder = folder
        command = ["git", "-C", folder, *_READ_ONLY, *_EXACT, *arguments]
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
        }
        # With a damaged .git, git would otherwise answer for a repository further up.
        environment["GIT_CEILING_DIRECTORIES"] = os.path.dirname(folder)
        try:
            if stdin or sys.platform == "win32":
                self._wait = _start_portably(command, environment, stdin)
            else:
                self._wait = _start_quickly(command, environment)
        except OSError as error:
            raise GitError(f"git can't be started ({error.strerror}). Check that it is on PATH.") from error

    def output(self) -> bytes:
        try:
            status, output, errors = self._wait()
        except TimeoutError:
            raise limits.LimitError(f"git doesn't get through {self._folder} in time") from None
        if status != 0:
            lines = errors.decode(errors="replace").splitlines() or [f"status {status}"]
            cause = next((line for line in lines if line.startswith("fatal:")), lines[-1])
            raise GitError(f"git failed in {self._folder} ({cause}).")
        return output


TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    # Gives the exit status, the output and the errors, or raises TimeoutError.
    Wait = Callable[[], tuple[int, bytes, bytes]]


def _start_portably(command: list[str], environment: dict[str, str], stdin: bytes) -> Wait:
    from subprocess import PIPE, Popen, TimeoutExpired

    process = Popen(command, env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE)

    def wait() -> tuple[int, bytes, bytes]:
        try:
            output, errors = process.communicate(stdin, limits.MAX_SECONDS)
        except TimeoutExpired:
            process.kill()
            process.wait()
            raise TimeoutError from None
        return process.returncode, output, errors

    return wait


def _start_quickly(command: list[str], environment: dict[str, str]) -> Wait:
    """Do without `subprocess`, which takes longer to import than git takes to run."""
    output, output_end = os.pipe()
    errors, errors_end = os.pipe()
    redirections = [
        (os.POSIX_SPAWN_DUP2, output_end, 1),
        (os.POSIX_SPAWN_DUP2, errors_end, 2),
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
    ]
    try:
        pid = os.posix_spawnp(command[0], command, environment, file_actions=redirections)
    except OSError:
        _close(output, errors)
        raise
    finally:
        _close(output_end, errors_end)

    def wait() -> tuple[int, bytes, bytes]:
        try:
            received = _drain(output, errors)
        except BaseException:
            os.kill(pid, _SIGKILL)
            raise
        finally:
            _close(output, errors)
            _, status = os.waitpid(pid, 0)
        return os.waitstatus_to_exitcode(status), received[output], received[errors]

    return wait


def _drain(*pipes: int) -> dict[int, bytes]:
    deadline = time.monotonic() + limits.MAX_SECONDS
    chunks: dict[int, list[bytes]] = {pipe: [] for pipe in pipes}
    poller = select.poll()
    for pipe in pipes:
        poller.register(pipe, select.POLLIN)
    still_open, size = len(pipes), 0
    while still_open:
        seconds_left = deadline - time.monotonic()
        if seconds_left <= 0 or size > limits.MAX_GIT_OUTPUT_BYTES:
            raise TimeoutError
        for pipe, _ in poller.poll(seconds_left * 1000):
            if chunk := os.read(pipe, 2**16):
                chunks[pipe].append(chunk)
                size += len(chunk)
            else:
                poller.unregister(pipe)
                still_open -= 1
    return {pipe: b"".join(parts) for pipe, parts in chunks.items()}


def _close(*descriptors: int) -> None:
    for descriptor in descriptors:
        os.close(descriptor)
