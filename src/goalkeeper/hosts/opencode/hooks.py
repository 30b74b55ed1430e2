"""One function for each hook. OpenCode waits for them, and `plugin/server.js` applies what they return."""

from __future__ import annotations

import threading

from goalkeeper.commands.dispatch import typed
from goalkeeper.core.control import says_stop
from goalkeeper.core.step import HALT, PROCEED, REFUSE
from goalkeeper.core.text import one_line
from goalkeeper.engine import conversations, evidence, loop, speech, tools, waking
from goalkeeper.engine.host import Reply
from goalkeeper.engine.inspection import CancelledError
from goalkeeper.hosts.opencode import records
from goalkeeper.hosts.opencode.host import AUDITOR, CONVERSATION_VARIABLE, HOST, TOOL_PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from goalkeeper.hosts.opencode.bridge import Json
    from goalkeeper.hosts.opencode.instance import Instance
    from goalkeeper.hosts.opencode.session import Session

_SECONDS_UNTIL_NOTICE = 3
_STILL_AT_IT = f"Looking at the workspace and running the checks. {HOST.command} pause cancels that."
_UNTITLED = "New session - "


def _command(instance: Instance, session: Session, hook: Json) -> Json:
    """With no `parts` in the answer, no prompt is sent."""
    if session.agent:
        instance.toast(f"Type {HOST.command} in the main conversation, not in a subagent's.", "error")
        return {}
    if not session.opened:
        instance.take_back_goal(session)
    reply = _carry_out(instance, session, hook["arguments"])
    shown = records.for_user(f"{HOST.command} {one_line(hook['arguments'], 300)}\n\n{reply.to_user}")
    if reply.action == PROCEED:
        session.opened = True
        pasted = [part for part in hook["parts"] if part.get("url", "").startswith("data:")]
        return {"parts": [shown, records.for_agent(reply.to_agent), *pasted]}
    if _can_take_note(instance, session):
        _note(instance, session, shown)
    else:
        instance.toast(reply.to_user, "error" if reply.action == REFUSE else "info")
    return {}


def _carry_out(instance: Instance, session: Session, arguments: str) -> Reply:
    """While a new goal's checks run, OpenCode shows no sign of work and passes no Esc on."""
    pauses = session.pauses = session.pauses + says_stop(arguments)
    notice = threading.Timer(_SECONDS_UNTIL_NOTICE, instance.toast, [_STILL_AT_IT, "info"])
    notice.start()
    try:
        with instance.workers.aside(lambda: session.pauses != pauses):
            return typed(instance.engine, instance.conversation(session), arguments)
    except CancelledError as cancelled:
        return Reply(action=REFUSE, to_user=f"{cancelled} Nothing was changed.")
    finally:
        notice.cancel()


def _can_take_note(instance: Instance, session: Session) -> bool:
    """Even a message for the user alone costs a request if it lands in a run, and makes an undo final."""
    goal = instance.goal_of(session)
    if session.busy or instance.running_subagents(session) or (goal and (goal.running or goal.turn)):
        return False
    return not instance.api.ask("GET", session.url).get("revert")


def _note(instance: Instance, session: Session, part: Json) -> None:
    """Put a part into an idle session's transcript."""
    # `opencode run` prints only text that has an end time, and exits only on the idle event of the abort.
    now = int(instance.engine.now().wall * 1000)
    body = {**session.choices, "noReply": True, "parts": [{**part, "time": {"start": now, "end": now}}]}
    with instance.workers.aside():
        instance.api.ask("POST", f"{session.url}/message", body)
    session.has_note = True
    if not session.busy:
        instance.abort(session)


def _give_title(instance: Instance, session: Session, prompt: str) -> None:
    """OpenCode titles a session at its first message only, so a note before that leaves it with none."""
    session.has_note = False
    if prompt and instance.api.ask("GET", session.url)["title"].startswith(_UNTITLED):
        instance.api.ask("PATCH", session.url, {"title": one_line(prompt.partition("\n")[0], 80)})


def _prompt(instance: Instance, session: Session, hook: Json) -> Json:
    message, parts = hook["message"], hook["parts"]
    if session.agent:
        return _subagent_prompt(instance, session, message, parts)
    sender, text = records.sender(parts), records.typed_text(parts)
    if sender != "plugin" and not says_stop(text):
        _await_ruling(instance, session)
    session.take_prompt(message)
    if session.has_note and not all(part.get("ignored") for part in parts):
        _give_title(instance, session, text)
    engine, conversation = instance.engine, instance.conversation(session)
    if sender == "user":
        reply = instance.open(session)
        reply = reply.then(conversations.user_wrote(engine, conversation, text))
    elif sender == "task":
        reply = waking.woken(engine, conversation, ours=False, planning=session.planning)
    else:
        return {}
    instance.show(reply)
    if reply.action == HALT:
        return {"drop": True}
    if reply.to_agent:
        return {"parts": [*parts, records.after(parts, records.for_agent(reply.to_agent))]}
    return {}


