"""OpenCode's messages and their parts, turned into the engine's facts and back."""

from __future__ import annotations

import json
import os

from goalkeeper.core.facts import Request, ToolCall
from goalkeeper.engine.tool_specs import TOOLS
from goalkeeper.hosts.amounts import amount, count
from goalkeeper.hosts.opencode.host import HOST, TOOL_PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from goalkeeper.hosts.opencode.bridge import Json

# Our key in the metadata of a part or a session.
MARK = "goalkeeper"
_EDITING_TOOLS = ("write", "edit")
_TASK_NOTIFICATION = "<task id="


def request(step_finish: Json, model: str, source: str) -> Request | None:
    """None where the provider gave no usage, for which OpenCode writes zeros. May raise `MISREAD`."""
    tokens = step_finish["tokens"]
    cache = tokens.get("cache") or {}
    counts = {
        "input": count(tokens["input"]),
        "cache_write": count(cache.get("write", 0)),
        "cache_read": count(cache.get("read", 0)),
        "output": count(tokens["output"]) + count(tokens.get("reasoning", 0)),
    }
    if not any(counts.values()):
        return None
    # Likewise, a cost of zero means that it has no price for the model.
    usd = amount(step_finish.get("cost") or 0) or None
    return Request(id=str(step_finish["id"]), model=str(model), source=source, usd=usd, **counts)


def is_finished_call(part: Json) -> bool:
    """Leaves out a tool that the provider ran by itself, in the middle of a reply."""
    finished = part["type"] == "tool" and part["state"]["status"] in ("completed", "error")
    return finished and not (part.get("metadata") or {}).get("providerExecuted")


def tool_call(part: Json, folder: str) -> ToolCall:
    name, state = part["tool"], part["state"]
    if name in map(HOST.tool, TOOLS):
        # Our own answers carry counters, which would make every call look new.
        return ToolCall(name=name.removeprefix(TOOL_PREFIX), input="", result="")
    # The caption that the model gives a call is not part of what it does.
    arguments = {key: value for key, value in (state.get("input") or {}).items() if key != "description"}
    path = str(arguments.get("filePath") or "")
    edits = name in _EDITING_TOOLS and state["status"] == "completed"
    return ToolCall(
        name=name,
        input=json.dumps(arguments, sort_keys=True),
        result=state.get("output") or state.get("error") or "",
        label=str(arguments.get("command") or path or arguments.get("pattern") or ""),
        edited=os.path.realpath(os.path.join(folder, path)) if edits else "",
    )


def command_outcome(metadata: Json) -> str:
    """A command that timed out or was aborted has an exit status of null."""
    if "exit" not in metadata:
        return "unknown"
    return "passed" if metadata["exit"] == 0 else "failed"


def sender(parts: Sequence[Json]) -> str:
    """Who a prompt is from: user, task (a background subagent has ended), or plugin, which includes us."""
    if any(MARK in (part.get("metadata") or {}) for part in parts):
        return "plugin"
    if any(not part.get("synthetic") and not part.get("ignored") for part in parts):
        return "user"
    return "task" if any(part.get("text", "").startswith(_TASK_NOTIFICATION) for part in parts) else "plugin"


def typed_text(parts: Sequence[Json]) -> str:
    return "\n".join(part["text"] for part in parts if part["type"] == "text" and not part.get("synthetic"))


def for_agent(text: str) -> Json:
    """A part that the model gets and the user doesn't see."""
    return {"type": "text", "text": text, "synthetic": True, "metadata": {MARK: True}}


def for_user(text: str) -> Json:
    """A part that the user sees and the model doesn't get."""
    return {"type": "text", "text": text, "ignored": True, "metadata": {MARK: True}}


def after(parts: Sequence[Json], new: Json) -> Json:
    """`new`, made a part of the same message. Parts are kept in the order of their ids."""
    last = max(parts, key=lambda part: part["id"])
    return {**new, "id": last["id"] + "0", "messageID": last["messageID"], "sessionID": last["sessionID"]}


def carrying(message: Json, text: str) -> Json | None:
    """A new or longer part that brings `text` to the model at the end of a message it has yet to answer."""
    if message["info"]["role"] == "user":
        return after(message["parts"], for_agent(text))
    for part in reversed(message["parts"]):
        if is_finished_call(part):
            state = part["state"]
            field = "output" if state["status"] == "completed" else "error"
            return {**part, "state": {**state, field: f"{state[field]}\n\n{text}"}}
    return None
