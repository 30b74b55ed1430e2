"""Codex, as the engine sees it."""

from __future__ import annotations

import os

from goalkeeper.engine.host import Host
from goalkeeper.hosts.codex import activity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from goalkeeper.core.goal import Driver
    from goalkeeper.engine.host import Activity

PROGRAM = "codex"
SERVER = "goalkeeper"
TOOL_PREFIX = f"mcp__{SERVER}__"


class Codex(Host):
    name = "codex"
    title = "Codex"
    command = "$goalkeeper:goal"
    start_auditor = "The auditor gave no verdict, and starts again with your next claim."

    def tool(self, name: str) -> str:
        # Code-mode models are shown no MCP tools, and need the name that their JavaScript calls.
        return f"tools.{TOOL_PREFIX}{name}"

    def follow(self, driver: Driver) -> Mapping[str, Any]:
        return activity.bookmark(driver.log)

    def read(self, driver: Driver, trail: Mapping[str, Any] | None) -> Activity:
        return activity.read(driver.log, trail or activity.bookmark(driver.log))

    def owns_this_shell(self, driver: Driver) -> bool:
        # The user's `!command` has the conversation's id too, but belongs to no tool call.
        return (
            os.environ.get("CODEX_SESSION_ID") == driver.conversation and "CODEX_TOOL_CALL_ID" in os.environ
        )

    def disowns_this_shell(self, driver: Driver) -> bool:
        return "CODEX_THREAD_ID" in os.environ and not self.owns_this_shell(driver)


HOST = Codex()
