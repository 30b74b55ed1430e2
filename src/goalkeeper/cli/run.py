"""`goalkeeper run`"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from itertools import islice

import click

from goalkeeper.cli.helping import described, examples
from goalkeeper.cli.shared import terminal
from goalkeeper.commands.grammar import GOAL_OPTIONS, OPTIONS
from goalkeeper.hosts.registry import HOSTS

_AGENT_OPTIONS = (
    click.Option(
        ["--agent"],
        type=click.Choice(HOSTS, case_sensitive=False),
        help="The host to drive. By default, the first of these on PATH.",
    ),
    click.Option(["--agent-arg"], multiple=True, metavar="ARG", help="Pass this on to the host; repeatable."),
    click.Option(
        ["--agent-cmd"], metavar="CMD", help="Drive any program that takes a prompt on stdin, once a turn."
    ),
    click.Option(["--json", "as_json"], is_flag=True, help="Print events, one JSON object a line."),
)
_GOAL_OPTIONS = (*GOAL_OPTIONS, OPTIONS["file"], OPTIONS["goal"])


class _Run(click.Command):
    """Click reads the options about the agent. The rest is for the parser that `set` and `resume` use."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:
            return super().parse_args(ctx, args)
        own = {
            name: option
            for option in (*_AGENT_OPTIONS, self.get_help_option(ctx))
            if option
            for name in option.opts
        }
        for_click, words, pending = [], [], iter(args)
        for word in pending:
            option = own.get(word.partition("=")[0])
            if option is None:
                words += [word, *pending] if word == "--" else [word]
            else:
                takes_next = not option.is_flag and "=" not in word
                for_click += [word, *islice(pending, takes_next)]
        super().parse_args(ctx, for_click)
        ctx.params = {option.name: ctx.params[option.name] for option in _AGENT_OPTIONS if option.name}
        ctx.params["words"] = words
        return []

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return ["[options]", "[<objective> | -]"]


@click.command(
    cls=_Run,
    params=[*_AGENT_OPTIONS, *map(described, _GOAL_OPTIONS)],
    epilog=examples(
        'run --check "pytest -q" --minutes 30 "Fix the failing tests"',
        "run --agent claude --agent-arg=--permission-mode=acceptEdits --file goal.md",
        'run --agent-cmd "my-agent --yes" --turns 10 - < goal.md',
        "run --tokens 2M",
    ),
)
def run(
    words: list[str], agent: str | None, agent_arg: Sequence[str], agent_cmd: str | None, as_json: bool
) -> None:
    """Drive an agent on a goal with nobody watching, and exit with the outcome.

    The objective is an argument, --file or stdin. With none, the project's goal is resumed.

    Exit codes: 0 complete, 1 a failure of goalkeeper's, 2 usage, 3 blocked, 4 budget spent, 5 in review,
    6 paused, 130 interrupted.
    """
    from goalkeeper.cli.progress import choose_display
    from goalkeeper.runner.choice import Choice
    from goalkeeper.runner.objective import request_from
    from goalkeeper.runner.running import run_goal

    with terminal() as caller:
        folder, can_resume = caller.folder, bool(caller.open_goals())
    request = request_from(words, can_resume=can_resume)
    with choose_display(as_json) as display:
        outcome = run_goal(request, Choice(agent, agent_arg, agent_cmd), folder, display)
        display.ended(outcome)
    sys.exit(outcome.exit_code)
