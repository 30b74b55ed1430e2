"""One function for each hook event: the event in, the engine's reply out as Codex's JSON."""

from __future__ import annotations

import time

from goalkeeper.core.facts import TurnEnd
from goalkeeper.core.step import HALT, PROCEED
from goalkeeper.engine.host import Reply
from goalkeeper.hosts.codex import brake, payloads, rounds, turns
from goalkeeper.hosts.codex.event import keep
from goalkeeper.hosts.codex.host import TOOL_PREFIX
from goalkeeper.hosts.codex.scratch import DRIVING, WATCHER, Scratch
from goalkeeper.hosts.hook_output import dropped_prompt, output, relaying
from goalkeeper.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from goalkeeper.hosts.codex.event import Event
    from goalkeeper.hosts.hook_output import Output

# Each event imports the part of the engine that it needs: a hook pays for every import on every call.

_ANSWERED = "goalkeeper has answered that message itself. Don't act on it or reply to it."
_BUILT_IN_GOAL = "Codex's built-in goal took over; end that one with /goal clear"
_UNRECORDED = "Codex keeps no record of this conversation, so it can't have a goal. Use an ordinary one."
_ONE_GOAL = "goalkeeper already holds this conversation to a goal, so don't create another."


def _follow_goal(event: Event) -> None:
    """Set the frequent hooks and the watcher to work, or let them rest, as the goal now needs."""
    goal = event.goal()
    if goal and (goal.open or goal.attached):
        event.scratch.write(DRIVING, "yes")
    else:
        event.scratch.take(DRIVING)
    if not goal or goal.running or not goal.attached:
        brake.release(event)
    if (
        goal
        and goal.attached
        and not (process.is_alive(event.scratch.read(WATCHER)) or event.is_in_codex_exec())
    ):
        from goalkeeper.hosts.codex import watcher

        watcher.start(event)


def _session_start(event: Event) -> Output:
    """In a terminal this waits for the conversation's next prompt."""
    if event.agent:
        return {}
    from goalkeeper.engine import conversations
    from goalkeeper.hosts.codex import presence

    source, earlier = event.payload.get("source"), presence.arrive(event.conversation)
    if source == "compact":
        reply = conversations.compacted(event.engine, event.conversation)
    elif source == "clear" and earlier:
        reply = conversations.cleared(event.engine, event.conversation, earlier)
        Scratch(earlier.driver.conversation).remove()
    else:
        reply = conversations.opened(event.engine, event.conversation)
    return output(event.payload, reply)


def _session_end(event: Event) -> Output:
    from goalkeeper.engine import conversations
    from goalkeeper.hosts.codex import watcher

    if not event.agent:
        watcher.account_for_ended_turn(event.engine, event.conversation)
        conversations.closed(event.engine, event.conversation)
        event.scratch.remove()
    return {}


def _prompt(event: Event) -> Output:
    prompt = event.payload.get("prompt") or ""
    arguments = payloads.command_arguments(prompt)
    if event.agent or (arguments is None and not event.engine.has_state()):
        return {}
    if arguments is not None:
        return _command(event, arguments)
    from goalkeeper.engine import conversations
    from goalkeeper.hosts.codex import watcher

    if prompt in (watcher.WAKE_UP, watcher.SUBAGENTS_DONE, watcher.NEWS):
        reply = Reply() if prompt == watcher.NEWS else _woken(event, prompt)
        return _answer(event, reply, wanted=reply.action == PROCEED)
    reply = conversations.user_wrote(event.engine, event.conversation, prompt)
    return _answer(event, reply, wanted=reply.action != HALT)


def _command(event: Event, arguments: str) -> Output:
    from goalkeeper.commands.dispatch import typed

    if not (event.log or event.is_in_codex_exec()):
        # With no rollout, nothing would show that a turn had failed.
        return _answer(event, Reply(to_user=_UNRECORDED), wanted=False)
    # Before the goal can start, so that it is never left running unwatched.
    event.scratch.write(DRIVING, "yes")
    reply = typed(event.engine, event.conversation, arguments)
    return _answer(event, reply, wanted=reply.action == PROCEED)


def _woken(event: Event, message: str) -> Reply:
    from goalkeeper.engine.waking import woken
    from goalkeeper.hosts.codex.watcher import WAKE_UP

    planning = turns.latest_turn(event.log, event.scratch).planning
    return woken(event.engine, event.conversation, ours=message == WAKE_UP, planning=planning)


def _answer(event: Event, reply: Reply, *, wanted: bool) -> Output:
    """`wanted` is whether the prompt should reach the model."""
    reply = event.with_kept(reply)
    rounds.end(event)
    _follow_goal(event)
    if wanted:
        return output(event.payload, reply)
    if not turns.is_under_way(event.log, event.scratch):
        return dropped_prompt(reply.replace(to_user=reply.to_user or "goalkeeper: nothing to do."))
    # Dropping a prompt that was typed during a turn would end the turn, and the loop with it.
    return output(event.payload, reply.then(Reply(to_agent=_ANSWERED)).then(rounds.report(event, [])))


