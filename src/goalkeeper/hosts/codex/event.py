"""One hook call, and what it hands on to later ones."""

from __future__ import annotations

import sys

from goalkeeper.engine.host import Reply
from goalkeeper.hosts.codex import payloads
from goalkeeper.hosts.codex.scratch import FOR_AGENT, FOR_USER, Scratch
from goalkeeper.system.process import pid_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.goal import Goal
    from goalkeeper.engine.engine import Engine
    from goalkeeper.hosts.hook_output import Payload

_EXEC = (b"exec", b"e")


class Event:
    def __init__(self, payload: Payload) -> None:
        self.payload = payload
        self._engine: Engine | None = None
        self.conversation = payloads.conversation(payload)
        # A subagent has the conversation's id, but a rollout of its own.
        self.agent: str = payloads.agent(payload)
        self.log: str = payload.get("transcript_path") or ""
        self.scratch = Scratch(payload["session_id"], self.agent)

    @property
    def engine(self) -> Engine:
        """Loaded late, since the hook before a request seldom needs it."""
        if self._engine is None:
            from goalkeeper.engine.engine import Engine
            from goalkeeper.hosts.registry import find_host

            self._engine = Engine(find_host)
        return self._engine

    def before_exit(self) -> None:
        if self._engine:
            self._engine.before_exit()

    def goal(self) -> Goal | None:
        return self.engine.goal_of(self.conversation)

    def is_in_codex_exec(self) -> bool:
        """Whether the host is a process that has no user at hand, and exits with this turn."""
        words = _command_line(pid_of(self.conversation.driver.process))
        return next((word for word in words if word in (*_EXEC, b"app-server")), b"") in _EXEC

    def with_kept(self, reply: Reply) -> Reply:
        """The reply, after any words that were kept for a hook that can pass them on."""
        kept = Reply(
            to_agent=self.scratch.take(FOR_AGENT).strip(), to_user=self.scratch.take(FOR_USER).strip()
        )
        return kept.then(reply)


def keep(scratch: Scratch, reply: Reply) -> None:
    for name, words in ((FOR_AGENT, reply.to_agent), (FOR_USER, reply.to_user)):
        if words:
            scratch.write(name, words + "\n", append=True)


def _command_line(pid: int) -> list[bytes]:
    """Empty where it can't be had."""
    try:
        if sys.platform == "linux":
            with open(f"/proc/{pid}/cmdline", "rb") as file:
                return file.read().split(b"\0")
        import subprocess

        query = ["ps", "-ww", "-o", "args=", "-p", str(pid)]
        return subprocess.run(query, capture_output=True, check=False).stdout.split()
    except OSError:
        return []
