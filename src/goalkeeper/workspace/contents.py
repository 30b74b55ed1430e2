"""Content ids of files on disk, with a cache so that an unchanged file is read only once.

An id is the one that git gives the same bytes, so it can be compared with what is committed.
"""

from __future__ import annotations

import os
import stat
import time

from goalkeeper.workspace import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from hashlib import sha1 as sha1
else:
    try:
        from _sha1 import sha1  # hashlib would load OpenSSL, which takes longer than a whole scan.
    except ImportError:
        from hashlib import sha1

UNREADABLE = "unreadable"
# From here on OpenSSL's speed repays its import.
_BULK_BYTES = 2**20
# Reading a few small files again is quicker than saving a large cache. An outdated entry matches nothing.
_ENTRIES_SAVED_PER_READ = 100
# A second write within one tick of the file system's clock leaves the timestamps as they were.
_FINE_TICK_NS = 50_000_000
_COARSE_TICK_NS = 2_000_000_000
# Opening must not block if the file has just become a FIFO.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def identify(root: str, paths: Iterable[str], cache: dict[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Each path's content id (empty where there is no file), and the cache for the next call."""
    began = time.time_ns()
    base = os.path.join(root, "")
    ids, next_cache, unread = {}, {}, {}
    for path in paths:
        try:
            status = os.lstat(base + path)
        except OSError as error:
            ids[path] = UNREADABLE if isinstance(error, PermissionError) else ""
            continue
        stamp = _stamp(status)
        entry = cache.get(path, "")
        if entry.startswith(stamp):
            ids[path], next_cache[path] = entry[len(stamp) :], entry
        elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            unread[path] = status, stamp
        else:
            ids[path] = ""

    total = sum(status.st_size for status, _ in unread.values())
    ids |= _read_ids(root, {path: status for path, (status, _) in unread.items()}, total)
    if len(unread) * _ENTRIES_SAVED_PER_READ < len(next_cache) and total <= _BULK_BYTES:
        return ids, cache
    for path, (status, stamp) in unread.items():
        if _is_settled(status, began) and ids[path] != UNREADABLE:
            next_cache[path] = stamp + ids[path]
    return ids, next_cache


def settled_stamp(path: str) -> str:
    """A text that any later write to the file will change. Empty if that can't be promised yet."""
    now = time.time_ns()
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return _stamp(status) if _is_settled(status, now) else ""


def read_small(path: str) -> bytes | None:
    """A file's bytes or a link's target. None if it is neither, is large, or can't be read."""
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            return os.fsencode(os.readlink(path))
        if not stat.S_ISREG(status.st_mode) or status.st_size > limits.MAX_KEPT_BYTES:
            return None
        with open(os.open(path, _OPEN_FLAGS), "rb") as file:
            return file.read()
    except OSError:
        return None


def _read_ids(root: str, files: dict[str, os.stat_result], total: int) -> dict[str, str]:
    if total > limits.MAX_READ_BYTES:
        largest = max(files, key=lambda path: files[path].st_size)
        raise limits.LimitError(
            f"{root} has over {limits.MAX_READ_BYTES >> 30} GB of new or changed files, too much to follow "
            f"(the largest is {largest!r})"
        )
    deadline = time.monotonic() + limits.MAX_SECONDS
    ids = {}
    for path, status in files.items():
        try:
            ids[path] = _blob_id(os.path.join(root, path), status, deadline, in_bulk=total > _BULK_BYTES)
        except FileNotFoundError:
            ids[path] = ""
        except OSError:
            ids[path] = UNREADABLE
    return ids


def _blob_id(path: str, status: os.stat_result, deadline: float, in_bulk: bool) -> str:
    if stat.S_ISLNK(status.st_mode):
        target = os.fsencode(os.readlink(path))
        return sha1(b"blob %d\0%b" % (len(target), target)).hexdigest()
    header = b"blob %d\0" % status.st_size
    if in_bulk:
        import hashlib

        hasher = hashlib.sha1(header, usedforsecurity=False)
    else:
        hasher = sha1(header)
    descriptor = os.open(path, _OPEN_FLAGS)
    try:
        # Stop at the size we saw, or a growing log could be read for ever.
        left = status.st_size
        while left and (chunk := os.read(descriptor, min(left, 2**20))):
            hasher.update(chunk)
            left -= len(chunk)
            if time.monotonic() > deadline:
                raise limits.LimitError(
                    f"Reading the changed files takes over {limits.MAX_SECONDS} s, at {path!r}"
                )
    finally:
        os.close(descriptor)
    return hasher.hexdigest()


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino} "


def _is_settled(status: os.stat_result, now_ns: int) -> bool:
    """Whether any write from now on must change the file's timestamps."""
    # On Windows ctime is the time of creation.
    changed_ns = status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns
    is_coarse = changed_ns % 10_000_000 == 0
    return now_ns - changed_ns > (_COARSE_TICK_NS if is_coarse else _FINE_TICK_NS)
