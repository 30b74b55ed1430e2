"""A small program that runs one command and leaves none of its processes behind.

It ends them when the command exits, or when its own stdin closes. The caller holds the other end
of that pipe, so this also happens when the caller is killed outright.

Usage: python -I -S supervisor.py SHELL COMMAND [STATUS_FILE]

With a status file, the command's status goes there, and what it left running lives until stdin closes.
"""

from __future__ import annotations

import _thread
import ctypes
import os
import signal
import sys
from contextlib import suppress

_STOPPED = 130


def _report(status: int, status_file: str) -> None:
    with open(status_file, "w", encoding="ascii") as file:
        print(status, file=file)


if sys.platform == "win32":
    import subprocess

    _EXTENDED_LIMIT_INFORMATION = 9
    _KILL_ON_JOB_CLOSE = 0x2000

    def supervise(shell: str, command: str, status_file: str = "") -> int:
        _end_descendants_on_exit()
        _thread.start_new_thread(_exit_when_stdin_closes, ())
        line = [shell, "-c", command] if shell else command
        status = subprocess.call(line, shell=not shell, stdin=subprocess.DEVNULL)
        if status_file:
            _report(status, status_file)
            _exit_when_stdin_closes()
        return status

    def _end_descendants_on_exit() -> None:
        """Join a job object, whose only handle closes when this process ends."""
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, in which LimitFlags follows two 64-bit fields.
        limits = (ctypes.c_uint32 * (36 if sys.maxsize > 2**32 else 28))()
        limits[4] = _KILL_ON_JOB_CLOSE
        kernel.SetInformationJobObject(job, _EXTENDED_LIMIT_INFORMATION, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))

    def _exit_when_stdin_closes() -> None:
        os.read(0, 1)
        os._exit(_STOPPED)

else:
    import time

    _PR_SET_CHILD_SUBREAPER = 36
    _STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}
    # Time for test runners to remove their containers and temporary files.
    _GRACE_SECONDS = 0.5
    _GIVE_UP_SECONDS = 3

    def supervise(shell: str, command: str, status_file: str = "") -> int:
        if sys.platform == "linux":
            # Daemons that leave their parent now become our children, where we can find them.
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        awaited = {signal.SIGCHLD, *_STOP_SIGNALS}
        signal.signal(signal.SIGCHLD, lambda *_: None)  # Some systems discard it without a handler.
        signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
        leader = os.posix_spawn(
            shell,
            [shell, "-c", command],
            os.environ,
            file_actions=[(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)],
            setpgroup=0,
            setsigmask=(),
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ, *_STOP_SIGNALS),
        )
        try:
            _thread.start_new_thread(_stop_when_stdin_closes, ())
            status = None
            while signal.sigwait(awaited) == signal.SIGCHLD:
                if (ended := _reap().get(leader)) is not None:
                    status = ended if ended >= 0 else 128 - ended
                    if status_file:
                        _report(status, status_file)
                if status is not None and not (status_file and _signal_all(leader, 0)):
                    return status
            return _STOPPED
        finally:
            _end_all(leader)

    def _stop_when_stdin_closes() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    def _reap() -> dict[int, int]:
        statuses = {}
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                statuses[ended[0]] = os.waitstatus_to_exitcode(ended[1])
        return statuses

    def _end_all(group: int) -> None:
        """Ask once, then kill round by round: each death hands us that process's children."""
        began = time.monotonic()
        is_alive = _signal_all(group, signal.SIGTERM)
        while is_alive and (waited := time.monotonic() - began) < _GIVE_UP_SECONDS:
            time.sleep(0.005)
            _reap()
            is_alive = _signal_all(group, signal.SIGKILL if waited > _GRACE_SECONDS else 0)

    def _signal_all(group: int, number: int) -> bool:
        """Signal the command's process group and our children. False if there are none."""
        reached = False
        for target in (-group, *_children()):
            with suppress(ProcessLookupError, PermissionError):
                os.kill(target, number)
                reached = True
        return reached

    def _children() -> list[int]:
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            pids = filter(str.isdigit, os.listdir("/proc"))
        except (AttributeError, OSError):  # No children, or not Linux.
            return []
        return [int(pid) for pid in pids if _parent_of(pid) == os.getpid()]

    def _parent_of(pid: str) -> int | None:
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                return int(file.read().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            return None


if __name__ == "__main__":
    os._exit(supervise(*sys.argv[1:]))
