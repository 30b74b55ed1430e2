"""A model on loopback that answers from scripts, and keeps a record of what it was asked."""

import json
import threading
import time
import traceback

from harness.request import COMPACTION, MAIN, SIDE, SUBAGENT
from harness.script import Script
from harness.server import Server
from harness.steps import Held, HttpError, Usage, error, forever
from harness.waiting import wait_until

SUMMARY = "Summary: some work was done."


class ScriptedModel:
    def __init__(self, dialect):
        self.dialect = dialect
        self.usage = Usage(input=100, cache_write=20, cache_read=300, output=30)
        self.max_requests = 150
        self.all_requests = []
        self.failures = []
        self._scripts = {"": Script([])}
        self._other_scripts = {COMPACTION: Script(forever(SUMMARY)), SIDE: Script(forever("A title"))}
        self._subagent_tags = (f"[subagent {number}]" for number in range(1, 10**6))
        self._unstarted_subagents = {}
        self._subagents = {}
        self._lock = threading.Lock()
        self._server = Server(dialect.wire.PATH, self._answer)
        self.url = self._server.url

    def script(self, *steps, when=""):
        """Answer main requests with these steps from now on; with `when`, only where that text was said."""
        self._scripts = {text: old for text, old in self._scripts.items() if text != when}
        self._scripts[when] = Script(steps)

    def script_compaction(self, *steps):
        self._other_scripts[COMPACTION] = Script([steps, forever(SUMMARY)])

    def script_subagent(self, *steps):
        """Answer the next subagent with these steps. Returns a tag that picks them if it is in the prompt."""
        with self._lock:
            tag = next(self._subagent_tags)
            self._unstarted_subagents[tag] = Script(steps)
        return tag

    @property
    def requests(self):
        """The requests of the main conversations."""
        return self.requests_from(MAIN)

    def requests_from(self, *sources):
        return [request for request in self.all_requests if request.source in sources]

    def served(self, *sources):
        """The usage of finished replies. By default that of side requests, which hosts hide, is left out."""
        requests = self.requests_from(*(sources or (MAIN, SUBAGENT, COMPACTION)))
        return sum((request.usage for request in requests), Usage())

    def wait_for_requests(self, count):
        wait_until(lambda: len(self.requests) >= count, f"request {count}")
        return self.requests[count - 1]

    def wait_for_text(self, text):
        """The first main request in which `text` is new."""
        return wait_until(
            lambda: next((request for request in self.requests if text in request.new_text), None),
            f"{text!r} to reach the model",
        )

    def describe(self, last=12):
        numbered = list(enumerate(self.all_requests, 1))[-last:]
        return "\n".join(
            f"#{number} {request.source}: {request.new_text[-1200:]}\n  => {request.step!r:.300}"
            for number, request in numbered
        )

    def close(self):
        self._server.close()

    def _answer(self, exchange):
        try:
            request = self._receive(exchange)
            request.step = self._next_step(request)
            self._send(exchange, request)
        except ConnectionError:
            pass  # The host was interrupted or killed.
        except BaseException:  # pytest.fail() in a step raises one that is no Exception
            self.failures.append(traceback.format_exc())
            self._send_error(exchange, error(400, "The script failed"))

    def _receive(self, exchange):
        headers = {name.lower(): value for name, value in exchange.headers.items()}
        request = self.dialect.wire.parse(json.loads(exchange.body), headers, len(exchange.body))
        request.source, request.thread = self.dialect.origin(request)
        request.time = time.monotonic()
        self.all_requests.append(request)
        return request

    def _next_step(self, request):
        if len(self.all_requests) > self.max_requests:
            raise AssertionError(f"runaway: more than model.max_requests = {self.max_requests} requests")
        return self.dialect.interlude(request) or self._script_for(request).next_step(request)

    def _script_for(self, request):
        if request.source == MAIN:
            # The empty text matches every request, so it only wins when nothing else does.
            text = request.text
            return self._scripts[max((when for when in self._scripts if when in text), key=len)]
        if request.source == SUBAGENT:
            with self._lock:
                if request.thread not in self._subagents:
                    self._subagents[request.thread] = self._start_subagent(request)
                return self._subagents[request.thread]
        return self._other_scripts[request.source]

    def _start_subagent(self, request):
        # A plugin may have replaced the prompt, tag and all: then the scripts go out in order.
        tags = sorted(self._unstarted_subagents, key=lambda tag: tag not in request.new_text)
        return self._unstarted_subagents.pop(tags[0]) if tags else Script([])

    def _send(self, exchange, request):
        step = request.step
        reply = step.reply if isinstance(step, Held) else step
        if isinstance(reply, HttpError):
            if isinstance(step, Held):
                self._hold(exchange, step)
            self._send_error(exchange, reply)
            return
        usage = reply.usage or self.usage
        calls = [self._spell(call) for call in reply.calls]
        opening, *rest = self.dialect.wire.events(request, reply.text, calls, usage)
        exchange.start_stream()
        exchange.send_events([opening])
        if isinstance(step, Held):
            self._hold(exchange, step)
        # Counted first, so that a test which has seen the reply also sees its usage.
        request.usage = usage
        exchange.send_events(rest)

    def _spell(self, call):
        arguments = dict(call.arguments)
        if call.action == "subagent":
            arguments["prompt"] += " " + self.script_subagent(arguments.pop("script"))
        return getattr(self.dialect, call.action)(**arguments)

    def _hold(self, exchange, step):
        step.reached.set()
        start = time.monotonic()
        while True:
            released = step.released.wait(0.05)
            if exchange.has_hung_up():
                raise ConnectionAbortedError
            if released or (step.seconds is not None and time.monotonic() - start > step.seconds):
                return

    def _send_error(self, exchange, failure):
        exchange.send_json(failure.status, self.dialect.wire.error_body(failure), failure.headers)
