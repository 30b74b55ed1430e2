"""What the user can do to a goal. The user outranks the loop."""

from __future__ import annotations

from goalkeeper.core import budgets, interruptions, prompting, text, turns, waiting
from goalkeeper.core.errors import RefusedError
from goalkeeper.core.goal import Budget, Goal, Pressure, Streaks, Terms, Usage
from goalkeeper.core.status import can, move, resumes_on_message
from goalkeeper.core.step import HALT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from goalkeeper.core.facts import Moment
    from goalkeeper.core.goal import Driver, Settings
    from goalkeeper.core.step import Step

_INHERITED = (*budgets.USER_BUDGETS, "resume_on_quota")


def new_goal(id: str, project: str, objective: str, now: Moment) -> Goal:
    return Goal(
        id=id,
        project=project,
        root=project,
        objective=objective,
        terms=Terms(),
        budget=Budget(),
        created_at=now.wall,
        clock=now,
        usage=Usage(),
        pressure=Pressure(),
        streaks=Streaks(),
    )


def defaults(settings: Settings, before: Goal | None = None) -> dict[str, Any]:
    """The options that a goal has unless it names its own: the project's, or its forerunner's."""
    source = {**before.budget.fields(), **before.terms.fields()} if before else settings.fields()
    return {name: source[name] for name in _INHERITED}


def with_options(goal: Goal, options: Mapping[str, Any]) -> tuple[Terms, Budget]:
    terms = {name: value for name, value in options.items() if name in goal.terms.fields()}
    for name in ("checks", "protect"):
        terms[name] = list(dict.fromkeys([*getattr(goal.terms, name), *options.get(name, ())]))
    budget = {name: value for name, value in options.items() if name in budgets.USER_BUDGETS}
    return goal.terms.replace(**terms), goal.budget.replace(**budget)


def set_options(step: Step, options: Mapping[str, Any]) -> None:
    terms, budget = with_options(step.goal, options)
    set_terms(step, terms)
    if budget != step.goal.budget:
        step.goal.budget, step.goal.pressure = budget, Pressure()
        if step.goal.has_baseline:
            sizes = [budgets.show(name, size) for name, size in budget.fields().items() if size is not None]
            step.record("budget", f"budget set: {', '.join(sizes) or 'none'}", **budget.fields())


def set_terms(step: Step, terms: Terms) -> None:
    goal = step.goal
    before, goal.terms = goal.terms, terms
    judged_by = [(list(t.checks), list(t.protect), t.allow_test_changes, t.audit) for t in (before, terms)]
    if judged_by[0] != judged_by[1] and goal.has_baseline:
        goal.results = [result for result in goal.results if result.command in terms.checks]
        _revise(step, "terms", f"terms changed; checks: {text.some(terms.checks) or 'none'}")


def edit(step: Step, objective: str) -> None:
    goal = step.goal
    replaced, goal.objective, goal.appended = goal.whole_objective, objective, ()
    _revise(step, "edit", f"objective replaced: {text.one_line(objective, 80)}", replaced=replaced)


def append(step: Step, addition: str) -> None:
    step.goal.appended = [*step.goal.appended, addition]
    _revise(step, "append", f"objective extended: {text.one_line(addition, 80)}")


def _revise(step: Step, kind: str, line: str, **data: str) -> None:
    """The goal asks for something else now, so evidence and verdicts are void."""
    goal = step.goal
    goal.revision += 1
    goal.claim, goal.audit, goal.verdict, goal.unverified_claims = None, None, None, 0
    goal.brief_due = goal.brief_due or "updated"
    goal.streaks.idle, goal.streaks.unmoved, goal.streaks.same_failure = 0, 0, 0
    step.record(kind, line, **data)
    if can(goal, "void"):
        move(step, "void", "user", "the goal changed, so its verdict is void")


def require_room(step: Step) -> None:
    """Start the counters afresh, and refuse if a budget would end the goal again at once."""
    step.goal.streaks, step.goal.pressure, step.goal.cycles = Streaks(), Pressure(), ()
    if name := budgets.no_room(step):
        raise RefusedError(
            f"No room to go on: {budgets.describe(step, name)}. "
            f"Resume with a larger --{name}, or with --{name} none."
        )


