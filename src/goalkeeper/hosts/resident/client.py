"""Hands a frequent hook to the resident: a process that has done the imports, which are most of its time.

The resident keeps no state. Whenever it doesn't answer, the hook does its own work and starts another.
"""

from __future__ import annotations

import _socket  # `socket` takes longer to import than the rest of this.
import os
import sys
from zlib import crc32

from goalkeeper.system.home import state_home

_SECONDS_TO_GREET = 0.5
_MOST_DESCRIPTORS = 4096
_RIGHTS = (b"Umask", b"Uid", b"Gid", b"Groups", b"Cap", b"Seccomp")
_STANDARD_STREAMS = b"".join(stream.to_bytes(4, sys.byteorder) for stream in (0, 1, 2))


def hand_over(host: str) -> None:
    """Ends this process if the resident has done its work, and otherwise returns."""
    try:
        folder = os.open(state_home(), os.O_RDONLY)
        # A socket's path must be short, which the state folder's need not be.
        address = f"/proc/self/fd/{folder}/residents/{os.getppid()}"
        greeting = _surroundings()
        connection = _connect(address, greeting)
        if connection is None:
            _start_resident(host, folder, address, greeting)
            return
        connection.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, _STANDARD_STREAMS)])
        connection.settimeout(None)
        is_done = connection.recv(1)
    except OSError:
        # Even from `recv`, this means that nobody took our streams.
        return
    if not is_done:
        # The event may be half done, so it is not tried again.
        sys.exit("goalkeeper: the process that was doing this hook's work has died.")
    os._exit(0)


def _surroundings() -> bytes:
    """Sums up what a resident must share with a hook to stand in for it, and can't take over from it."""
    with open("/proc/self/status", "rb") as status, open("/proc/self/limits", "rb") as limits:
        rights = [line for line in status if line.startswith(_RIGHTS)], limits.read()
    return crc32(ascii((rights, sys.orig_argv)).encode()).to_bytes(4)


def _connect(address: str, greeting: bytes) -> _socket.socket | None:
    connection = _socket.socket(_socket.AF_UNIX)
    connection.settimeout(_SECONDS_TO_GREET)
    try:
        connection.connect(address)
        if connection.recv(len(greeting)) == greeting:
            return connection
    except OSError:
        pass
    connection.close()
    return None


def _start_resident(host: str, folder: int, address: str, greeting: bytes) -> None:
    host_pid = os.getppid()
    if os.fork():
        return
    try:
        os.setsid()
        # The host waits for the hook's pipes to close.
        for stream in (0, 1, 2):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        os.closerange(3, folder)
        os.closerange(folder + 1, _MOST_DESCRIPTORS)
        from goalkeeper.hosts.resident.server import serve

        serve(host, host_pid, address, greeting)
    finally:
        os._exit(0)
