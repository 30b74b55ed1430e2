"""The commands and their options, defined once for the slash command and the terminal.

Parsing, help text, shell completion and the reference in the docs all read these tables.
"""

from __future__ import annotations

from goalkeeper.commands import values
from goalkeeper.core.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Option(Record):
    flag: str
    key: str  # in `Request.options`
    read: Callable[[str], object]
    help: str
    metavar: str = ""  # empty for a switch
    example: str = ""  # a value, as it is typed
    repeatable: bool = False  # its values are collected in a list
    negatable: bool = False  # `--no-…` gives False
    liftable: bool = False  # `none` gives None; in `config` it does so for every setting


class Command(Record):
    name: str
    usage: str
    summary: str
    example: str
    options: tuple[Option, ...] = ()
    text: str = ""  # what its free text is called, if it takes any


def _valued(
    flag: str, read: Callable[[str], object], metavar: str, example: str, help: str, key: str = ""
) -> Option:
    key = key or flag.removeprefix("--").replace("-", "_")
    return Option(flag=flag, key=key, read=read, metavar=metavar, example=example, help=help)


def _switch(flag: str, help: str, *, negatable: bool = True) -> Option:
    return _valued(flag, values.read_switch, "", "", help).replace(negatable=negatable)


def _budget(flag: str, read: Callable[[str], object], metavar: str, example: str, help: str) -> Option:
    return _valued(flag, read, metavar, example, f"{help}; `none` lifts it").replace(liftable=True)


_ALL_OPTIONS = (
    _valued(
        "--check",
        values.read_text,
        "CMD",
        '"pytest -q"',
        "A command that must pass before the goal is complete; repeatable",
        key="checks",
    ).replace(repeatable=True),
    _valued(
        "--check-timeout", values.read_seconds, "TIME", "10m", "How long a check may run (seconds if no unit)"
    ),
    _valued(
        "--protect", values.read_text, "GLOB", '"tests/**"', "Files that must not change; repeatable"
    ).replace(repeatable=True),
    _switch("--allow-test-changes", "Only report weakened tests, instead of holding the goal for review"),
    _switch("--audit", "Have a read-only auditor pass the work before the goal is complete"),
    _switch("--resume-on-quota", "When the plan's quota runs out, wait for its reset and go on"),
    _budget("--tokens", values.read_tokens, "N", "800k", "Budget of tokens"),
    _budget("--turns", values.read_count, "N", "40", "Budget of turns"),
    _budget("--minutes", values.read_minutes, "TIME", "1h30m", "Budget of time (minutes if no unit)"),
    _budget("--usd", values.read_dollars, "AMOUNT", "20", "Budget of dollars"),
    _valued(
        "--max-continuations",
        values.read_count,
        "N",
        "30",
        "Automatic continuations since you last spoke, for a goal with no turn budget",
    ),
    _valued(
        "--max-requests",
        values.read_count,
        "N",
        "1000",
        "Model requests since you last spoke, for a goal with no token, time or dollar budget",
    ),
    _valued("--stall-limit", values.read_count, "N", "3", "Idle turns in a row that block a goal"),
    _valued(
        "--retry-delay",
        values.read_seconds,
        "TIME",
        "30s",
        "The first wait after an error (seconds if no unit)",
    ),
    _valued("--retry-for", values.read_seconds, "TIME", "6h", "How long to keep retrying before a pause"),
    _valued(
        "--notify", values.read_text, "CMD", '"notify-send goalkeeper"', "A command to run when a goal stops"
    ),
    _valued("--file", values.read_text, "PATH", "goal.md", "Take the text from this file"),
    _valued("--goal", values.read_text, "ID", "ID", "The goal to act on, where there are several"),
    _switch("--json", "Print JSON", negatable=False),
    _switch("--global", "For all projects, not just this one", negatable=False),
)
OPTIONS: dict[str, Option] = {option.key: option for option in _ALL_OPTIONS}


