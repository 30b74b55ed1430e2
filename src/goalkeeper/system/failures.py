"""Turns any failure of ours into one line for the user and a trace in the log."""

from __future__ import annotations

import os
import time
import traceback

from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.core.text import one_line
from goalkeeper.system.home import state_home, write_private

_LOG_BYTES = 1_000_000


def log_path() -> str:
    return os.path.join(state_home(), "goalkeeper.log")


def explain(error: BaseException) -> str:
    path = log_path()
    try:
        if os.path.exists(path) and os.path.getsize(path) > _LOG_BYTES:
            os.replace(path, path + ".old")
        trace = "".join(traceback.format_exception(error))
        write_private(path, f"{time.strftime('%Y-%m-%d %H:%M:%S')} {trace}\n", append=True)
        logged = f" (trace in {path})"
    except OSError:
        logged = ""
    if isinstance(error, GoalkeeperError):
        return one_line(str(error), 600)
    kind = "" if isinstance(error, OSError) else f"internal error: {type(error).__name__}: "
    return one_line(f"{kind}{error}", 400) + logged