def _await_ruling(instance: Instance, session: Session) -> None:
    """OpenCode is idle while the checks run at a turn's end, but the agent must not work beside them."""
    if ruling := session.ruling:
        HOST.holding.append(session.id)
        with instance.workers.aside():
            ruling.wait()
        HOST.holding.remove(session.id)


def _subagent_prompt(instance: Instance, session: Session, message: Json, parts: list[Json]) -> Json:
    """Nothing of the worker's reaches the auditor: not its prompt, an earlier context, or a later word."""
    session.take_prompt(message)
    session.auditing = False
    if message["agent"] != AUDITOR or instance.api.ask("GET", f"{session.url}/message?limit=1"):
        return {}
    engine, conversation = instance.engine, instance.conversation(session)
    brief = evidence.brief_auditor(engine, conversation)
    if not brief.to_agent:
        return {}
    session.auditing = True
    instance.show(brief.then(evidence.auditor_started(engine, conversation, session.id)))
    return {"parts": [records.after(parts, {"type": "text", "text": brief.to_agent})]}


def _step(instance: Instance, session: Session, hook: Json) -> Json:
    """A request is about to go out. `part` joins its last message, now and for good."""
    if session.compacting:
        # These are the messages to be summed up.
        return {}
    if hook["last"]["info"]["role"] == "assistant":
        session.take_calls({})
    if session.context_lost:
        session.context_lost = False
        _owe(instance, session, conversations.compacted(instance.engine, instance.conversation(session)))
    _rule_on_request(instance, session)
    if not session.owed or not (part := records.carrying(hook["last"], "\n\n".join(session.owed))):
        return {}
    session.owed = []
    instance.api.ask("PATCH", f"{session.url}/message/{part['messageID']}/part/{part['id']}", part)
    return {"part": part}


def _owe(instance: Instance, session: Session, reply: Reply) -> None:
    instance.show(reply)
    session.owed += filter(None, [reply.to_agent])


def _rule_on_request(instance: Instance, session: Session) -> None:
    calls, session.calls = session.calls, None
    if calls is None or instance.goal_of(session) is None:
        return
    conversation = instance.conversation(session)
    with instance.workers.aside(lambda: not session.busy):
        reply = loop.tools_ran(instance.engine, conversation, list(calls.values()), session.agent)
    _owe(instance, session, reply)
    if reply.action == HALT:
        instance.abort(session)


def _compacting(instance: Instance, session: Session, hook: Json) -> Json:
    _rule_on_request(instance, session)
    if not session.busy:
        return {}
    session.compacting = True
    goal = instance.goal_of(session)
    if session.agent or goal is None or not goal.running:
        return {}
    step = instance.engine.look(goal.id, instance.conversation(session))
    step.cue("keep_in_summary")
    step.cue("brief")
    return {"context": speech.reply(instance.engine, step, HOST).to_agent}


def _tool(instance: Instance, session: Session, hook: Json) -> Json:
    name, arguments = hook["tool"].removeprefix(TOOL_PREFIX), hook["arguments"]
    with instance.workers.aside(lambda: not session.busy):
        reply = tools.call(
            instance.engine,
            instance.conversation(session),
            name,
            arguments if isinstance(arguments, dict) else {},
            subagent=bool(session.agent),
            cwd=instance.folder,
        )
    instance.show(reply)
    return {"error" if reply.action == REFUSE else "output": reply.to_agent}


def _shell_starts(instance: Instance, session: Session, hook: Json) -> Json:
    return {"environment": {CONVERSATION_VARIABLE: session.root.id}}


def _shell_ran(instance: Instance, session: Session, hook: Json) -> Json:
    outcome = records.command_outcome(hook.get("metadata") or {})
    with instance.workers.aside():
        evidence.command_ran(instance.engine, instance.conversation(session), hook["command"], outcome)
    return {}


HANDLERS: dict[str, Callable[[Instance, Session, Json], Json]] = {
    "command": _command,
    "prompt": _prompt,
    "step": _step,
    "compacting": _compacting,
    "tool": _tool,
    "shell_starts": _shell_starts,
    "shell_ran": _shell_ran,
}
