"""Any program that takes a prompt on stdin, as the engine sees it. Its tools are our shell commands."""

from __future__ import annotations

import os

from goalkeeper.engine.host import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.goal import Driver

# Set for the program, so that its shell is known even where a sandbox hides its ancestors.
CONVERSATION_VARIABLE = "GOALKEEPER_CONVERSATION"
_ARGUMENTS = {
    "complete": ' --evidence "<a line per requirement>"',
    "block": ' --reason "…"',
    "wait": ' --reason "…" --seconds N',
}


class Program(Host):
    name = "command"
    title = "the --agent-cmd program"
    reports_usage = False

    def tool(self, name: str) -> str:
        return f"`goalkeeper {name}{_ARGUMENTS.get(name, '')}`"

    def owns_this_shell(self, driver: Driver) -> bool:
        return os.environ.get(CONVERSATION_VARIABLE) == driver.conversation


HOST = Program()
