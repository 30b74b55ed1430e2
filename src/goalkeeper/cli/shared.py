"""The terminal as a caller of the commands. Nothing here loads click, so those commands start quickly."""

from __future__ import annotations

import os
from contextlib import contextmanager

from goalkeeper.commands.caller import Caller
from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.engine.engine import Engine
from goalkeeper.hosts.registry import find_host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


@contextmanager
def terminal() -> Iterator[Caller]:
    try:
        folder = os.getcwd()
    except FileNotFoundError:
        raise GoalkeeperError("The current folder no longer exists. Change to another.") from None
    engine = Engine(find_host)
    try:
        yield Caller(engine, folder)
    finally:
        engine.close()
