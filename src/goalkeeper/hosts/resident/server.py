"""The resident: it serves one host process, with a fresh fork for each hook. See `client`."""

from __future__ import annotations

import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module

from goalkeeper.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_POLL_SECONDS, _IDLE_SECONDS = 0.5, 300
# What the frequent hooks import late. A fork imports anything else for itself.
_MODULES = (
    *("core.calls", "engine.catch_up", "engine.engine", "engine.evidence", "engine.loop", "engine.speech"),
    *("hosts.registry", "workspace.checks", "workspace.tree", "workspace.walk"),
)


def serve(host: str, host_pid: int, address: str, greeting: bytes) -> None:
    """Until the host has gone, no hook has come for a while, the package changes, or we are replaced."""
    host_process = process.identify(host_pid)
    for name in (*_MODULES, f"hosts.{host}.hooks"):
        import_module(f"goalkeeper.{name}")
    hook = import_module(f"goalkeeper.hosts.{host}.entry").hook
    code = _code_version()
    listener, identity = _listen(address)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    deadline = time.monotonic() + _IDLE_SECONDS
    while os.path.samestat(os.stat(address), identity):
        if time.monotonic() > deadline or not process.is_alive(host_process) or _code_version() != code:
            os.remove(address)
            return
        with suppress(TimeoutError), listener.accept()[0] as connection:
            deadline = time.monotonic() + _IDLE_SECONDS
            if not os.fork():
                listener.close()
                _stand_in(connection, host_pid, greeting, hook)
                return


def _code_version() -> list[int]:
    files = (module.__file__ for name, module in sys.modules.items() if name.startswith("goalkeeper."))
    return [os.stat(file).st_ctime_ns for file in files if file]


def _listen(address: str) -> tuple[socket.socket, os.stat_result]:
    os.makedirs(os.path.dirname(address), mode=0o700, exist_ok=True)
    # A resident that is killed leaves its socket behind. Each is named after its host's process.
    for other in os.scandir(os.path.dirname(address)):
        if not os.path.exists(f"/proc/{other.name.partition('.')[0]}"):
            with suppress(FileNotFoundError):
                os.remove(other)
    listener, draft = socket.socket(socket.AF_UNIX), f"{address}.{os.getpid()}"
    listener.bind(draft)
    listener.listen()
    listener.settimeout(_POLL_SECONDS)
    identity = os.stat(draft)
    os.replace(draft, address)
    return listener, identity


def _stand_in(connection: socket.socket, host_pid: int, greeting: bytes, hook: Callable[[], int]) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    peer = int.from_bytes(connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 4), sys.byteorder)
    # Only the host's own children: nothing in the agent's sandbox may pass for a hook.
    if not peer or process.parent(peer) != host_pid:
        return
    _take_place_of(peer, host_pid)
    connection.sendall(greeting)
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    if not streams:
        return
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    threading.Thread(target=_end_with_hook, args=[connection], daemon=True).start()
    hook()
    # Before the hook ends, so that the host needn't wait for this process to be torn down.
    os.closerange(0, 3)
    connection.sendall(b".")


def _take_place_of(hook_pid: int, host_pid: int) -> None:
    process.pass_for_child_of(host_pid)
    os.chdir(f"/proc/{hook_pid}/cwd")
    with open(f"/proc/{hook_pid}/environ", "rb") as file:
        pairs = (entry.partition(b"=") for entry in file.read().split(b"\0"))
    environment = {name: value for name, _, value in pairs if name}
    if environment != os.environb:
        os.environb.clear()
        os.environb.update(environment)


def _end_with_hook(connection: socket.socket) -> None:
    """Esc ends the hook's process, and must end its work too."""
    with suppress(OSError):
        connection.recv(1)
    os._exit(1)
