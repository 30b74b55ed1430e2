"""`goalkeeper doctor`: what is wrong with the hosts or the state, and how to mend it."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from typing import cast

import click

from goalkeeper.cli.helping import examples
from goalkeeper.cli.install import installer
from goalkeeper.cli.paint import paint
from goalkeeper.cli.shared import terminal
from goalkeeper.commands.reading import as_json
from goalkeeper.core import text
from goalkeeper.engine.engine import Engine
from goalkeeper.hosts.health import Diagnosable, Finding, ok, problem, warning
from goalkeeper.hosts.registry import HOSTS, find_host
from goalkeeper.store.database import StoreError
from goalkeeper.store.history import FINISHED, History
from goalkeeper.store.store import state_file
from goalkeeper.system.failures import explain, log_path

_STATE = "state"
_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "problem": ("✗", "red")}
_LARGE_BYTES = 500_000_000
_RECENT_SECONDS = 24 * 3600


@click.command(epilog=examples("doctor", "doctor codex --json"))
@click.argument("host", required=False, type=click.Choice(HOSTS, case_sensitive=False))
@click.option("--json", "json", is_flag=True, help="Print JSON.")
def doctor(host: str | None, json: bool) -> None:
    """Check the agents and the state, and say how to fix what is wrong.

    It exits with 1 if it finds a problem.
    """
    hosts = [host] if host else HOSTS
    with terminal() as caller, ThreadPoolExecutor() as pool:
        asked = pool.map(lambda name: list(_host(name, caller.engine.home, caller.project)), hosts)
        state = [*_state(caller.engine), *_failures(), *_tools()]
        found = {**_require_one_install(dict(zip(hosts, asked, strict=True))), _STATE: state}
    problems = sum(finding.level == "problem" for findings in found.values() for finding in findings)
    if json:
        rows = [{"subject": name, **f._asdict()} for name, findings in found.items() for f in findings]
        click.echo(as_json({"ok": not problems, "findings": rows}))
    else:
        _show(found, problems)
    sys.exit(1 if problems else 0)


def _host(name: str, home: str, project: str) -> Iterator[Finding]:
    try:
        host = cast(Diagnosable, installer(name))
        if path := shutil.which(host.PROGRAM):
            yield ok("found", path)
            yield from host.diagnose(home, project)
        else:
            fix = f"To use it, install {find_host(name).title}, then run `goalkeeper install {name}`."
            yield warning("found", f"no `{host.PROGRAM}` on PATH", fix)
    except Exception as error:
        yield problem("checked", explain(error), f"Mend that, or run `goalkeeper install {name}`.")


def _require_one_install(found: Mapping[str, list[Finding]]) -> Mapping[str, list[Finding]]:
    """An agent without goalkeeper is no problem, unless all of them are without it."""
    lacking = {
        name: [f for f in findings if f.level == "warning" and f.topic in ("found", "installed")]
        for name, findings in found.items()
    }
    if not all(lacking.values()):
        return found
    # Where some agent is there to install into, the absent ones are not the trouble.
    topic = "installed" if any(lack[0].topic == "installed" for lack in lacking.values()) else "found"
    return {
        name: [
            f._replace(level="problem") if f in lacking[name] and f.topic == topic else f for f in findings
        ]
        for name, findings in found.items()
    }


def _state(engine: Engine) -> Iterator[Finding]:
    path = nearest = state_file(engine.home)
    while not os.path.lexists(nearest):
        nearest = os.path.dirname(nearest)
    folder = engine.home if nearest == path else nearest
    if not (os.path.isdir(folder) and os.access(folder, os.W_OK) and os.access(nearest, os.W_OK)):
        fix = "Make it writable, or set GOALKEEPER_HOME to a folder that is."
        yield problem("file", f"{path} can't be written", fix)
    elif not engine.has_state():
        yield ok("file", f"{path} will be made with the first goal")
    else:
        yield from _contents(engine, path)


def _contents(engine: Engine, path: str) -> Iterator[Finding]:
    start_afresh = f"To start afresh, without your goals: `mv {shlex.quote(path)} {shlex.quote(path)}.old`."
    try:
        history = History(engine.store)
        damage, goals = history.damage(), history.outlines()
    except StoreError as error:
        yield problem("file", str(error), start_afresh)
        return
    if damage:
        yield problem("file", f"{path} is damaged: {damage[0]}", start_afresh)
        return
    size, unfinished = os.path.getsize(path), sum(goal.status not in FINISHED for goal in goals)
    summary = f"{path}: {text.count(len(goals), 'goal')}, {unfinished:,} unfinished, {size / 1e6:,.1f} MB"
    yield warning("file", summary, "Run `goalkeeper prune`.") if size > _LARGE_BYTES else ok("file", summary)
    if os.name == "posix" and os.stat(path).st_mode & 0o077:
        yield warning("private", "others can read the file", f"Run `chmod 600 {shlex.quote(path)}`.")


def _failures() -> Iterator[Finding]:
    log = log_path()
    if os.path.isfile(log) and (age := time.time() - os.path.getmtime(log)) < _RECENT_SECONDS:
        detail = f"a failure was logged {text.duration(max(0, age))} ago"
        yield warning("log", detail, f"Read the end of {log}, and delete the file when it is dealt with.")


def _tools() -> Iterator[Finding]:
    if not shutil.which("git"):
        yield warning("git", "no `git` on PATH, which reads repositories for us", "Install git.")
    if not find_spec("genai_prices"):
        yield warning("prices", "dollar budgets need genai-prices", "Install the goalkeeper package again.")


def _show(found: Mapping[str, Sequence[Finding]], problems: int) -> None:
    for subject, findings in found.items():
        click.echo(paint("State" if subject == _STATE else find_host(subject).title))
        for topic, level, detail, fix in findings:
            click.echo(f"  {paint(*_MARKS[level])} {topic:<12}{text.one_line(detail, 1000)}")
            if fix:
                click.echo(f"    Fix: {paint(text.plain(fix), 'cyan')}")
    click.echo(f"\n{text.count(problems, 'problem')} found." if problems else "\nNo problems found.")
