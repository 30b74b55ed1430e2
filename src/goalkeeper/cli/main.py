"""The `goalkeeper` command."""

from __future__ import annotations

import importlib
import sys

import click

from goalkeeper.cli.shared import shared_command
from goalkeeper.commands.grammar import COMMANDS
from goalkeeper.core.errors import RefusedError
from goalkeeper.core.text import plain
from goalkeeper.system.failures import explain

FAILURE, USAGE = 1, 2

# The terminal's own commands, and the module in this folder that defines each under that name.
_TERMINAL_COMMANDS = {
    "install": "install",
    "uninstall": "install",
    "run": "run",
    "demo": "demo",
    "complete": "agent",
    "block": "agent",
    "wait": "agent",
}


class _Commands(click.Group):
    """Loads a command only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS, *_TERMINAL_COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.lower()
        if name in _TERMINAL_COMMANDS:
            module = importlib.import_module(f"goalkeeper.cli.{_TERMINAL_COMMANDS[name]}")
            return next(
                found
                for found in vars(module).values()
                if isinstance(found, click.Command) and found.name == name
            )
        return shared_command(COMMANDS[name]) if name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if self.get_command(ctx, args[0]) is None and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(args[0].lower(), self.list_commands(ctx), n=1)
            hint = (
                f"Did you mean `goalkeeper {close[0]}`?"
                if close
                else "A new goal needs `goalkeeper set <objective>`."
            )
            raise RefusedError(f"There is no command {args[0][:40]!r}. {hint}")
        return super().resolve_command(ctx, args)


@click.group(
    cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="goalkeeper")
@click.pass_context
def goalkeeper(context: click.Context) -> None:
    """Keep a coding agent working until the goal is proven done, the budget is spent, or it is stuck."""
    if context.invoked_subcommand is None:
        shared_command(COMMANDS["status"]).main([], standalone_mode=False)


def main() -> None:
    try:
        goalkeeper()
    except RefusedError as refusal:
        click.echo(plain(str(refusal)), err=True)
        sys.exit(USAGE)
    except Exception as error:
        click.echo(f"goalkeeper: {explain(error)}", err=True)
        sys.exit(FAILURE)
