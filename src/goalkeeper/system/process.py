"""Names for processes that stay unique after the system has reused their ids."""

from __future__ import annotations

import os
import sys
from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# A process by this name, with an id after it, passes for that process's child.
_ADOPTED_BY = b"gk-of:"


def identify(pid: int) -> str:
    """`pid:start time`, or nothing if there is no such process."""
    found = _describe(pid)
    return f"{pid}:{found[1]}" if found else ""


def pid_of(identity: str) -> int:
    return int(identity.partition(":")[0] or 0)


def is_alive(identity: str) -> bool:
    pid = pid_of(identity)
    return bool(identity) and (identify(pid) == identity or _lives_in_container(pid, identity))


def parent(pid: int = 0) -> int:
    """Ours by default."""
    if not pid and sys.platform != "linux":
        return os.getppid()
    return (_describe(pid or os.getpid()) or (0,))[0]


def pass_for_child_of(pid: int) -> None:
    """For `parent` and `ancestors`, in this process and in all that it starts. Linux only."""
    with open("/proc/self/comm", "wb") as name:
        name.write(b"%b%d" % (_ADOPTED_BY, pid))


def ancestors() -> Iterator[str]:
    pid = parent()
    for _ in range(64):
        found = _describe(pid) if pid else None
        if not found:
            return
        yield f"{pid}:{found[1]}"
        pid = found[0]


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(4096)
    except OSError:
        return b""


@cache
def _numbering() -> str:
    """On Linux, start times count from boot, and ids hold in one process namespace."""
    boot = _read("/proc/sys/kernel/random/boot_id")[:8].decode()
    return f"@{boot}/{os.stat('/proc/self/ns/pid').st_ino}"


def _lives_in_container(pid: int, identity: str) -> bool:
    """Seen from outside its container, a process has another id but the same start time."""
    if sys.platform != "linux" or identity.endswith(_numbering()):
        return False
    start = identity.partition(":")[2].partition("/")[0]
    for name in filter(str.isdigit, os.listdir("/proc")):
        if identify(int(name)).startswith(f"{name}:{start}/"):
            ids = _read(f"/proc/{name}/status").partition(b"NSpid:")[2].partition(b"\n")[0].split()
            if ids[-1:] == [str(pid).encode()]:
                return True
    return False


def _describe(pid: int) -> tuple[int, str] | None:
    """A living process's parent and start time."""
    if sys.platform == "linux":
        name, _, rest = _read(f"/proc/{pid}/stat").rpartition(b")")
        fields, adopter = rest.split(), name.partition(b"(" + _ADOPTED_BY)[2]
        if not fields or fields[0] in b"ZX":
            return None
        return int(adopter if adopter.isdigit() else fields[1]), f"{int(fields[19])}{_numbering()}"

    import subprocess

    if sys.platform == "win32":
        query = (
            f"Get-CimInstance Win32_Process -Filter ProcessId={pid} | "
            "% { 'R', $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc() }"
        )
        command = ["powershell", "-NoProfile", "-Command", query]
    else:
        command = ["ps", "-o", "stat=,ppid=,lstart=", "-p", str(pid)]
    environment = {**os.environ, "LC_ALL": "C", "TZ": "UTC"}
    words = subprocess.run(
        command, capture_output=True, text=True, env=environment, check=False
    ).stdout.split()
    return (int(words[1]), "-".join(words[2:])) if words and not words[0].startswith("Z") else None
