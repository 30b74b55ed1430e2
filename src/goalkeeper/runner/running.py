"""A whole run: the agent chosen, the signals caught, and the temporary files removed afterwards."""

from __future__ import annotations

import shlex
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from goalkeeper.commands.parse import Request
from goalkeeper.engine.view import without_advice
from goalkeeper.runner.choice import Choice, choose
from goalkeeper.runner.narrator import Audience
from goalkeeper.runner.outcome import Outcome
from goalkeeper.runner.supervisor import Supervisor
from goalkeeper.system.secrets import mask_secrets


def run_goal(request: Request, choice: Choice, folder: str, audience: Audience) -> Outcome:
    with (
        _interruptible() as interrupt,
        tempfile.TemporaryDirectory(prefix="goalkeeper-run-", ignore_cleanup_errors=True) as name,
    ):
        scratch = Path(name)
        outcome = Supervisor(choose(choice, scratch), audience, folder, scratch, interrupt).run(request)
    # In a terminal `resume` only readies a goal. The way to go on is another run like this one.
    again = mask_secrets(shlex.join(["run", *choice.words()]))
    reports = [
        {
            **report,
            "label": without_advice(report["label"]),
            "next": report["next"].replace("resume", again, 1),
        }
        for report in outcome.reports
    ]
    return replace(outcome, reports=reports)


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
