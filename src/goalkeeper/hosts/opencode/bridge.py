"""Our end of the line to `plugin/bridge.js`: one JSON object a line, in both directions.

The plugin sends `{id, kind, …}`, which we answer with `{id, result}`. We reach OpenCode's HTTP API by
sending `{call, method, url, body}`, which the plugin answers with `{call, status, data}`.
"""

from __future__ import annotations

import itertools
import json
import sys
import threading
from queue import Empty, SimpleQueue

from goalkeeper.core.errors import GoalkeeperError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Json = dict[str, Any]

_SECONDS_TO_ANSWER = 60
_NOT_FOUND = 404


class GoneError(GoalkeeperError):
    """What was asked for has been deleted."""


class Bridge:
    def __init__(self) -> None:
        self._writing = threading.Lock()
        self._numbers = itertools.count()
        self._awaited: dict[int, SimpleQueue[Json]] = {}

    def messages(self) -> Iterator[Json]:
        """What the plugin sends, until OpenCode exits. Answers go to whoever is waiting for them."""
        for line in sys.stdin.buffer:
            message = json.loads(line)
            if "call" not in message:
                yield message
            elif waiting := self._awaited.pop(message["call"], None):
                waiting.put(message)

    def send(self, **message: object) -> None:
        with self._writing:
            print(json.dumps(message), flush=True)

    def tell(self, method: str, url: str, body: Json | None = None) -> None:
        """Call the API without waiting for it."""
        self.send(call=next(self._numbers), method=method, url=url, body=body)

    def ask(self, method: str, url: str, body: Json | None = None) -> Any:
        number = next(self._numbers)
        waiting = self._awaited[number] = SimpleQueue()
        self.send(call=number, method=method, url=url, body=body)
        try:
            answer = waiting.get(timeout=_SECONDS_TO_ANSWER)
        except Empty:
            raise GoalkeeperError(f"OpenCode did not answer {method} {url}.") from None
        if answer["status"] >= 400:
            kind = GoneError if answer["status"] == _NOT_FOUND else GoalkeeperError
            raise kind(f"OpenCode refused {method} {url}: {answer['status']} {answer.get('data')}")
        return answer.get("data")
