"""Which conversations are open, since Codex doesn't say which one a `/clear` replaced.

Its daemon runs the conversations of all the user's terminals, so the process alone doesn't tell.
"""

from __future__ import annotations

import json

from goalkeeper.core.goal import Driver
from goalkeeper.engine.host import Conversation
from goalkeeper.hosts.codex import turns
from goalkeeper.hosts.codex.scratch import PRESENT, Scratch, conversations
from goalkeeper.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def pack(conversation: Conversation) -> str:
    return json.dumps({"driver": conversation.driver.fields(), "folder": conversation.folder})


def unpack(packed: str) -> Conversation:
    fields = json.loads(packed)
    return Conversation(driver=Driver(**fields["driver"]), folder=fields["folder"])


def _present() -> Iterator[Conversation]:
    """The files of those whose process has gone are removed on the way."""
    for scratch in map(Scratch, conversations()):
        if not (packed := scratch.read(PRESENT)):
            continue
        if process.is_alive((conversation := unpack(packed)).driver.process):
            yield conversation
        else:
            scratch.remove()


def arrive(new: Conversation) -> Conversation | None:
    """Note that a conversation is open. Returns the only one that it could have replaced, if there is one."""
    driver = new.driver
    candidates = [
        other
        for other in _present()
        if (other.driver.process, other.folder) == (driver.process, new.folder)
        and not other.driver.is_same(driver)
        # Codex allows no /clear during a turn.
        and turns.latest_turn(other.driver.log, Scratch(other.driver.conversation)).ended_at
    ]
    Scratch(driver.conversation).write(PRESENT, pack(new))
    return candidates[0] if len(candidates) == 1 else None
