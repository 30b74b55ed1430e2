"""Reads the JSONL files that hosts append to, without reading any part twice."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any


class Cursor:
    """A place in a file that grows. Its `position` can be saved as JSON, and given to a later cursor."""

    def __init__(self, path: str, position: Sequence[Any] | None = None) -> None:
        self._path = path
        position = position or (0, None, False)
        self._offset: int = position[0]
        self._inode: int | None = position[1]
        # Holds while the file is the one whose earlier part was skipped.
        self.from_end: bool = position[2]

    @classmethod
    def at_end(cls, path: str) -> Cursor:
        found = _stat(path)
        return cls(path, found and (found.st_size, found.st_ino, True))

    @property
    def position(self) -> list[Any]:
        return [self._offset, self._inode, self.from_end]

    def new_lines(self) -> Iterator[bytes]:
        """The lines that were finished since the last call. A file that isn't there yet has none."""
        found = _stat(self._path)
        if found is None:
            return
        if found.st_ino != self._inode or found.st_size < self._offset:
            # New, replaced or cut short. Requests have ids, so reading it again counts nothing twice.
            self._offset, self._inode, self.from_end = 0, found.st_ino, False
        if found.st_size == self._offset:
            return
        with open(self._path, "rb") as file:
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n"):
                    return
                self._offset += len(line)
                yield line


def _stat(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except FileNotFoundError:
        return None


def latest_lines(path: str, holding: bytes, after: int = 0) -> Iterator[bytes]:
    """The finished lines that hold these bytes, newest first. A file that can't be read has none.

    Lines that end before the offset `after` are left out. A negative one counts from the file's end.
    """
    import mmap

    try:
        with open(path, "rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except (OSError, ValueError):
        return
    with content:
        first, start = content.rfind(b"\n", 0, after) + 1, content.rfind(b"\n") + 1
        while (found := content.rfind(holding, first, start)) >= 0:
            start = content.rfind(b"\n", 0, found) + 1
            yield content[start : content.find(b"\n", found) + 1]
