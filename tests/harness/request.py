"""A request that the model received, in the same shape whichever API carried it."""

from dataclasses import dataclass, field

from harness.steps import Usage

MAIN, SUBAGENT, COMPACTION, SIDE = "main", "subagent", "compaction", "side"


@dataclass(frozen=True)
class Part:
    """One piece of the conversation."""

    role: str  # user, assistant, tool (a call's result) or system
    text: str


@dataclass(repr=False)
class Request:
    body: dict
    headers: dict
    size: int
    system: str
    parts: list
    tools: list
    source: str = MAIN
    thread: str | None = None  # the host's id for the conversation or subagent
    time: float = 0.0  # time.monotonic() on arrival
    step: object = None  # what the script answered
    usage: Usage = field(default_factory=Usage)  # zero unless the reply was sent to its end

    @property
    def text(self):
        """The whole conversation, without the system text."""
        return _join(self.parts)

    @property
    def new_parts(self):
        replies = [index for index, part in enumerate(self.parts) if part.role == "assistant"]
        return self.parts[replies[-1] + 1 :] if replies else self.parts

    @property
    def new_text(self):
        """All that came after the model's last reply: prompts, context added by hooks, tool results."""
        return _join(self.new_parts)

    @property
    def tool_results(self):
        """The results of the calls in the model's last reply."""
        return [part.text for part in self.new_parts if part.role == "tool"]

    def __repr__(self):
        return f"<{self.source} request, {self.size} bytes, ending {self.new_text[-80:]!r}>"


def _join(parts):
    return "\n".join(part.text for part in parts)
