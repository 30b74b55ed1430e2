"""One function for each hook event: payload in, the engine's reply out as Claude Code's JSON."""

from __future__ import annotations

import json

from goalkeeper.core.step import HALT, PROCEED, REFUSE
from goalkeeper.engine.host import Reply
from goalkeeper.hosts.claude import payloads, scratch
from goalkeeper.hosts.claude.entry import RELAY
from goalkeeper.hosts.claude.host import AUDITOR, TOOL_PREFIX
from goalkeeper.hosts.claude.transcript import command_arguments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation
    from goalkeeper.hosts.claude.payloads import Payload

    Output = dict[str, Any]

# Each event imports the part of the engine that it needs: a hook pays for every import on every call.

WAKE_UP = "goalkeeper wake-up"
_WORKTREE_TOOLS = ("EnterWorktree", "ExitWorktree")


def output(payload: Payload, reply: Reply, **specific: object) -> Output:
    event = payload["hook_event_name"]
    if reply.to_agent:
        specific["additionalContext"] = reply.to_agent
    result: Output = {"hookSpecificOutput": {"hookEventName": event, **specific}} if specific else {}
    if reply.to_user:
        result["systemMessage"] = reply.to_user
    if reply.alert:
        result["terminalSequence"] = f"\x1b]9;goalkeeper: {reply.alert}\x07\x07"
    return result


def instead_of_prompt(payload: Payload, reply: Reply) -> Output:
    """Answer the user with no model request."""
    rest = output(payload, Reply(alert=reply.alert), suppressOriginalPrompt=True)
    return {"decision": "block", "reason": reply.to_user or "goalkeeper: the goal has stopped.", **rest}


def _watch(conversation: Conversation) -> None:
    driver = conversation.driver
    scratch.write(scratch.DRIVING, json.dumps({"conversation": driver.conversation, "log": driver.log}))


def watched(conversation: Conversation) -> Conversation:
    """The conversation that this process last had a goal in. `/clear` changes its id."""
    return conversation.replace(
        driver=conversation.driver.replace(**json.loads(scratch.read(scratch.DRIVING) or "{}"))
    )


def _watch_while_needed(engine: Engine, conversation: Conversation) -> None:
    goal = engine.goal_of(conversation)
    if goal and (goal.open or goal.attached):
        _watch(conversation)
    else:
        scratch.remove_all()


