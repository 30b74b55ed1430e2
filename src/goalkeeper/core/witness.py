"""Holds the commands that evidence cites against those that the host saw. Nothing is run."""

from __future__ import annotations

from goalkeeper.core import text
from goalkeeper.core.shell import relation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from goalkeeper.core.facts import CommandRun
    from goalkeeper.core.goal import Evidence


def _standing(command: str, runs: Sequence[CommandRun], content: str) -> tuple[bool, str]:
    """Whether the command is witnessed, and if it must be refused, why."""
    hidden = overtaken = False
    for run in runs:
        found = relation(command, run.command)
        if found == "unrelated":
            continue
        if found == "hidden" or run.outcome == "unknown":
            # This run proves nothing either way, but an earlier one may.
            hidden = True
        elif run.outcome == "passed" and run.content == content:
            if found == "vouches":
                return True, ""
            # It passed, though perhaps on other content. An earlier run may still vouch for this one.
            hidden = overtaken = True
        elif overtaken or (hidden and run.content != content):
            break
        elif run.outcome == "passed":
            return False, "passed, but the workspace has changed since"
        else:
            return False, "failed when it last ran" if run.outcome == "failed" else "was not seen to finish"
    return False, "" if hidden else "was not run during this goal"


def examine(
    evidence: Sequence[Evidence], runs: Sequence[CommandRun], content: str
) -> tuple[list[Evidence], list[str]]:
    """The evidence with its witnesses marked, and a line for each citation that is refused."""
    commands = dict.fromkeys(item.command for item in evidence if item.command)
    standings = {command: _standing(command, runs, content) for command in commands}
    marked = [item.replace(witnessed=bool(item.command) and standings[item.command][0]) for item in evidence]
    return marked, [
        f"`{text.one_line(command, 160)}` {why}" for command, (_, why) in standings.items() if why
    ]
