"""What a run is asked to do: start a goal from its arguments, a file or stdin, or resume one."""

from __future__ import annotations

import os
import queue
import threading
from collections.abc import Sequence

from goalkeeper.commands.parse import MAX_TEXT_BYTES, Request, clean_text, parse_argv
from goalkeeper.core.errors import RefusedError

_STDIN = "-"
# A script's stdin is often a pipe that nobody writes to or closes.
_SILENCE_SECONDS = 3


def request_from(words: Sequence[str], *, can_resume: bool) -> Request:
    """`words` are the arguments that aren't about the agent."""
    resume = _as_resume(words)
    if resume is None:
        request = parse_argv(["set", *words])
        if can_resume and len(request.text.split()) == 1 and not {_STDIN, "--"} & set(words):
            raise RefusedError(
                "A single word over an unfinished goal is more likely a slip than an objective. "
                "To go on with the goal, give no objective. To start this one, put -- before it."
            )
        return _with_objective(words, _read_stdin(None)) if request.text == _STDIN else request
    if "goal" in resume.options:
        return resume
    if not os.isatty(0) and (piped := _read_stdin(_SILENCE_SECONDS if can_resume else None)):
        return _with_objective(words, piped)
    if not can_resume:
        raise RefusedError("No goal is open, so give an objective: as an argument, with --file, or on stdin.")
    return resume


def _as_resume(words: Sequence[str]) -> Request | None:
    # An empty argument is an objective that went missing, as from a variable that isn't set.
    if not all(word.strip() for word in words):
        return None
    try:
        return parse_argv(["resume", *words])
    except RefusedError:
        if any(word.partition("=")[0] == "--goal" for word in words):
            raise
        return None


def _with_objective(words: Sequence[str], objective: str) -> Request:
    options = [word for word in words if word not in ("--", _STDIN)]
    return parse_argv(["set", *options, "--", objective])


def _read_stdin(patience: float | None) -> str:
    """Nothing, if no input has begun after `patience` seconds."""
    chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def read() -> None:
        # Not through `sys.stdin`, whose lock a thread that is still waiting would hold at exit.
        size = 0
        try:
            while size <= MAX_TEXT_BYTES and (chunk := os.read(0, 65536)):
                chunks.put(chunk)
                size += len(chunk)
        except OSError:
            pass  # Closed, or open for writing only, as under nohup.
        chunks.put(b"")

    threading.Thread(target=read, daemon=True).start()
    try:
        first = chunks.get(timeout=patience)
    except queue.Empty:
        return ""
    data = first and first + b"".join(iter(chunks.get, b""))
    return clean_text(data.decode(errors="surrogateescape"))
