"""`opencode serve`, and a client for it. `opencode run` exits at the first idle, so no loop can run there."""

import contextlib
import http.client
import json
import re
import threading

from harness.waiting import wait_until


class OpenCodeServer:
    def __init__(self, process):
        self.process = process
        self.events = []
        self._port = int(wait_until(self._announced_port, "opencode serve to listen"))
        self.url = f"http://127.0.0.1:{self._port}"
        self._in_background(self._record_events)
        wait_until(lambda: self.events, "the event stream")

    def get(self, path):
        return self._exchange("GET", path)

    def post(self, path, body=None):
        return self._exchange("POST", path, body or {})

    def delete(self, path):
        return self._exchange("DELETE", path)

    def goal(self, session, arguments, **fields):
        """Type `/goal`, without waiting for a turn that it may start."""
        body = {"command": "goal", "arguments": arguments, **fields}
        self.post_in_background(f"/session/{session}/command", body)

    def say(self, session, text):
        self.post_in_background(f"/session/{session}/message", {"parts": [{"type": "text", "text": text}]})

    def wait_for_toast(self, text):
        def toasts():
            return [event["properties"] for event in self.events if event["type"] == "tui.toast.show"]

        wait_until(lambda: any(text in toast["message"] for toast in toasts()), f"a toast with {text!r}")

    def post_in_background(self, path, body):
        """For the routes that only answer when the turn is over. Returns the waiting thread."""
        return self._in_background(lambda: self.post(path, body))

    def stop(self):
        # A signal alone would not tell the plugins.
        self.post("/instance/dispose")
        self.process.kill()

    def _announced_port(self):
        assert self.process.returncode is None, repr(self.process)
        found = re.search(r"http://127\.0\.0\.1:(\d+)\s", self.process.stdout)
        return found and found[1]

    @contextlib.contextmanager
    def _response(self, method, path, body=None):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self._port)) as connection:
            payload = None if body is None else json.dumps(body)
            connection.request(method, path, payload, {"content-type": "application/json"})
            yield connection.getresponse()

    def _exchange(self, method, path, body=None):
        with self._response(method, path, body) as response:
            answer = response.read()
        assert response.status < 400, f"{method} {path}: {response.status} {answer!r}"
        return json.loads(answer) if answer else None

    def _record_events(self):
        with self._response("GET", "/event") as stream:
            for line in stream:
                if line.startswith(b"data:"):
                    self.events.append(json.loads(line.removeprefix(b"data:")))

    def _in_background(self, work):
        def until_the_server_is_killed():
            try:
                work()
            except (ConnectionError, http.client.HTTPException):
                pass
            except AssertionError as refusal:
                self.events.append({"type": "http.error", "properties": {"message": str(refusal)}})

        thread = threading.Thread(target=until_the_server_is_killed, daemon=True)
        thread.start()
        return thread
