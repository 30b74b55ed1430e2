"""Claude Code, as the engine sees it."""

from __future__ import annotations

import os

from goalkeeper.engine.host import Host
from goalkeeper.hosts.claude import transcript
from goalkeeper.system.process import pid_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from goalkeeper.core.goal import Driver
    from goalkeeper.engine.host import Activity

TOOL_PREFIX = "mcp__plugin_goalkeeper_goal__"
AUDITOR = "goalkeeper:goal-auditor"
# The prompt that starts a turn for us. What the agent is to do comes with it, from the prompt's hook.
WAKE_UP = "goalkeeper wake-up"


class ClaudeCode(Host):
    name = "claude"
    title = "Claude Code"
    command = transcript.COMMAND
    start_auditor = (
        f'Now start the auditor: call the Agent tool with subagent_type "{AUDITOR}" and any prompt.'
    )
    toolless_limit = 8

    def tool(self, name: str) -> str:
        return TOOL_PREFIX + name

    def follow(self, driver: Driver) -> Mapping[str, Any]:
        return transcript.bookmark(driver)

    def read(self, driver: Driver, trail: Mapping[str, Any] | None) -> Activity:
        return transcript.read(driver, trail or transcript.bookmark(driver))

    def owns_this_shell(self, driver: Driver) -> bool:
        named = (os.environ.get("CLAUDE_PID"), os.environ.get("CLAUDE_CODE_SESSION_ID"))
        return named == (str(pid_of(driver.process)), driver.conversation)


HOST = ClaudeCode()
