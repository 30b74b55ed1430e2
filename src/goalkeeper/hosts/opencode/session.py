"""What we know of one OpenCode session from its events, and what an idle event means."""

from __future__ import annotations

from goalkeeper.core.facts import TurnEnd
from goalkeeper.core.record import Record
from goalkeeper.hosts.opencode import failures

TYPE_CHECKING = False
if TYPE_CHECKING:
    import threading

    from goalkeeper.core.facts import Failure, ToolCall
    from goalkeeper.hosts.opencode.bridge import Json

REFUSED = "a permission or a question was refused"


class Interruption(Record):
    cause: str


class Session:
    """A conversation, or with a parent one of its subagents."""

    def __init__(self, info: Json, parent: Session | None = None) -> None:
        self.id: str = info["id"]
        self.url = f"/session/{self.id}"
        self.root: Session = parent.root if parent else self
        # Without these, a prompt switches the session to the default agent and drops its variant.
        self.choices: Json = {}
        if model := info.get("model"):
            self.choose(info.get("agent"), {**model, "modelID": model["id"]})
        self.busy = False
        self._forget_run()
        # The wall time of its latest event.
        self.heard_at = 0.0
        # The user has written in it since we started.
        self.opened = False
        # We have put an answer to a command into its transcript.
        self.has_note = False
        # How often the user has typed the command to pause.
        self.pauses = 0
        # It is an auditor that the engine briefed.
        self.auditing = False
        self.compacting = False
        # A compaction or an undo has taken messages out of the agent's context.
        self.context_lost = False
        # Set while the engine rules on a turn's end, and signalled when it is done.
        self.ruling: threading.Event | None = None
        # What the session's metadata gives the sidebar to draw.
        self.panel: Json | None = None

    def _forget_run(self) -> None:
        # The latest assistant message, and its text.
        self.reply: Json | None = None
        self.said = ""
        # The tool calls since the engine last ruled on a request, by part. None until the model replies.
        self.calls: dict[str, ToolCall] | None = None
        # What the engine has to tell the agent with the next request.
        self.owed: list[str] = []
        self.error: Json | None = None
        # Why we aborted the run, if the model's provider was the cause.
        self.given_up: Failure | None = None
        self.subagent_refused = False

    @property
    def agent(self) -> str:
        """The engine's name for a subagent."""
        return "" if self.root is self else self.id

    @property
    def planning(self) -> bool:
        return self.choices.get("agent") == "plan"

    def choose(self, agent: str | None, model: Json) -> None:
        variant = model.get("variant")
        choices = {
            "agent": agent,
            "model": {"providerID": model["providerID"], "modelID": model["modelID"]},
            "variant": None if variant == "default" else variant,
        }
        self.choices = {name: value for name, value in choices.items() if value}

    def take_reply(self, message: Json) -> None:
        if self.reply and self.reply["id"] != message["id"]:
            self.said = self.said if message.get("summary") else ""
        self.reply = message
        if not message.get("summary"):
            self.choose(message.get("agent"), message)

    def take_calls(self, calls: dict[str, ToolCall]) -> None:
        self.calls = {**(self.calls or {}), **calls}

    def take_prompt(self, message: Json) -> None:
        if not self.busy:
            self._forget_run()
        self.choose(message["agent"], message["model"])

    @property
    def winding_up(self) -> bool:
        """After an error or an abort there are two idle events. A prompt sent between them is never run."""
        return self.reply is not None and "completed" not in self.reply["time"]

    def end_run(self, running_subagents: int) -> TurnEnd | Failure | Interruption:
        ending = self._ending(running_subagents)
        self._forget_run()
        self.busy = self.compacting = False
        return ending

    def _ending(self, running_subagents: int) -> TurnEnd | Failure | Interruption:
        reply = self.reply or {}
        # The session's own error counts only where no reply came after it: an overflow leads to a compaction.
        error = reply.get("error") if reply else self.error
        if self.given_up:
            return self.given_up
        if error and error["name"] != failures.ABORTED:
            return failures.failure(error)
        if error or not reply.get("finish"):
            return Interruption(cause="you interrupted it")
        # Nothing but a refusal ends a run with tool results that the model has not seen.
        if self.calls or reply["finish"] == "tool-calls" or self.subagent_refused:
            return Interruption(cause=REFUSED)
        return TurnEnd(last_message=self.said, planning=self.planning, running_subagents=running_subagents)
