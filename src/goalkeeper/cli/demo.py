"""`goalkeeper demo`"""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from goalkeeper.cli.helping import examples

_OPENING = """\
A demo with a SCRIPTED agent: no model, no account. The run, the checks and the verdicts are real.
It all happens in a temporary repository with its own state, which is removed afterwards.
"""
_CLOSING = """
Now with a real agent (Claude Code, OpenCode or Codex), in a repository of yours:
  {program} run --check "pytest -q" --minutes 30 "Fix the failing tests"\
"""


@click.command(epilog=examples("demo"))
def demo() -> None:
    """Watch a scripted agent cut corners and get caught. Needs no account."""
    from goalkeeper.cli.progress import choose_display
    from goalkeeper.commands.parse import parse_argv
    from goalkeeper.runner.choice import Choice
    from goalkeeper.runner.demo import project
    from goalkeeper.runner.running import run_goal

    program = "goalkeeper" if shutil.which("goalkeeper") else _line(os.path.abspath(sys.argv[0]))
    print(_OPENING)
    with tempfile.TemporaryDirectory(prefix="goalkeeper-demo-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        _keep_to(folder)
        project.create(folder / "median")
        check = f"{Path(sys.executable).name} -m unittest -q"
        request = parse_argv(["set", "--check", check, "--turns", "5", "--minutes", "2", project.OBJECTIVE])
        agent = _line(sys.executable, "-m", "goalkeeper.runner.demo.agent", str(folder / "turn"))
        with choose_display() as display:
            outcome = run_goal(request, Choice(command=agent), str(folder / "median"), display)
            display.ended(outcome)
    if outcome.exit_code == 0:
        print(_CLOSING.format(program=program))
    sys.exit(outcome.exit_code)


def _keep_to(folder: Path) -> None:
    """Set this process up to leave the user's state and repositories alone, and to find our Python."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        del os.environ[name]
    os.environ["GOALKEEPER_HOME"] = str(folder / "state")
    os.environ["PATH"] = os.pathsep.join(
        [os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)]
    )


def _line(*words: str) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
