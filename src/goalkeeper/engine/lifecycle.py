"""Starting and resuming goals, whether the user asks or the queue moves up."""

from __future__ import annotations

import os

from goalkeeper.core import control, progress, prompting, status, text, waiting
from goalkeeper.core.errors import GoalkeeperError, RefusedError
from goalkeeper.core.record import Record
from goalkeeper.engine import baseline
from goalkeeper.engine.host import Reply
from goalkeeper.engine.inspection import run_checks
from goalkeeper.engine.queue import hand_queue_on, hold, options_of, queue_behind
from goalkeeper.workspace.git import Git, GitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from goalkeeper.core.facts import CheckResult
    from goalkeeper.core.goal import Driver, Goal
    from goalkeeper.core.step import Step
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation


class Preparation(Record):
    """What was found out, with no lock held, before a goal starts or takes new options."""

    options: Mapping[str, Any]
    results: Sequence[CheckResult] = ()
    unmatched_globs: Sequence[str] = ()
    # The workspace's digest, if the goal is about to run.
    digest: int | None = None

    def take(self, step: Step) -> None:
        goal = step.goal
        control.set_options(step, self.options)
        progress.take_results(goal, self.results)
        if self.digest is not None:
            progress.see_content(step, self.digest)
        if self.unmatched_globs:
            step.notes.append(f"No file matches --protect {text.some(self.unmatched_globs)} yet.")


def root_for(folder: str, project: str) -> str:
    """The project's root, unless its git ignores the starting folder and so would hide all the work."""
    folder = os.path.realpath(folder)
    if folder == project:
        return project
    try:
        Git(project, "check-ignore", "--quiet", os.path.join(folder, "")).output()
    except GitError:
        return project
    return folder


def create(engine: Engine, project: str, objective: str) -> Goal:
    return control.new_goal(os.urandom(4).hex(), project, objective, engine.now())


def prepare(
    engine: Engine, goal: Goal, options: Mapping[str, Any], conversation: Conversation | None, *, to_run: bool
) -> Preparation:
    """Refuse what can't work, run the new checks once, and bring the baseline up to date."""
    terms, budget = control.with_options(goal, options)
    wanted = goal.replace(terms=terms, budget=budget)
    if conversation:
        _require_support(engine, wanted, conversation)
    is_new = not goal.has_baseline and to_run
    # The user's changes are told apart first, before a check can write anything.
    stopped = to_run and not is_new and not goal.running and goal.turn is None
    digest = baseline.note_resume(engine, goal, goal.stopped_at or 0) if stopped else None

    added = [command for command in terms.checks if is_new or command not in goal.terms.checks]
    results = run_checks(engine, wanted, added)
    if missing := next((result for result in results if result.not_found), None):
        raise RefusedError(
            f"The check `{text.one_line(missing.command, 200)}` can't run: "
            f"{text.one_line(missing.excerpt, 300) or 'command not found'}. Nothing was changed."
        )
    unmatched: Sequence[str] = ()
    if is_new:
        unmatched, digest = baseline.record_start(engine, wanted), 0
    elif goal.has_baseline and (results or list(terms.protect) != list(goal.terms.protect)):
        unmatched = baseline.note_terms(engine, wanted)
        digest = engine.workspace(goal).scan().digest if results else digest
    return Preparation(options=options, results=results, unmatched_globs=unmatched, digest=digest)


def _require_support(engine: Engine, goal: Goal, conversation: Conversation) -> None:
    host = engine.find_host(conversation.driver.host)
    if goal.terms.audit and not host.start_auditor:
        raise RefusedError(f"{host.title} has no auditor. Use --no-audit, or another host.")
    for name in () if host.reports_usage else ("tokens", "usd"):
        if getattr(goal.budget, name) is not None:
            raise RefusedError(
                f"--{name} can't be kept, since {host.title} reports no usage. "
                f"Use --turns or --minutes, with --{name} none."
            )
    if goal.budget.usd is not None and not host.reports_cost and not goal.usage.usd:
        from goalkeeper.engine import pricing

        try:
            pricing.look_up("")
        except pricing.NoPriceTableError as error:
            raise RefusedError(
                f"No --usd here: {error}. Install the goalkeeper package, or use --tokens."
            ) from error


def _drive_here(engine: Engine, step: Step, driver: Driver, trail: Mapping[str, Any] | None) -> None:
    """Make a conversation drive the goal, in place of any other that it has."""
    control.require_room(step)
    other = engine.store.driven_by(driver)
    if other and other.id != step.goal.id:
        replace(engine, step, other)
    control.drive(step, driver, trail)


