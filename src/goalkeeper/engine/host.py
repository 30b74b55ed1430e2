"""What the engine needs from a host, and what it gives back."""

from __future__ import annotations

from goalkeeper.core.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from goalkeeper.core.facts import Request
    from goalkeeper.core.goal import Driver


class Activity(Record):
    """What a host has recorded of a conversation since the bookmark `trail` was last moved."""

    trail: Mapping[str, Any] | None
    requests: Sequence[Request] = ()
    interrupted_at: float | None = None
    # The host took prompts back out of the context, perhaps the brief among them.
    rewound: bool = False
    # What the user typed and the host holds back until the turn ends: the text after our command's
    # name, or None for any other input.
    held: Sequence[str | None] = ()
    # One of them is a command whose text the host keeps to itself.
    command_hidden: bool = False
    # Why some usage could not be read.
    problem: str = ""


class Host:
    """A host's names for things, and its record of a conversation. As it stands, this is the terminal."""

    name = "terminal"
    title = "a terminal"
    # What the user types before a command.
    command = "goalkeeper"
    # A sentence that tells the agent how to start the auditor. Empty where there can be none.
    start_auditor = ""
    reports_usage = True
    reports_cost = False
    # How many continuations in a row the host allows with no tool call between them.
    toolless_limit: int | None = None

    def tool(self, name: str) -> str:
        """What the agent calls one of our tools."""
        return f"`goalkeeper {name}`"

    def follow(self, driver: Driver) -> Mapping[str, Any] | None:
        """A bookmark at the present end of the conversation's record."""
        return None

    def read(self, driver: Driver, trail: Mapping[str, Any] | None) -> Activity:
        return Activity(trail=trail)

    def owns_this_shell(self, driver: Driver) -> bool:
        """Whether the environment says that we were started by that conversation's agent."""
        return False

    def disowns_this_shell(self, driver: Driver) -> bool:
        """Whether the environment says that someone else in that conversation's process started us."""
        return False


class Conversation(Record):
    """Where an event comes from."""

    driver: Driver
    # The folder that the host was started in.
    folder: str
    # For a host that sends its usage along, instead of recording it. `problem` is as in `Activity`.
    requests: Sequence[Request] = ()
    problem: str = ""
    # Waits until the host has recorded the reply that led to this event.
    settle: Callable[[], None] | None = None


class Reply(Record):
    # PROCEED, HALT or REFUSE from `core.step`, or nothing.
    action: str = ""
    to_agent: str = ""
    to_user: str = ""
    # A line for a desktop or terminal notification.
    alert: str = ""
    # The alert is about a goal that stopped short of complete.
    needs_user: bool = False

    def then(self, later: Reply) -> Reply:
        return Reply(
            action=later.action or self.action,
            to_agent="\n\n".join(filter(None, (self.to_agent, later.to_agent))),
            to_user="\n".join(filter(None, (self.to_user, later.to_user))),
            alert=later.alert or self.alert,
            needs_user=later.needs_user or self.needs_user,
        )
