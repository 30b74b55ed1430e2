"""Tool calls inside a turn: what is new, and what goes round in circles."""

from __future__ import annotations

import re
import zlib

from goalkeeper.core import text
from goalkeeper.core.goal import Cycle
from goalkeeper.core.status import move

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from goalkeeper.core.facts import ToolCall
    from goalkeeper.core.goal import Goal, Turn
    from goalkeeper.core.step import Step

REPEAT_NUDGE, REPEAT_LIMIT = 5, 15
LONGEST_CYCLE = 6
_AGENTS_WATCHED = 16
_DURATION = r"\b\d+(?:\.\d+)? ?(?:ms|s|secs?|seconds)\b"


def _digest(call: ToolCall) -> str:
    # A test run that differs only in how long it took is the same result.
    data = f"{call.name}\0{call.input}\0{re.sub(_DURATION, '', call.result)}".encode(errors="replace")
    return f"{zlib.crc32(data):x}{zlib.adler32(data):x}"


def _cycle_of(goal: Goal, agent: str) -> Cycle:
    return next((cycle for cycle in goal.cycles if cycle.agent == agent), None) or Cycle(agent=agent)


def _repeats(cycle: Cycle) -> tuple[int, int]:
    """How often the most repeated cycle has come round, and its length."""
    counts = [(run // length + 1, length) for length, run in enumerate(cycle.runs, 1)]
    return max(counts, key=lambda found: found[0], default=(0, 1))


def is_circling(goal: Goal, agent: str) -> bool:
    """The next repeat is judged by the workspace's content too, so the engine should look at it."""
    return bool(_cycle_of(goal, agent).contents)


def take_calls(step: Step, turn: Turn, calls: Sequence[ToolCall], agent: str, content: str) -> None:
    goal, cycle = step.goal, _cycle_of(step.goal, agent)
    for call in calls:
        digest = _digest(call)
        if step.see(f"call:{digest}"):
            turn.novel = True
            inside = call.edited.replace("\\", "/").startswith(goal.root.replace("\\", "/").rstrip("/") + "/")
            turn.gained |= bool(call.edited) and not inside
        goal.scheduled |= call.schedules
        turn.calls += 1
        turn.last_call = text.one_line(f"{call.name} {call.label}", 80)
        runs = [*cycle.runs, *[0] * LONGEST_CYCLE]
        cycle.runs = [
            run + 1 if digest == earlier else 0 for earlier, run in zip(cycle.calls, runs, strict=False)
        ]
        cycle.calls = [digest, *cycle.calls][:LONGEST_CYCLE]
        cycle.labels = [turn.last_call, *cycle.labels][:LONGEST_CYCLE]
    goal.cycles = [cycle, *(other for other in goal.cycles if other is not cycle)][:_AGENTS_WATCHED]

    repeats, length = _repeats(cycle)
    if repeats < REPEAT_NUDGE:
        cycle.contents = ()
        return
    repeating = ", then ".join(f"`{label}`" for label in reversed(cycle.labels[:length]))
    if not cycle.contents:
        step.cue("repeating", calls=repeating, times=str(repeats))
    # A quiet command that keeps bringing the workspace to new content is doing work.
    elif repeats >= REPEAT_LIMIT and content in cycle.contents[length - 1 :]:
        move(step, "block", "stalled", f"{repeating} repeated {repeats} times with the same result")
    cycle.contents = [content, *cycle.contents][: REPEAT_LIMIT * 2]
