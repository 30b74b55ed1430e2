"""Whether a turn moved the work, and when a run of turns is a stall."""

from __future__ import annotations

from goalkeeper.core import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from goalkeeper.core.facts import CheckResult, Inspection
    from goalkeeper.core.goal import Goal, Turn
    from goalkeeper.core.step import Step

SAME_FAILURE_NUDGE, SAME_FAILURE_LIMIT = 3, 10
SLOW_CHECK_SECONDS = 60
_FILES_KEPT = 100


def checks_for_turn_end(goal: Goal) -> list[str]:
    slow = {result.command for result in goal.results if result.seconds > SLOW_CHECK_SECONDS}
    return [command for command in goal.terms.checks if command not in slow]


def see_content(step: Step, digest: int) -> bool:
    """True if the workspace holds something new, with and without what the checks wrote."""
    keys = {f"content:{digest:x}", f"content:{step.goal.content(digest)}"}
    return all([step.see(key) for key in keys])  # noqa: C419 (both must be remembered)


def take_results(goal: Goal, results: Sequence[CheckResult]) -> None:
    latest = {result.command: result for result in goal.results}
    for result in results:
        earlier = latest.get(result.command)
        if goal.turn and result.passed and earlier and not earlier.passed:
            goal.turn.gained = True
        latest[result.command] = result
    first = {result.command: result for result in (*results, *goal.first_results)}
    goal.results = [latest[command] for command in goal.terms.checks if command in latest]
    goal.first_results = [first[c].replace(excerpt="") for c in goal.terms.checks if c in first]


def take_inspection(goal: Goal, inspection: Inspection) -> None:
    goal.check_writes ^= inspection.before ^ inspection.after
    goal.changed_files, goal.changed_count = inspection.changed[:_FILES_KEPT], len(inspection.changed)
    if inspection.touched:
        goal.results = [result.replace(outdated=True) for result in goal.results]
    take_results(goal, inspection.results)


def _failure(results: Sequence[CheckResult]) -> str:
    return "\n".join(f"{result.signature} {result.command}" for result in results if not result.passed)


def is_on_track(goal: Goal, inspection: Inspection) -> bool:
    """No check turns red in this inspection, and none fails just as it did before."""
    before = {result.command: result for result in goal.results}
    pairs = [(before.get(result.command), result) for result in inspection.results if not result.passed]
    return all(old is not None and not old.passed and old.signature != new.signature for old, new in pairs)


def judge_turn(step: Step, turn: Turn, inspection: Inspection, excused: bool) -> bool:
    """Update the streaks and say whether the turn moved. An `excused` turn can't add to a stall."""
    goal, streaks = step.goal, step.goal.streaks
    failure_before = _failure(goal.first_results) if goal.last_failure is None else goal.last_failure
    changed = see_content(step, inspection.before)
    take_inspection(goal, inspection)
    see_content(step, inspection.after)
    moved = changed or turn.gained

    goal.last_failure = _failure(goal.results)
    if goal.last_failure != failure_before:
        streaks.same_failure = 0
    elif changed and not excused and any(result.signature for result in inspection.results):
        streaks.same_failure += 1
    if moved:
        streaks.idle, streaks.unmoved, streaks.waited_seconds = 0, 0, 0
    elif not excused:
        streaks.idle = 0 if turn.novel else streaks.idle + 1
        streaks.unmoved += 1
    return moved


def _failing(goal: Goal) -> str:
    return text.some([f"`{result.command}`" for result in goal.results if not result.passed], 2)


def stall(step: Step, turn: Turn, touched: Sequence[str]) -> str:
    """What has been repeating, once it has gone on too long."""
    streaks, limit = step.goal.streaks, step.settings.stall_limit
    repeating = f" (last call: {turn.last_call})" if turn.last_call else ""
    if streaks.idle >= limit:
        return f"{text.count(streaks.idle, 'turn')} in a row changed nothing and tried nothing new{repeating}"
    if streaks.unmoved >= 2 * limit:
        return f"{streaks.unmoved} turns in a row brought the workspace to nothing new{repeating}"
    if streaks.same_failure >= SAME_FAILURE_LIMIT:
        return (
            f"{streaks.same_failure} turns changed files (last: {text.some(touched)}), "
            f"but {_failing(step.goal)} kept failing with the same output"
        )
    return ""


def nudge(step: Step) -> str:
    """Why the agent should change its approach, if it should."""
    streaks = step.goal.streaks
    if streaks.idle:
        return "Your last turn changed nothing and tried nothing new."
    if streaks.unmoved >= step.settings.stall_limit:
        return f"{streaks.unmoved} turns have brought the workspace to nothing new."
    if streaks.same_failure >= SAME_FAILURE_NUDGE:
        return f"{streaks.same_failure} turns of edits have left the checks failing the same way."
    return ""
