"""Cuts the test run off from the network, so that a host can reach nothing but the scripted model."""

import ctypes
import os
import socket
import struct
import sys
from pathlib import Path

CLONE_NEWUSER = 0x10000000
CLONE_NEWNET = 0x40000000
SIOCSIFFLAGS = 0x8914
IFF_UP = 0x1
ISOLATED = "GOALKEEPER_TESTS_ISOLATED"


def is_isolated():
    return ISOLATED in os.environ


def isolate():
    """Move this process and its future children to a namespace with loopback alone, where that is allowed."""
    if is_isolated() or sys.platform != "linux":
        return
    for flags in (CLONE_NEWNET, CLONE_NEWUSER | CLONE_NEWNET):
        if _works_in_a_child(flags):
            _enter_namespace(flags)
            os.environ[ISOLATED] = "1"
            return


def _works_in_a_child(flags):
    # Some systems grant the namespace and then refuse to set it up, and there is no way back out of one.
    child = os.fork()
    if child == 0:
        try:
            _enter_namespace(flags)
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def _enter_namespace(flags):
    import fcntl

    user, group = os.getuid(), os.getgid()
    if ctypes.CDLL(None, use_errno=True).unshare(flags) != 0:
        raise OSError(ctypes.get_errno(), "unshare failed")
    if flags & CLONE_NEWUSER:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
