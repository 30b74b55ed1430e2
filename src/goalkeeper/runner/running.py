"""A whole run: the agent chosen, the signals caught, and the temporary files removed afterwards."""

from __future__ import annotations

import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from goalkeeper.commands.parse import Request
from goalkeeper.runner.audience import Audience
from goalkeeper.runner.choice import Choice, choose
from goalkeeper.runner.outcome import Outcome
from goalkeeper.runner.supervisor import Supervisor


def run_goal(request: Request, choice: Choice, folder: str, audience: Audience) -> Outcome:
    with (
        _interruptible() as interrupt,
        tempfile.TemporaryDirectory(prefix="goalkeeper-run-", ignore_cleanup_errors=True) as name,
    ):
        scratch = Path(name)
        return Supervisor(choose(choice, scratch), audience, folder, scratch, interrupt).run(request)


@contextmanager
def _interruptible() -> Iterator[threading.Event]:
    """A signal only sets a flag, so it can't land in the middle of a transaction or of the clean-up."""
    interrupt = threading.Event()
    numbers = [signal.SIGINT, signal.SIGTERM]
    # Under nohup a closed terminal is meant to change nothing.
    if (hang_up := getattr(signal, "SIGHUP", None)) and signal.getsignal(hang_up) != signal.SIG_IGN:
        numbers.append(hang_up)
    before = {number: signal.signal(number, lambda *_: interrupt.set()) for number in numbers}
    try:
        yield interrupt
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
