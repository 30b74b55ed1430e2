"""Help text and shell completion, made from the same tables as the parser."""

from __future__ import annotations

import click
from click.shell_completion import CompletionItem

from goalkeeper.cli.shared import terminal
from goalkeeper.commands.grammar import COMMANDS, Command, Option
from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.core.text import one_line

# The words that may follow a shared command's name.
_ACTIONS = {"check": ("add", "remove"), "queue": ("drop",), "help": tuple(COMMANDS)}
_GOALS_OFFERED = 30


def examples(*lines: str) -> str:
    """The end of a command's help. The `\\b` keeps click from reflowing it."""
    return "\b\nExamples:\n" + "\n".join(f"  goalkeeper {line}" for line in lines)


def described(option: Option) -> click.Option:
    names = f"{option.flag}/--no-{option.flag[2:]}" if option.negatable else option.flag
    return click.Option(
        [names, option.key],
        is_flag=not option.metavar,
        metavar=option.metavar or None,
        type=click.Path() if option.metavar == "PATH" else None,
        multiple=option.repeatable,
        default=None,
        help=f"{option.help}.",
        shell_complete=_goal_ids if option.key == "goal" else None,
    )


def outline(command: Command) -> click.Command:
    """A shared command as click needs it for help and completion. Its own parser runs it."""
    params: list[click.Parameter] = [described(option) for option in command.options]
    if command.name in _ACTIONS:
        params.append(click.Argument(["action"], type=click.Choice(_ACTIONS[command.name]), required=False))
    return _Outline(command.name, params=params, help=f"{command.summary}.", epilog=examples(command.example))


class _Outline(click.Command):
    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return COMMANDS[self.name or ""].usage.split()[1:] or ["[options]"]


def _goal_ids(context: click.Context, option: click.Parameter, typed: str) -> list[CompletionItem]:
    from goalkeeper.store.history import History

    try:
        with terminal() as caller:
            engine = caller.engine
            known = History(engine.store).outlines() if engine.has_state() else []
            ids = [goal.id for goal in known if goal.id.startswith(typed)][:_GOALS_OFFERED]
            return [CompletionItem(id, help=one_line(engine.load(id).objective, 60)) for id in ids]
    except GoalkeeperError:
        return []  # An error would land in the middle of the line that is being typed.
