"""A sequence of steps, handed out one per request."""

import threading
from collections.abc import Iterable

from harness.steps import say

AFTER_THE_END = say("I have nothing more to do.")


class Script:
    def __init__(self, steps):
        self._steps = _flatten(steps)
        self._lock = threading.Lock()

    def next_step(self, request):
        with self._lock:
            step = next(self._steps, AFTER_THE_END)
        while callable(step):
            step = step(request)
        return say(step) if isinstance(step, str) else step


def _flatten(step):
    """Lazily, since a generator may be endless, or look at the project between two steps."""
    if isinstance(step, Iterable) and not isinstance(step, str):
        for inner in step:
            yield from _flatten(inner)
    else:
        yield step
