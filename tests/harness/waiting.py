"""Waits that end on a condition. The deadline only matters when a test fails, so it is generous."""

import time

PATIENCE = 90


def wait_until(condition, what="the condition", timeout=PATIENCE):
    """Return the first true value of `condition()`."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return value
