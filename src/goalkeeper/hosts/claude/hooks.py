"""One function for each hook event: payload in, the engine's reply out as Claude Code's JSON."""

from __future__ import annotations

import json

from goalkeeper.core.step import HALT, PROCEED
from goalkeeper.engine.host import Reply
from goalkeeper.hosts.claude import payloads, scratch
from goalkeeper.hosts.claude.host import AUDITOR
from goalkeeper.hosts.claude.output import instead_of_prompt, instead_of_request, output
from goalkeeper.hosts.claude.transcript import command_arguments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation
    from goalkeeper.hosts.hook_output import Output, Payload

# Each event imports the part of the engine that it needs: a hook pays for every import on every call.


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
    from goalkeeper.engine import conversations, waking
    from goalkeeper.hosts.claude import origins

    if payload.get("agent_id"):
        return {}
    prompt, origin = payload.get("prompt") or "", origins.origin(payload)
    if origin == origins.QUOTA_RESET:
        reply = conversations.host_resumed(engine, conversation)
    elif origin != origins.USER:
        ours = origin == origins.WAKER
        reply = waking.woken(engine, conversation, ours=ours, planning=payloads.is_planning(payload))
    elif command_arguments(prompt) is None:
        reply = conversations.user_wrote(engine, conversation, prompt)
    else:
        return {}
    _watch_while_needed(engine, conversation)
    if reply.action != HALT:
        return output(payload, reply)
    # A message that is merely blocked goes back into the input box.
    return (instead_of_request if origin == origins.USER else instead_of_prompt)(payload, reply)


def _before_tool(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    from goalkeeper.hosts.claude import before_tool

    return before_tool.handle(engine, conversation, payload)


def _after_command(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    from goalkeeper.engine.evidence import command_ran

    if command := (payload.get("tool_input") or {}).get("command"):
        command_ran(engine, conversation, command, payloads.command_outcome(payload))
    return {}


def _after_tools(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    from goalkeeper.engine.loop import tools_ran

    calls, agent = [payloads.tool_call(call) for call in payload["tool_calls"]], payload.get("agent_id") or ""
    if any(call.schedules for call in calls):
        scratch.write(scratch.SCHEDULED, "yes")
    reply = Reply()
    if not agent and any(map(payloads.moves_conversation, calls)):
        from goalkeeper.engine.conversations import moved

        reply = moved(engine, conversation, payload["cwd"])
    reply = reply.then(tools_ran(engine, conversation, calls, agent))
    return instead_of_request(payload, reply) if reply.action == HALT else output(payload, reply)


def _subagent(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    from goalkeeper.engine import evidence

    if payload.get("agent_type") != AUDITOR:
        return {}
    if payload["hook_event_name"] == "SubagentStart":
        return output(payload, evidence.auditor_started(engine, conversation, payload["agent_id"]))
    report = payload.get("last_assistant_message") or ""
    return output(payload, evidence.auditor_finished(engine, conversation, payload["agent_id"], report))


def _stop(engine: Engine, conversation: Conversation, payload: Payload) -> Output:
    engine.expect_scan(conversation)
    from goalkeeper.engine.loop import turn_ended

    if payload.get("session_crons"):
        scratch.write(scratch.SCHEDULED, "yes")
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
