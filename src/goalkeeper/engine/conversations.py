"""Events in the life of a conversation: it opens, is prompted, loses its context, moves, closes."""

from __future__ import annotations

from goalkeeper.core import control, interruptions, progress
from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.engine import queue
from goalkeeper.engine.host import Reply
from goalkeeper.system.process import is_alive
from goalkeeper.workspace.project import project_root, same_repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from goalkeeper.core.goal import Goal
    from goalkeeper.core.step import Step
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation


def opened(engine: Engine, conversation: Conversation) -> Reply:
    """A conversation starts or is reloaded. It gets back a goal of its own, and is told of others."""
    if not engine.has_state():
        return Reply()
    driver = conversation.driver
    project = project_root(conversation.folder)
    queue.hold_stranded(engine, project)
    goals = engine.store.open_goals(project)
    orphans = [
        g
        for g in goals
        if driver.is_same(g.driver) or not engine.is_driver_alive(g) or _was_left(g, driver.process)
    ]
    own = next((g for g in orphans if g.driver and g.driver.conversation == driver.conversation), None)
    if own:

        def come_back(step: Step) -> None:
            if not driver.is_same(step.goal.driver):
                control.release(step)
            step.goal.driver, step.goal.unannounced = driver, True
            control.context_lost(step, idle=False)

        return engine.apply(own.id, come_back, conversation, driven=False)
    if not orphans:
        return Reply()

    def show(step: Step) -> None:
        from goalkeeper.core import text
        from goalkeeper.engine import view

        goal, command = step.goal, engine.find_host(driver.host).command
        state = f"{goal.status}/{goal.reason}"
        which = f" --goal {goal.id}" if len(goals) > 1 else ""
        latest = [entry.text for entry in engine.store.ledger(goal.id, last=12) if entry.kind == "turn"][-1:]
        used = ", ".join([*(meter["text"] for meter in view.meters(goal)), *latest])
        goal.unannounced = False
        step.cue("unfinished", state=state)
        step.notes.append(
            f'This project has an unfinished goal, {state}: "{text.one_line(goal.objective, 120)}" ({used}). '
            f"To take it over: {command} resume{which}"
        )

    return engine.apply(orphans[0].id, show, conversation, driven=False)


def _was_left(goal: Goal, process: str) -> bool:
    """The user switched from the goal's conversation to another in the same process."""
    return goal.driver is not None and goal.driver.process == process and not goal.running


def compacted(engine: Engine, conversation: Conversation) -> Reply:
    goal = engine.goal_of(conversation)
    if goal is None:
        return Reply()
    return engine.apply(goal.id, lambda step: control.context_lost(step, idle=False), conversation)


def cleared(engine: Engine, conversation: Conversation, earlier: Conversation) -> Reply:
    """The user emptied the conversation `earlier`, and the host goes on with it under a new id."""
    goal = engine.goal_of(earlier)
    if goal is None:
        return opened(engine, conversation)

    def decide(step: Step) -> None:
        step.goal.driver = conversation.driver
        control.context_lost(step, idle=True)
        if step.goal.open:
            step.goal.unannounced |= not step.goal.running

    return engine.apply(goal.id, decide, earlier)


def closed(engine: Engine, conversation: Conversation, cause: str = "") -> Reply:
    """The conversation ended or, with a `cause`, its turn was interrupted."""
    goal = engine.goal_of(conversation)
    # A supervisor rules on its host's exit itself.
    if goal is None or not goal.attached or (not cause and is_alive(goal.supervisor)):
        return Reply()
    cause = cause or "its conversation was closed"
    return engine.apply(goal.id, lambda step: interruptions.interrupted(step, cause), conversation)


def stood_down(engine: Engine, conversation: Conversation, cause: str) -> Reply:
    """Another loop has taken the conversation over. Its work is neither charged nor cut short."""
    goal = engine.goal_of(conversation)
    if goal is None or not goal.attached:
        return Reply()

    def decide(step: Step) -> None:
        interruptions.interrupted(step, cause)
        control.let_go(step)

    return engine.apply(goal.id, decide, conversation)


def user_wrote(engine: Engine, conversation: Conversation, message: str) -> Reply:
    """A message from the user, as opposed to a command of ours or a prompt from the host."""
    return _prompted(
        engine, conversation, message, lambda step, trail: control.user_wrote(step, message, trail)
    )


def host_resumed(engine: Engine, conversation: Conversation) -> Reply:
    """The host prompts the agent by itself after a quota reset."""
    return _prompted(engine, conversation, "", control.host_resumed)


def _prompted(
    engine: Engine,
    conversation: Conversation,
    message: str,
    rule: Callable[[Step, Mapping[str, Any] | None], None],
) -> Reply:
    goal = engine.goal_of(conversation)
    if goal is None:
        return Reply()
    goal = engine.look(goal.id, conversation).goal
    digest, trail, before, held = None, None, Reply(), Reply()
    following = queue.queue_behind(engine, goal) if goal.verdict and goal.reason != "tests" else []
    if goal.closing and following and not control.says_stop(message):
        return Reply()  # The turn's end is near, and starts the next goal.
    if goal.closing:
        from goalkeeper.engine.gates import judge_again

        # What the agent does from here on is at the user's word.
        before = judge_again(engine, conversation, goal)
    if following and engine.load(goal.id).verdict:
        held = queue.hold(engine, following[0], conversation)
    if control.is_resumed_by(goal, message):
        from goalkeeper.engine import baseline

        trail = engine.host_of(goal).follow(conversation.driver)
        try:
            digest = baseline.note_resume(engine, goal, goal.stopped_at or 0)
        except GoalkeeperError as error:
            reply = engine.apply(goal.id, control.let_go, conversation)
            return reply.then(Reply(to_user=f"The goal stays paused. {error}"))

    def decide(step: Step) -> None:
        rule(step, trail)
        if digest is not None:
            progress.see_content(step, digest)

    return before.then(engine.apply(goal.id, decide, conversation)).then(held)


def moved(engine: Engine, conversation: Conversation, folder: str) -> Reply:
    """The host itself moved the conversation. If to another worktree, the goal's root follows."""
    goal, root = engine.goal_of(conversation), project_root(folder)
    if goal is None or not goal.open or root == goal.root or not same_repository(goal.root, root):
        return Reply()
    from goalkeeper.engine import baseline

    # How the two worktrees differ is not the agent's doing.
    baseline.note_stop(engine, goal)
    digest = baseline.note_resume(engine, goal.replace(root=root), 0)

    def decide(step: Step) -> None:
        step.goal.root = root
        progress.see_content(step, digest)
        step.record("root", f"moved to the worktree {root}")

    return engine.apply(goal.id, decide, conversation)
