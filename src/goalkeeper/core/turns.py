"""A turn's beginning, and its entry in the ledger when it is over."""

from __future__ import annotations

from goalkeeper.core import text, waiting
from goalkeeper.core.goal import Turn
from goalkeeper.core.status import move

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from goalkeeper.core.step import Step


def open_turn(step: Step) -> Turn:
    goal = step.goal
    if goal.status == "waiting":
        move(step, "wake")
    if goal.turn is None:
        # A turn that begins while ours stands back is the one for the user's message.
        goal.turn = Turn(prompted_at=step.now.wall, user_wrote=waiting.is_deferred(goal))
    goal.detail = "" if goal.status == "active" else goal.detail
    return goal.turn


def close_turn(step: Step, moved: bool | None = None, touched: Sequence[str] = ()) -> None:
    """Count the turn and write it to the ledger. `moved` is None where nobody could look."""
    goal, used, turn = step.goal, step.goal.usage, step.goal.turn
    if turn is None:
        return
    used.turns += 1
    tokens, seconds = used.tokens - used.ledger_tokens, used.seconds - used.ledger_seconds
    used.ledger_tokens, used.ledger_seconds = used.tokens, used.seconds
    goal.turn = None
    goal.cycles = [cycle for cycle in goal.cycles if cycle.agent]
    goal.streaks.blockers = goal.streaks.blockers + 1 if turn.blocker else 0
    goal.streaks.toolless = 0 if turn.calls else goal.streaks.toolless + 1

    did = {
        True: f"changed {text.some(touched, 2)}" if touched else "moved",
        False: "no progress",
        None: "cut short",
    }
    passed = sum(result.passed for result in goal.results)
    current = goal.results and moved is not None and not any(result.outdated for result in goal.results)
    checks = f", checks {passed}/{len(goal.results)}" if current else ""
    step.record(
        "turn",
        f"turn {used.turns} {did[moved]}{checks}",
        turn=used.turns,
        tokens=tokens,
        seconds=round(seconds, 3),
        usd_so_far=None if used.unpriced else round(used.usd, 6),
        tool_calls=turn.calls,
        files=list(touched[:20]),
        file_count=len(touched),
        checks=[{"command": result.command, "passed": result.passed} for result in goal.results],
        moved=moved,
    )


def compare_with_verdict(step: Step, content: str) -> None:
    verdict = step.goal.verdict
    if verdict and content:
        verdict.stale = content != verdict.content
