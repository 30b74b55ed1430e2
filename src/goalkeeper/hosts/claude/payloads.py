"""Claude Code's hook payloads, turned into the engine's facts."""

from __future__ import annotations

import json
import os
import time

from goalkeeper.core.facts import ToolCall, TurnEnd
from goalkeeper.core.goal import Driver
from goalkeeper.engine.host import Conversation
from goalkeeper.hosts.claude.host import HOST, TOOL_PREFIX
from goalkeeper.system.process import identify, parent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    Payload = Mapping[str, Any]

_TOOL_ERROR = "<tool_use_error>"
_EDITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_SCHEDULING_TOOLS = ("CronCreate", "ScheduleWakeup")
_WORKTREE_TOOLS = ("EnterWorktree", "ExitWorktree")
_AGENT_TASKS = ("subagent", "workflow")


def host_pid() -> int:
    return int(os.environ.get("CLAUDE_PID") or parent())


def conversation(payload: Payload) -> Conversation:
    began, pid = time.time(), host_pid()

    def settle() -> None:
        from goalkeeper.hosts.claude.flush import wait_for_reply

        wait_for_reply(payload, began)

    driver = Driver(
        host=HOST.name,
        process=identify(pid) or f"{pid}:",
        conversation=payload["session_id"],
        log=payload.get("transcript_path") or "",
        prompt=payload.get("prompt_id") or "",
    )
    return Conversation(driver=driver, folder=_folder(payload["cwd"], driver.log), settle=settle)


def _folder(cwd: str, log: str) -> str:
    """Where the host has put the conversation: the folder that it was started in, or a worktree.

    `cwd` also follows the agent's `cd`, and CLAUDE_PROJECT_DIR follows nothing. But the transcript is
    filed under the folder's name.
    """
    filed_under, folder = os.path.basename(os.path.dirname(log)), cwd
    while "".join(c if c.isascii() and c.isalnum() else "-" for c in folder) != filed_under:
        if folder == os.path.dirname(folder):
            return os.environ.get("CLAUDE_PROJECT_DIR") or cwd
        folder = os.path.dirname(folder)
    return folder


def is_attended() -> bool:
    """Whether the host stays open for a user while the agent is idle, which `claude -p` doesn't."""
    attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
    return attended == "1" if attended else os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli"


def is_planning(payload: Payload) -> bool:
    return payload.get("permission_mode") == "plan"


def tool_call(call: Payload) -> ToolCall:
    name, given = str(call.get("tool_name")), call.get("tool_input")
    # The caption that the model gives a call is not part of what it does.
    arguments = (
        {key: value for key, value in given.items() if key != "description"}
        if isinstance(given, dict)
        else {}
    )
    response = call.get("tool_response")
    result = response if isinstance(response, str) else json.dumps(response)
    if name.startswith(TOOL_PREFIX):
        # Our own answers carry counters, which would make every call look new.
        return ToolCall(name=name.removeprefix(TOOL_PREFIX), input="", result="")
    path = str(arguments.get("file_path") or arguments.get("notebook_path") or "")
    edits = name in _EDITING_TOOLS and _TOOL_ERROR not in result and os.path.exists(path)
    return ToolCall(
        name=name,
        input=json.dumps(arguments, sort_keys=True),
        result=result,
        label=str(arguments.get("command") or path or arguments.get("pattern") or ""),
        edited=os.path.realpath(path) if edits else "",
        schedules=name in _SCHEDULING_TOOLS,
    )


def moves_conversation(call: ToolCall) -> bool:
    return call.name in _WORKTREE_TOOLS and _TOOL_ERROR not in call.result


def turn_end(payload: Payload) -> TurnEnd:
    tasks = payload.get("background_tasks") or ()
    fire_times = [
        cron["next_fire_at"] / 1000 for cron in payload.get("session_crons") or () if cron.get("next_fire_at")
    ]
    return TurnEnd(
        last_message=payload.get("last_assistant_message") or "",
        planning=is_planning(payload),
        running_subagents=sum(
            task.get("type") in _AGENT_TASKS and task.get("status") in ("running", "pending")
            for task in tasks
        ),
        next_wake_up=min(fire_times, default=None),
    )


def command_outcome(payload: Payload) -> str:
    """PostToolUse is not success: it also fires for `grep` finding nothing, and for a job still running."""
    response = payload.get("tool_response")
    if payload["hook_event_name"] == "PostToolUseFailure":
        return "failed"
    if not isinstance(response, dict):
        return "unknown"
    if response.get("backgroundTaskId"):
        return "running"
    return "failed" if response.get("returnCodeInterpretation") or response.get("interrupted") else "passed"
