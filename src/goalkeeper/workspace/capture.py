"""Keep the telling parts of a stream of any length: its start, its end, and an error in between."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO

_END_BYTES = 256 * 2**10
_CHUNK_BYTES = 64 * 2**10
# Plain searches keep up with a check that prints gigabytes. A regular expression would not.
_ERROR_MARKERS = (b"FAIL", b"Error:", b"error:", b"error[", b"panic")


class Capture:
    def __init__(self) -> None:
        self._head = bytearray()
        self._middle = bytearray()
        self._tail = bytearray()
        self._has_gap = False

    def read_from(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := stream.read(_CHUNK_BYTES):
                self._add(chunk)

    def text(self) -> str:
        if not self._has_gap:
            return (self._head + self._tail).decode(errors="replace")
        parts = (
            _whole_lines(b"\n" + self._head),
            _whole_lines(self._middle),
            _whole_lines(self._tail, False),
        )
        return b"\n[...]\n".join(part for part in parts if part).decode(errors="replace")

    def _add(self, chunk: bytes) -> None:
        room = _END_BYTES - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        if len(self._tail) >= _END_BYTES + _CHUNK_BYTES:
            self._has_gap = True
            # The window overlaps what stays, so that a marker on the edge is seen with what follows it.
            window = self._tail[: _CHUNK_BYTES + 4096]
            if not self._middle and any(marker in window for marker in _ERROR_MARKERS):
                self._middle = self._tail[: 2 * _CHUNK_BYTES]
            del self._tail[:_CHUNK_BYTES]


def _whole_lines(part: bytes | bytearray, cut_at_end: bool = True) -> bytes:
    """Drop the lines that were cut: half a secret would not be recognised."""
    lines = bytes(part).partition(b"\n")[2] or bytes(part)
    return (lines.rpartition(b"\n")[0] or lines) if cut_at_end else lines
