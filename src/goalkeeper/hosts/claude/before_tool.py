"""PreToolUse: does the work of our own tools, and steps in on three of the host's."""

from __future__ import annotations

from goalkeeper.engine.host import Reply
from goalkeeper.hosts.claude.host import AUDITOR, TOOL_PREFIX
from goalkeeper.hosts.claude.output import output, tool_result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation
    from goalkeeper.hosts.hook_output import Output, Payload


def handle(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    name = payload["tool_name"]
    handler = _own_tool if name.startswith(TOOL_PREFIX) else _HOST_TOOLS.get(name)
    return handler(engine, conversation, payload) if handler else {}


def _own_tool(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    from goalkeeper.engine import tools

    tool, arguments = payload["tool_name"].removeprefix(TOOL_PREFIX), payload.get("tool_input") or {}
    subagent = bool(payload.get("agent_id"))
    reply = tools.call(engine, conversation, tool, arguments, subagent=subagent, cwd=payload["cwd"])
    return tool_result(payload, reply)


def _before_subagent(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    """Nothing of the worker's reaches the auditor: not its prompt, nor its choice of model."""
    from goalkeeper.engine.evidence import brief_auditor

    arguments = payload["tool_input"]
    if arguments.get("subagent_type") not in (AUDITOR, AUDITOR.partition(":")[2]):
        return {}
    reply = brief_auditor(engine, conversation)
    if not reply.to_agent:
        return {}
    kept = {key: arguments[key] for key in ("run_in_background",) if key in arguments}
    briefed = {"subagent_type": AUDITOR, "description": "Audit the goal", "prompt": reply.to_agent, **kept}
    return output(payload, reply.replace(to_agent=""), updatedInput=briefed)


def _before_message(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    """Nor may anything reach it later. An agent has many addresses, so all messages wait."""
    goal = engine.goal_of(conversation)
    if not (goal and goal.running and goal.audit and goal.audit.stage in ("briefed", "running")):
        return {}
    why = "No messages to agents while the goal's auditor is at work. Wait for its verdict."
    return output(payload, Reply(), permissionDecision="deny", permissionDecisionReason=why)


def _before_read(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    """A long objective's file is outside the project, where reading needs the user's leave."""
    from goalkeeper.engine.speech import objective_file

    goal = engine.goal_of(conversation)
    is_objective = goal and payload["tool_input"].get("file_path") == objective_file(engine.home, goal)
    return output(payload, Reply(), permissionDecision="allow") if is_objective else {}


_HOST_TOOLS = {
    "Agent": _before_subagent,
    "Task": _before_subagent,
    "SendMessage": _before_message,
    "Read": _before_read,
}