def _bookmark(engine: Engine, driver: Driver | None) -> Mapping[str, Any] | None:
    """Taken before the checks run, so that what the user types meanwhile is seen."""
    return engine.find_host(driver.host).follow(driver) if driver else None


def replace(engine: Engine, step: Step, other: Goal) -> None:
    """Send `other` to history if it is unfinished, and hand its queue on to the step's goal."""
    handed_on = other.open and step.goal.behind != other.id

    def give_way(old: Step) -> None:
        if handed_on:
            control.clear(old, f"replaced by goal {step.goal.id}")
        control.release(old)

    engine.apply(other.id, give_way)
    if handed_on:
        step.notes.append(
            f'The unfinished goal "{text.one_line(other.objective, 60)}" went to history; '
            f"resume --goal {other.id} brings it back."
        )
    if handed_on or status.frees_queue(other):
        hand_queue_on(engine, other.id, step.goal)


def start(
    engine: Engine,
    goal: Goal,
    options: Mapping[str, Any],
    conversation: Conversation | None,
    then: Callable[[Step], None] = lambda step: None,
    *,
    defer: bool = False,
) -> Reply:
    """Start a new or queued goal. With no conversation it is left ready for one.

    With `defer`, the agent is prompted by a wake-up and not at once.
    """
    trail = _bookmark(engine, conversation.driver if conversation else None)
    try:
        preparation = prepare(engine, goal, options, conversation, to_run=True)
    except GoalkeeperError:
        engine.store.shelf(goal.id).empty()
        raise

    status_before = goal.status

    def decide(step: Step) -> None:
        if step.goal.status != status_before:
            raise RefusedError(f"Goal {goal.id} has become {step.goal.status} meanwhile.")
        if goal.behind:
            hand_queue_on(engine, goal.behind, goal)
        preparation.take(step)
        step.goal.root, step.goal.has_baseline = goal.root, True
        step.record("start", f"started: {text.one_line(goal.objective, 80)}")
        if conversation:
            _drive_here(engine, step, conversation.driver, trail)
            (waiting.defer if defer else prompting.prompt)(step)
        else:
            control.park(step)
        then(step)

    return engine.apply(goal.id, decide, conversation, driven=False, new=goal)


def start_next(
    engine: Engine, finished: Goal, conversation: Conversation | None, *, defer: bool = False
) -> Reply:
    """Start the first goal in the queue behind one that has just finished."""
    if not status.frees_queue(finished) or not (queue := queue_behind(engine, finished)):
        return Reply()
    goal = queue[0].replace(root=finished.root)

    def take_over(step: Step) -> None:
        step.goal.supervisor = finished.supervisor
        step.notes.append(f'Next in the queue: "{text.one_line(goal.objective, 80)}"')

    try:
        return start(engine, goal, options_of(engine, goal), conversation, take_over, defer=defer)
    except GoalkeeperError as error:
        return hold(engine, goal, conversation, str(error))


def resume(
    engine: Engine, goal: Goal, options: Mapping[str, Any], conversation: Conversation | None
) -> Reply:
    """Run a goal again: in the conversation that asks, or from a terminal in the one that it has."""
    if not goal.has_baseline:
        return start(engine, goal, {**options_of(engine, goal), **options}, conversation)
    rehearsal = engine.look(goal.id, conversation)
    present = rehearsal.goal.replace()
    _require_resumable(present, conversation)
    control.set_options(rehearsal, options)
    control.require_room(rehearsal)
    trail = _bookmark(engine, conversation.driver if conversation else goal.driver)
    preparation = prepare(engine, present, options, conversation, to_run=True)

    def decide(step: Step) -> None:
        latest = step.goal
        _require_resumable(latest, conversation)
        preparation.take(step)
        if conversation:
            _drive_here(engine, step, conversation.driver, trail)
            prompting.prompt(step, "The user resumed the goal.")
            return
        control.require_room(step)
        if latest.driver and engine.is_driver_alive(latest):
            control.drive(step, latest.driver, trail)
            if latest.turn is None and latest.wake is None:
                latest.detail = f"it goes on with your next message in {engine.host_of(latest).title}"
        elif latest.reason != "detached":
            control.park(step)

    return engine.apply(goal.id, decide, conversation, driven=False)


def _require_resumable(goal: Goal, conversation: Conversation | None) -> None:
    if goal.status == "complete":
        raise RefusedError("That goal is complete. Set a new one.")
    if goal.running and conversation and not conversation.driver.is_same(goal.driver):
        raise RefusedError(f"Goal {goal.id} is running in another conversation. Pause it first.")
