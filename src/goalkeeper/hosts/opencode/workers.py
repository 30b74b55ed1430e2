"""Runs jobs one at a time and in order, except that a job can step aside for something slow.

So handlers share their state without locks of their own, and an hour's check keeps nobody waiting.
"""

from __future__ import annotations

import threading
from contextlib import contextmanager
from queue import SimpleQueue

from goalkeeper.engine.engine import Engine
from goalkeeper.hosts.registry import find_host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator


class _PerThread(threading.local):
    def __init__(self) -> None:
        # An SQLite connection belongs to the thread that opened it.
        self.engine = Engine(find_host)


class Workers:
    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._next_in_line = threading.Lock()
        self._floor = threading.Lock()
        self._own = _PerThread()
        self._available = 0
        self._hire()

    @property
    def engine(self) -> Engine:
        return self._own.engine

    def submit(self, job: Callable[[], None]) -> None:
        self._jobs.put(job)

    @contextmanager
    def aside(self, cancelled: Callable[[], bool] = lambda: False) -> Iterator[None]:
        """Let other jobs run meanwhile. A check that is running ends once `cancelled` says so."""
        self.engine.cancelled = cancelled
        self._available -= 1
        if not self._available:
            self._hire()
        self._floor.release()
        try:
            yield
        finally:
            self._floor.acquire()
            self._available += 1

    def _hire(self) -> None:
        self._available += 1
        threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while True:
            with self._next_in_line:
                job = self._jobs.get()
                self._floor.acquire()
            try:
                job()
            finally:
                self._floor.release()
