"""Runs the user's `notify` command, detached, so that it can't delay or harm the loop."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile

from goalkeeper.engine.view import goal_view
from goalkeeper.system.failures import explain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.step import Step
    from goalkeeper.engine.engine import Engine


def notify(engine: Engine, step: Step) -> None:
    goal = step.goal
    facts = goal_view(goal, engine.host_of(goal).command)
    try:
        with tempfile.TemporaryFile() as stdin:
            stdin.write(json.dumps(facts).encode() + b"\n")
            stdin.seek(0)
            subprocess.Popen(
                step.settings.notify or "",
                shell=True,
                cwd=goal.root if os.path.isdir(goal.root) else engine.home,
                stdin=stdin,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
    except OSError as error:
        explain(error)
