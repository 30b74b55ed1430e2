"""The vocabulary of a script. A step is one reply of the model, and says nothing about the host."""

import itertools
import threading
from dataclasses import astuple, dataclass, field, replace

from harness.waiting import wait_until


@dataclass(frozen=True)
class Usage:
    """Four counts that don't overlap: `input` is the uncached part."""

    input: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0

    @property
    def tokens(self):
        """What a token budget counts."""
        return self.input + self.cache_write + self.output

    def __add__(self, other):
        return Usage(*map(sum, zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True)
class Call:
    """A tool call. Each host's dialect has a method named after `action` that spells it for that host."""

    action: str
    arguments: dict


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple = ()
    usage: Usage | None = None

    def using(self, **counts):
        """This reply with its own usage. Counts that aren't given are zero."""
        return replace(self, usage=Usage(**counts))


@dataclass(frozen=True)
class HttpError:
    status: int
    message: str
    kind: str | None = None
    headers: dict = field(default_factory=dict)


class Held:
    """A reply that starts streaming, and then hangs until it is released or the host hangs up."""

    def __init__(self, reply, seconds):
        self.reply = reply
        self.seconds = seconds
        self.reached = threading.Event()
        self.released = threading.Event()

    def wait(self):
        """Wait until the host is in the middle of this reply."""
        wait_until(self.reached.is_set, "the host to reach the held reply")

    def release(self):
        self.released.set()


def _calling(action, **arguments):
    return Reply(calls=(Call(action, arguments),))


def say(text):
    """Text alone, which ends the turn."""
    return Reply(text=text)


def shell(command, background=False):
    return _calling("shell", command=command, background=background)


def write(path, text):
    """Write a file with the host's own editing tool. A relative path starts at the project."""
    return _calling("write", path=path, text=text)


def read(path):
    return _calling("read", path=path)


def tool(name, /, **arguments):
    """Call one of goalkeeper's tools: complete, block, wait or status."""
    return _calling("goal_tool", name=name, arguments=arguments)


def raw(name, /, **arguments):
    """Call a tool by the name that one host has for it."""
    return _calling("raw", name=name, arguments=arguments)


def subagent(script, type=None, background=False, prompt="Do your part."):
    """Start a subagent whose own requests are answered from `script`, a list or a generator."""
    return _calling("subagent", script=script, type=type, background=background, prompt=prompt)


def together(*replies):
    """Several calls, and perhaps some text, in one reply."""
    return Reply(
        text="".join(reply.text for reply in replies),
        calls=tuple(call for reply in replies for call in reply.calls),
    )


def error(status, message="Scripted failure", kind=None, headers=None):
    """Fail the request. `kind` is the API's error type, if the usual one for the status won't do."""
    return HttpError(status, message, kind, headers or {})


def held(reply=None, seconds=None):
    """Hold a reply until `.release()`, or for `seconds`."""
    return Held(reply or say("That took a while."), seconds)


def forever(*steps):
    return itertools.cycle(steps)
