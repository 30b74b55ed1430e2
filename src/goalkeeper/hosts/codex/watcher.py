"""Looks after a running goal between Codex's hooks, none of which fires after a failed turn or when idle."""

from __future__ import annotations

import time

from goalkeeper.engine import conversations, loop, waking
from goalkeeper.engine.host import Reply
from goalkeeper.hosts.codex import turns
from goalkeeper.hosts.codex.event import keep
from goalkeeper.hosts.codex.host import PROGRAM
from goalkeeper.hosts.codex.scratch import DRIVING, WATCHER, Scratch
from goalkeeper.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation
    from goalkeeper.hosts.codex.event import Event

# What we put in the conversation's queue. The prompt hook adds the continuation, or drops the message.
WAKE_UP = "goalkeeper: back to the goal"
SUBAGENTS_DONE = "goalkeeper: the subagents have finished"
NEWS = "goalkeeper: news of the goal"

POLL_SECONDS = 0.3
_RESTING_POLL_SECONDS = 2
# Without its daemon, Codex looks at the queue every ten seconds.
_DELIVERY_SECONDS = 60
_CUT_OFF = "Codex ended the turn without asking goalkeeper"


def start(event: Event) -> None:
    import subprocess

    from goalkeeper.hosts.codex import plugin, presence

    watcher = subprocess.Popen(
        [*plugin.command_line("watch"), presence.pack(event.conversation)],
        cwd=event.engine.home,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    event.scratch.write(WATCHER, process.identify(watcher.pid))


def due_message(engine: Engine, conversation: Conversation) -> str:
    """What to wake the idle agent with, if its wait is over."""
    if waking.wake_due(engine, conversation):
        return WAKE_UP
    goal = engine.goal_of(conversation)
    if (
        goal
        and goal.reason == "background"
        and not turns.running_subagents(conversation.driver.conversation, goal.trail)
    ):
        return SUBAGENTS_DONE
    return ""


def _latest_turn(conversation: Conversation) -> turns.Turn:
    return turns.latest_turn(conversation.driver.log, Scratch(conversation.driver.conversation))


def account_for_ended_turn(engine: Engine, conversation: Conversation) -> Reply:
    """Tell the engine if a turn that it takes to be running is over."""
    # Read before the goal: a Stop hook has saved its ruling by the time that Codex records the end.
    turn, goal = _latest_turn(conversation), engine.goal_of(conversation)
    if not (goal and goal.turn and turn.ended_at and turn.ended_at >= goal.turn.prompted_at):
        return Reply()
    if not turn.error:
        return conversations.closed(engine, conversation, _CUT_OFF)
    from goalkeeper.hosts.codex.failures import failure

    return loop.turn_failed(engine, conversation, failure(conversation.driver.log, turn.error))


def watch(engine: Engine, conversation: Conversation) -> None:
    scratch = Scratch(conversation.driver.conversation)
    try:
        while scratch.read(DRIVING) and process.is_alive(conversation.driver.process):
            goal = engine.goal_of(conversation)
            if not (goal and goal.attached):
                return
            _look_after(engine, conversation, scratch)
            # A goal that has stopped can be resumed from a terminal, with no hook to tell us.
            time.sleep(POLL_SECONDS if goal.running or goal.turn else _RESTING_POLL_SECONDS)
    except Exception as error:
        from goalkeeper.system.failures import explain

        keep(scratch, conversations.closed(engine, conversation, f"its watcher failed: {explain(error)}"))


def _look_after(engine: Engine, conversation: Conversation, scratch: Scratch) -> None:
    if news := account_for_ended_turn(engine, conversation).to_user:
        keep(scratch, Reply(to_user=news))
        _queue(conversation, NEWS)
    message = due_message(engine, conversation)
    if problem := message and (_queue(conversation, message) or _await_delivery(engine, conversation)):
        keep(scratch, conversations.closed(engine, conversation, f"it can't be woken: {problem}"))


def _queue(conversation: Conversation, message: str) -> str:
    """Returns the problem, if there is one."""
    import shutil
    import subprocess

    thread = conversation.driver.conversation
    try:
        done = subprocess.run(
            [shutil.which(PROGRAM) or PROGRAM, "queue", "--thread", thread, "--message", message],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_DELIVERY_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"`{PROGRAM} queue` failed: {error}"
    return f"`{PROGRAM} queue` failed: {done.stderr.strip()[-200:]}" if done.returncode else ""


def _await_delivery(engine: Engine, conversation: Conversation) -> str:
    """Returns the problem, if the goal stays asleep though Codex has nothing else to do."""

    def state() -> object:
        goal = engine.goal_of(conversation)
        return goal and (goal.status, goal.wake, goal.turn)

    goal = engine.goal_of(conversation)
    asleep, deadline = state(), time.monotonic() + _DELIVERY_SECONDS
    while goal and goal.wake and not goal.turn and state() == asleep:
        if _latest_turn(conversation).ended_at is None:
            deadline = time.monotonic() + _DELIVERY_SECONDS
        if time.monotonic() > deadline or not process.is_alive(conversation.driver.process):
            return "Codex didn't take up the message in its queue"
        time.sleep(POLL_SECONDS)
    return ""
