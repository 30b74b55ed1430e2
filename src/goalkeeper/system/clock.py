"""The time, by the wall and by a clock that leaves out the machine's sleep."""

from __future__ import annotations

import sys
import time

from goalkeeper.core.facts import Moment


def now() -> Moment:
    if sys.platform == "win32":
        import ctypes

        ticks = ctypes.c_ulonglong()
        ctypes.windll.kernel32.QueryUnbiasedInterruptTime(ctypes.byref(ticks))
        awake = ticks.value / 1e7
    else:
        # On Linux and macOS this clock is shared by all processes and stops during sleep.
        awake = time.monotonic()
    return Moment(wall=time.time(), awake=awake)