def _options(keys: str) -> tuple[Option, ...]:
    return tuple(OPTIONS[key] for key in keys.split())


BUDGETS = _options("tokens turns minutes usd")
GOAL_OPTIONS = _options("checks check_timeout protect allow_test_changes audit resume_on_quota") + BUDGETS
SETTINGS = (
    _options("max_continuations max_requests stall_limit retry_delay retry_for check_timeout")
    + _options("notify resume_on_quota")
    + BUDGETS
)

_ALL_COMMANDS = (
    Command(
        name="set",
        usage="set [options] <objective>",
        summary="Start a goal and drive it",
        example='set --check "pytest -q" --tokens 500k Port the auth service to OAuth2',
        options=GOAL_OPTIONS + _options("file"),
        text="objective",
    ),
    Command(
        name="status",
        usage="status",
        summary="Show the objective, the status and why, usage, checks and what to type next",
        example="status --json",
        options=_options("goal json"),
    ),
    Command(
        name="edit",
        usage="edit [options] <objective>",
        summary="Replace the objective; usage stays, earlier evidence is void",
        example="edit Port the auth service to OAuth2 with PKCE",
        options=GOAL_OPTIONS + _options("file goal"),
        text="objective",
    ),
    Command(
        name="append",
        usage="append <text>",
        summary="Add a requirement to the objective",
        example="append Document the new login flow",
        options=_options("file goal"),
        text="text",
    ),
    Command(
        name="pause",
        usage="pause",
        summary="Stop the loop until you resume it",
        example="pause",
        options=_options("goal"),
    ),
    Command(
        name="resume",
        usage="resume [options]",
        summary="Restart a stopped goal, or take over one that isn't running elsewhere",
        example="resume --tokens 1M",
        options=GOAL_OPTIONS + _options("goal"),
    ),
    Command(
        name="budget",
        usage="budget [--tokens N] [--turns N] [--minutes TIME] [--usd AMOUNT]",
        summary="Show, set, raise or lift budgets; totals stay",
        example="budget --tokens 800k --turns none",
        options=BUDGETS + _options("goal json"),
    ),
    Command(
        name="check",
        usage="check [add <command> | remove <n>]",
        summary="List, add or remove checks",
        example="check add pytest -q",
        options=_options("goal json"),
    ),
    Command(
        name="queue",
        usage="queue [[options] <objective> | drop <n>]",
        summary="List, add or drop goals that start when the one before them is done",
        example="queue Remove the old session code",
        options=GOAL_OPTIONS + _options("file goal json"),
        text="objective",
    ),
    Command(
        name="log",
        usage="log",
        summary="Show the goal's ledger",
        example="log --json",
        options=_options("goal json"),
    ),
    Command(
        name="report",
        usage="report",
        summary="Show the full summary of the goal",
        example="report",
        options=_options("goal json"),
    ),
    Command(
        name="path", usage="path", summary="Show where the state is", example="path", options=_options("json")
    ),
    Command(
        name="accept",
        usage="accept",
        summary="Close a goal that is in review",
        example="accept",
        options=_options("goal"),
    ),
    Command(
        name="clear",
        usage="clear",
        summary="Drop the goal; it stays in history, and queued goals don't start",
        example="clear",
        options=_options("goal"),
    ),
    Command(
        name="config",
        usage="config [--global] [settings]",
        summary="Show or set this project's defaults; `none` unsets one",
        example="config --max-continuations 50 --stall-limit 4",
        options=SETTINGS + _options("global json"),
    ),
    Command(
        name="help",
        usage="help [command]",
        summary="List the commands, or explain one",
        example="help budget",
    ),
)
COMMANDS: dict[str, Command] = {command.name: command for command in _ALL_COMMANDS}

TERMINAL_ONLY = ("install", "uninstall", "doctor", "run", "demo", "list", "watch", "statusline", "prune")
