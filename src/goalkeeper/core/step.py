"""One event's passage through the core."""

from __future__ import annotations

from goalkeeper.core.goal import Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container
    from typing import Any

    from goalkeeper.core.facts import Moment
    from goalkeeper.core.goal import Goal, Settings

# What the host is to do next. With no action it goes on as it would have.
PROCEED = "proceed"  # Start a turn, or keep the agent from stopping.
HALT = "halt"  # End the turn, or drop the prompt, with no further model request.
REFUSE = "refuse"  # Fail the tool call.


class Step:
    """A goal, the time, and all that the rules decide. The rules change nothing outside of it."""

    def __init__(self, goal: Goal, now: Moment, settings: Settings, seen: Container[str] = ()) -> None:
        self.goal = goal
        self.now = now
        self.settings = settings
        # The user has typed something that the host holds back until the turn ends.
        self.input_held = False
        # That input is a command, and the host doesn't say which.
        self.command_hidden = False
        self.expects_usage = True
        self._seen = seen
        self.first_seen: set[str] = set()
        self.entries: list[Entry] = []
        # Prompts for the agent, each a template's name and its values.
        self.cues: list[tuple[str, dict[str, str]]] = []
        # A tool's answer to the agent, and lines for the user.
        self.answer = ""
        self.notes: list[str] = []
        self.action = ""

    def record(self, kind: str, text: str, **data: Any) -> None:
        self.entries.append(Entry(at=self.now.wall, kind=kind, text=text, data=data))

    def cue(self, template: str, **values: str) -> None:
        self.cues.append((template, values))

    def refuse(self, answer: str) -> None:
        self.action, self.answer = REFUSE, answer

    def see(self, key: str) -> bool:
        """Remember a workspace content or a tool call. True if it is new in this goal."""
        if key in self.first_seen or key in self._seen:
            return False
        self.first_seen.add(key)
        return True