def _before_request(event: Event) -> Output:
    if not event.agent and turns.latest_turn(event.log, event.scratch).trigger == "goal":
        from goalkeeper.engine.conversations import stood_down

        keep(event.scratch, stood_down(event.engine, event.conversation, _BUILT_IN_GOAL))
        brake.release(event)
    elif event.payload.get("kind") == "sampling":
        rounds.begin(event)
        brake.before_request(event)
    return {}


def _before_tool(event: Event) -> Output:
    name = event.payload["tool_name"]
    if brake.is_engaged(event):
        return _deny(event, brake.denial(event))
    if name == "create_goal" and (goal := event.goal()) and goal.running:
        # Its loop has no end of ours, and would carry on once our budget had run out.
        return _deny(event, Reply(to_agent=_ONE_GOAL))
    if not name.startswith(TOOL_PREFIX):
        return {}
    result = _call_tool(event, name.removeprefix(TOOL_PREFIX))
    # Reported here, since PostToolUse doesn't fire for a refusal.
    ruling = rounds.report(event, [payloads.tool_call(event.payload)])
    said = event.with_kept(Reply(to_user=result.to_user).then(ruling))
    return output(event.payload, said, **relaying(event.payload, result))


def _deny(event: Event, reply: Reply) -> Output:
    said = event.with_kept(Reply(to_user=reply.to_user)).replace(to_agent="")
    return output(event.payload, said, permissionDecision="deny", permissionDecisionReason=reply.to_agent)


def _call_tool(event: Event, tool: str) -> Reply:
    from goalkeeper.engine import tools

    def call() -> Reply:
        arguments, cwd = event.payload.get("tool_input") or {}, event.payload["cwd"]
        return tools.call(
            event.engine, event.conversation, tool, arguments, subagent=bool(event.agent), cwd=cwd
        )

    if tool != "complete" or event.agent:
        return call()
    from goalkeeper.hosts.codex.auditor import claim_with_audit

    return claim_with_audit(event, call)


def _after_tool(event: Event) -> Output:
    payload = event.payload
    if payload["tool_name"].startswith(TOOL_PREFIX):
        return {}
    call = payloads.tool_call(payload)
    if call.name == "Bash" and (goal := event.goal()) and goal.attached:
        from goalkeeper.engine.evidence import command_ran

        command_ran(event.engine, event.conversation, call.label, payloads.command_outcome(payload))
    return output(payload, event.with_kept(rounds.report(event, [call])))


def _stop(event: Event) -> Output:
    event.engine.expect_scan(event.conversation)
    from goalkeeper.engine.loop import turn_ended

    rounds.end(event)
    goal = event.goal()
    trail = event.engine.look(goal.id, event.conversation).goal.trail if goal else None
    end = TurnEnd(
        last_message=event.payload.get("last_assistant_message") or "",
        planning=turns.latest_turn(event.log, event.scratch).planning,
        running_subagents=turns.running_subagents(event.conversation.driver.conversation, trail),
    )
    reply = event.with_kept(turn_ended(event.engine, event.conversation, end))
    if reply.action != PROCEED and event.is_in_codex_exec():
        reply = reply.then(_sit_out_wait(event))
    said = output(event.payload, Reply(to_user=reply.to_user))
    _follow_goal(event)
    return {"decision": "block", "reason": reply.to_agent, **said} if reply.action == PROCEED else said


def _sit_out_wait(event: Event) -> Reply:
    """`codex exec` exits with its turn, so the turn stays open until the wait is over."""
    from goalkeeper.hosts.codex import watcher

    while (goal := event.goal()) and goal.running and goal.wake and not goal.turn:
        # A supervisor starts Codex again in time, but no subagent would survive that.
        is_supervised = process.is_alive(goal.supervisor) and goal.reason != "background"
        if is_supervised or not process.is_alive(event.conversation.driver.process):
            break
        if message := watcher.due_message(event.engine, event.conversation):
            return _woken(event, message)
        time.sleep(watcher.POLL_SECONDS)
    return Reply()


def _interrupt(event: Event) -> Output:
    from goalkeeper.engine.conversations import closed

    if event.agent:
        return {}
    rounds.end(event)
    reply = event.with_kept(closed(event.engine, event.conversation, "you interrupted it"))
    return output(event.payload, Reply(to_user=reply.to_user))


HANDLERS: dict[str, Callable[[Event], Output]] = {
    "SessionStart": _session_start,
    "SessionEnd": _session_end,
    "UserPromptSubmit": _prompt,
    "PreModelRequest": _before_request,
    "PreToolUse": _before_tool,
    "PostToolUse": _after_tool,
    "Stop": _stop,
    "Interrupt": _interrupt,
}