def drive(step: Step, driver: Driver, trail: Mapping[str, Any] | None) -> None:
    """Make the goal run in this conversation. `trail` marks where the host's record ends now."""
    goal = step.goal
    stays = driver.is_same(goal.driver)
    if not stays:
        turns.close_turn(step)
        goal.brief_due, goal.scheduled, goal.supervisor = "brief", False, ""
    if not (stays and goal.attached):
        goal.trail = trail
    goal.driver, goal.attached, goal.wrap_up, goal.audit = driver, True, "", None
    goal.behind, goal.options = "", None
    if not goal.running:
        move(step, "drive")


def park(step: Step, reason: str = "detached", detail: str = "") -> None:
    """Make the goal ready for whichever conversation resumes it."""
    goal = step.goal
    release(step)
    goal.behind, goal.options = "", None
    move(step, "park", reason, detail)


def let_go(step: Step) -> None:
    """What happens in the conversation from now on is ordinary chat."""
    interruptions.abandon(step)
    step.goal.attached, step.goal.trail = False, None


def release(step: Step) -> None:
    """The goal has nothing more to do with its conversation."""
    let_go(step)
    step.goal.driver = None


def pause(step: Step) -> None:
    if step.goal.turn and step.goal.closing:
        step.goal.turn.pause_asked = True
    if can(step.goal, "pause") and step.goal.reason not in ("user", "detached"):
        move(step, "pause", "user")


def clear(step: Step, detail: str = "") -> None:
    step.goal.verdict = None
    move(step, "clear", detail=detail)


def accept(step: Step) -> None:
    goal = step.goal
    if not can(goal, "accept") or goal.verdict is None:
        raise RefusedError(f"Only a goal in review can be accepted; this one is {goal.status}.")
    turns.close_turn(step)
    goal.verdict = goal.verdict.replace(basis=[*goal.verdict.basis, "user"])
    move(step, "accept")


def says_stop(message: str) -> bool:
    return message[:40].strip(" \t\r\n.!…\"'“”‘’").casefold() in ("stop", "pause") and len(message) <= 40


def is_resumed_by(goal: Goal, message: str) -> bool:
    return resumes_on_message(goal) and not says_stop(message)


def pick_up(step: Step, trail: Mapping[str, Any] | None) -> None:
    """The conversation goes on, and so does a goal that only an interrupt, error or quota had paused."""
    goal = step.goal
    if resumes_on_message(goal) and goal.driver:
        goal.streaks, goal.pressure = Streaks(), Pressure()
        if name := budgets.no_room(step):
            budgets.exhaust(step, name)
        else:
            drive(step, goal.driver, trail)


def host_resumed(step: Step, trail: Mapping[str, Any] | None) -> None:
    """The host starts the agent again by itself, now that its quota has been reset."""
    if step.goal.reason == "quota":
        pick_up(step, trail)
    if step.goal.running:
        prompting.prompt(step)


def user_wrote(step: Step, message: str, trail: Mapping[str, Any] | None) -> None:
    goal = step.goal
    if says_stop(message) and (goal.running or resumes_on_message(goal)):
        pause(step)
        step.action = HALT
        return
    pick_up(step, trail)
    if not goal.running:
        let_go(step)
        return
    goal.streaks.continuations, goal.streaks.requests = 0, 0
    if goal.wake and (goal.wake.reason != "agent" or goal.wake.sent):
        goal.wake = None
    turn = turns.open_turn(step)
    turn.user_wrote, turn.prompted_at = True, step.now.wall
    if not prompting.give_brief(step):
        step.cue("reminder")


def context_lost(step: Step, idle: bool) -> None:
    """The agent's context was compacted, cleared or reloaded. `idle` if that leaves no turn running."""
    goal = step.goal
    goal.brief_due = "brief"
    if idle:
        interruptions.abandon(step)
        if goal.status == "active":
            waiting.defer(step, 0)
        elif goal.wake and goal.wake.sent:
            goal.wake.sent, goal.wake.at = False, step.now
    if goal.running:
        prompting.give_brief(step)
