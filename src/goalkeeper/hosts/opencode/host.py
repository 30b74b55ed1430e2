"""OpenCode, as the engine sees it."""

from __future__ import annotations

import os

from goalkeeper.engine.host import Activity, Host
from goalkeeper.system.process import pid_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from goalkeeper.core.goal import Driver

TOOL_PREFIX = "goal_"
AUDITOR = "goal-auditor"
# Tells a command in an agent's shell which of the process's conversations it is in.
CONVERSATION_VARIABLE = "GOALKEEPER_OPENCODE_SESSION"


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"
    command = "/goal"
    start_auditor = (
        f'Now start the auditor: call the task tool with subagent_type "{AUDITOR}" and any prompt.'
    )
    reports_cost = True

    def __init__(self) -> None:
        # A conversation's id for each prompt that the plugin is holding back until its checks are done.
        self.holding: list[str] = []

    def tool(self, name: str) -> str:
        return TOOL_PREFIX + name

    def read(self, driver: Driver, trail: Mapping[str, Any] | None) -> Activity:
        return Activity(trail=trail, held=[None] * self.holding.count(driver.conversation))

    def owns_this_shell(self, driver: Driver) -> bool:
        named = (os.environ.get("OPENCODE_PID"), os.environ.get(CONVERSATION_VARIABLE))
        return named == (str(pid_of(driver.process)), driver.conversation)

    def disowns_this_shell(self, driver: Driver) -> bool:
        return os.environ.get(CONVERSATION_VARIABLE, driver.conversation) != driver.conversation


HOST = OpenCode()
