"""A program that starts `opencode serve`, sends one command, and prints the server's events as JSON lines.

Its job comes on stdin, from `headless.py`. It ends with the server, and the supervisor ends both.
"""

from __future__ import annotations

import base64
import http.client
import json
import os
import re
import secrets
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

_USER = "goalkeeper"
# Nobody is there to answer, so these tools are not offered. `opencode run` does the same.
_UNATTENDED = [
    {"permission": name, "action": "deny", "pattern": "*"} for name in ("question", "plan_enter", "plan_exit")
]
# With a message the agent hears why and goes on. Without one its turn would end.
_REJECTION = {
    "reply": "reject",
    "message": "Nobody is here to approve this. Do without it, or report a blocker.",
}
_SERVER_DIES_WITHIN = 2
_printing = threading.Lock()


class ServerError(Exception):
    pass


def _print(line: str) -> None:
    with _printing:
        sys.stdout.buffer.write(f"{line.strip()}\n".encode(errors="replace"))
        sys.stdout.buffer.flush()


class Server:
    def __init__(self, command: list[str]) -> None:
        # The port is open to every user of this machine, and whoever gets in can run commands.
        password = secrets.token_urlsafe()
        self._authorization = "Basic " + base64.b64encode(f"{_USER}:{password}".encode()).decode()
        self.process = subprocess.Popen(
            command,
            env={**os.environ, "OPENCODE_SERVER_USERNAME": _USER, "OPENCODE_SERVER_PASSWORD": password},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        self._port = 0

    def read_output(self, when_listening: Callable[[], None]) -> None:
        for line in self.process.stdout or ():
            if not self._port and (address := re.search(r"http://127\.0\.0\.1:(\d+)", line)):
                self._port = int(address[1])
                when_listening()
            else:
                _print(line)

    def open(self, path: str, body: object = None) -> http.client.HTTPResponse:
        """A GET, or with a body a POST."""
        connection = http.client.HTTPConnection("127.0.0.1", self._port)
        headers = {"content-type": "application/json", "authorization": self._authorization}
        payload = None if body is None else json.dumps(body)
        connection.request("GET" if body is None else "POST", path, payload, headers)
        response = connection.getresponse()
        if response.status >= 400:
            raise ServerError(
                f"{path} failed with {response.status}: {response.read(600).decode(errors='replace')}"
            )
        return response

    def ask(self, path: str, body: object = None) -> Any:
        with self.open(path, body) as response:
            return json.loads(response.read() or "null")


class Client:
    def __init__(self, job: dict[str, Any]) -> None:
        self._job = job
        self._server = Server(job["server"])

    def run(self) -> NoReturn:
        self._in_background(lambda: self._server.read_output(lambda: self._in_background(self._send_command)))
        self._exit_with(self._server.process.wait())

    def _send_command(self) -> None:
        server, job = self._server, self._job
        if not any(command["name"] == job["command"]["command"] for command in server.ask("/command")):
            raise ServerError("it didn't load goalkeeper's plugin; see `goalkeeper doctor`")
        events = server.open("/event")
        self._in_background(lambda: self._relay(events))
        session = (
            job["session"] or server.ask("/session", {"title": job["title"], "permission": _UNATTENDED})["id"]
        )
        # The answer comes when the first turn ends. The plugin goes on from there.
        if server.ask(f"/session/{session}/command", job["command"]) is None:
            raise ServerError("the goal command started no turn")

    def _relay(self, events: http.client.HTTPResponse) -> None:
        for line in events:
            if line.startswith(b"data:"):
                self._take(line.removeprefix(b"data:").decode(errors="replace"))
        raise ServerError("its event stream ended")

    def _take(self, data: str) -> None:
        event = json.loads(data)
        if event.get("type") != "message.part.delta":
            _print(data)
        # Rejecting one request settles others of its session, which then can't be answered.
        with suppress(ServerError):
            if event.get("type") == "permission.asked":
                answer = {"reply": "once"} if self._job["approves"] else _REJECTION
                self._server.ask(f"/permission/{event['properties']['id']}/reply", answer)
            elif event.get("type") == "question.asked":
                self._server.ask(f"/question/{event['properties']['id']}/reject", {})

    def _in_background(self, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                # A broken connection is usually the server's death, which says more.
                with suppress(subprocess.TimeoutExpired):
                    self._exit_with(self._server.process.wait(_SERVER_DIES_WITHIN))
                _print(str(error))
                self._exit_with(1)

        threading.Thread(target=guarded, daemon=True).start()

    def _exit_with(self, status: int) -> NoReturn:
        os._exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    Client(json.load(sys.stdin)).run()