def _session_start(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    if not engine.has_state():
        return {}
    from goalkeeper.engine import conversations

    if payload.get("source") == "compact":
        reply = conversations.compacted(engine, conversation)
    elif payload.get("source") == "clear":
        reply = conversations.cleared(engine, conversation, watched(conversation))
    else:
        reply = conversations.opened(engine, conversation)
    _watch_while_needed(engine, conversation)
    return output(payload, reply)


def _session_end(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    from goalkeeper.engine import conversations, loop
    from goalkeeper.hosts.claude.failures import unreported_failure

    if payload.get("reason") == "clear":
        return {}
    goal = engine.goal_of(conversation)
    if goal and goal.turn and (failure := unreported_failure(payload, goal.turn.prompted_at)):
        loop.turn_failed(engine, conversation, failure)
    conversations.closed(engine, conversation)
    scratch.remove_all()
    return {}


def _command(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    from goalkeeper.commands.dispatch import typed

    # Before the goal can start, so that it is never left running unwatched.
    _watch(conversation)
    reply = typed(engine, conversation, payload.get("command_args") or "")
    _watch_while_needed(engine, conversation)
    return output(payload, reply) if reply.action == PROCEED else instead_of_prompt(payload, reply)


def _prompt(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    from goalkeeper.engine import conversations, loop
    from goalkeeper.hosts.claude import origins

    if payload.get("agent_id"):
        return {}
    prompt, origin = payload.get("prompt") or "", origins.origin(payload)
    if origin == origins.QUOTA_RESET:
        reply = conversations.host_resumed(engine, conversation)
    elif origin != origins.USER:
        ours = origin == origins.WAKER
        reply = loop.woken(engine, conversation, ours=ours, planning=payloads.is_planning(payload))
    elif command_arguments(prompt) is None:
        reply = conversations.user_wrote(engine, conversation, prompt)
    else:
        return {}
    _watch_while_needed(engine, conversation)
    return instead_of_prompt(payload, reply) if reply.action == HALT else output(payload, reply)


def _before_tool(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    name = payload["tool_name"]
    handler = _own_tool if name.startswith(TOOL_PREFIX) else _BEFORE_TOOL.get(name)
    return handler(engine, conversation, payload) if handler else {}


def _own_tool(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    """The work is done here and not in the tool server: Esc ends a hook, and no host timeout does."""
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


_BEFORE_TOOL = {
    "Agent": _before_subagent,
    "Task": _before_subagent,
    "SendMessage": _before_message,
    "Read": _before_read,
}


def tool_result(payload: Payload, reply: Reply) -> Output:
    relayed = {RELAY: {"text": reply.to_agent, "refused": reply.action == REFUSE}}
    arguments = {**(payload.get("tool_input") or {}), **relayed}
    return output(payload, reply.replace(to_agent=""), permissionDecision="allow", updatedInput=arguments)


def _after_command(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    from goalkeeper.engine.evidence import command_ran

    if command := (payload.get("tool_input") or {}).get("command"):
        command_ran(engine, conversation, command, payloads.command_outcome(payload))
    return {}


def _after_tools(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    from goalkeeper.engine.loop import tools_ran

    calls, agent = [payloads.tool_call(call) for call in payload["tool_calls"]], payload.get("agent_id") or ""
    reply = Reply()
    if not agent and any(
        call.name in _WORKTREE_TOOLS and payloads.TOOL_ERROR not in call.result for call in calls
    ):
        from goalkeeper.engine.conversations import moved

        reply = moved(engine, conversation, payload["cwd"])
    reply = reply.then(tools_ran(engine, conversation, calls, agent))
    if reply.action != HALT:
        return output(payload, reply)
    why = reply.to_user or "goalkeeper stopped this work."
    return {"continue": False, "stopReason": why, **output(payload, Reply(alert=reply.alert))}


def _subagent(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    from goalkeeper.engine import evidence

    if payload.get("agent_type") != AUDITOR:
        return {}
    if payload["hook_event_name"] == "SubagentStart":
        return output(payload, evidence.auditor_started(engine, conversation, payload["agent_id"]))
    report = payload.get("last_assistant_message") or ""
    return output(payload, evidence.auditor_finished(engine, conversation, payload["agent_id"], report))


def _stop(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    from goalkeeper.engine.loop import turn_ended

    reply = turn_ended(engine, conversation, payloads.turn_end(payload))
    if reply.action != PROCEED and not payloads.is_attended():
        from goalkeeper.hosts.claude.waker import sit_out_wait

        reply = reply.replace(to_agent="").then(sit_out_wait(engine, conversation))
    return output(payload, reply if reply.action == PROCEED else reply.replace(to_agent=""))


def _stop_failure(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    from goalkeeper.engine.loop import turn_failed
    from goalkeeper.hosts.claude.failures import reported_failure

    if payload.get("agent_id"):
        return {}
    if conversation.settle:
        conversation.settle()
    # The host shows none of this hook's output but the notification.
    return output(payload, Reply(alert=turn_failed(engine, conversation, reported_failure(payload)).alert))


HANDLERS: dict[str, Callable[[Engine, Conversation, Payload], Output]] = {
    "SessionStart": _session_start,
    "SessionEnd": _session_end,
    "UserPromptExpansion": _command,
    "UserPromptSubmit": _prompt,
    "PreToolUse": _before_tool,
    "PostToolUse": _after_command,
    "PostToolUseFailure": _after_command,
    "PostToolBatch": _after_tools,
    "SubagentStart": _subagent,
    "SubagentStop": _subagent,
    "Stop": _stop,
    "StopFailure": _stop_failure,
}
