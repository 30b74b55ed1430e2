"""The terminal's own commands under click, with the help and the completion of all commands."""

from __future__ import annotations

import importlib
import sys
from difflib import get_close_matches

import click
from click.shell_completion import shell_complete

from goalkeeper.cli.helping import examples, outline
from goalkeeper.cli.main import COMPLETION_VARIABLE
from goalkeeper.commands.grammar import COMMANDS
from goalkeeper.core.errors import RefusedError

_PROGRAM = "goalkeeper"
_SECTIONS = {
    "Start and steer": "set run edit append queue pause resume budget check accept clear",
    "See": "status report log list watch statusline",
    "Set up": "install uninstall demo doctor config prune path completion help",
    "For agents": "complete block wait",
}
# The module in this folder that defines each of the terminal's own commands.
_MODULES = {
    "install": "install",
    "uninstall": "install",
    "run": "run",
    "demo": "demo",
    "list": "board",
    "watch": "board",
    "report": "report",
    "doctor": "doctor",
    "prune": "prune",
    "statusline": "group",
    "completion": "group",
    "complete": "agent",
    "block": "agent",
    "wait": "agent",
}


class _Commands(click.Group):
    """Loads a command only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list({**COMMANDS, **_MODULES})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.lower()
        if name not in _MODULES:
            return outline(COMMANDS[name]) if name in COMMANDS else None
        defined = vars(importlib.import_module(f"goalkeeper.cli.{_MODULES[name]}")).values()
        return next(found for found in defined if isinstance(found, click.Command) and found.name == name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if self.get_command(ctx, args[0]) is None and not ctx.resilient_parsing:
            close = get_close_matches(args[0].lower(), self.list_commands(ctx), n=1)
            hint = (
                f"Did you mean `goalkeeper {close[0]}`?"
                if close
                else "A new goal needs `goalkeeper set <objective>`."
            )
            raise RefusedError(f"There is no command {args[0][:40]!r}. {hint}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        column = max(map(len, self.list_commands(ctx)))
        for title, names in _SECTIONS.items():
            commands = {name.ljust(column): self.get_command(ctx, name) for name in names.split()}
            with formatter.section(title):
                formatter.write_dl([(name, c.get_short_help_str(120)) for name, c in commands.items() if c])


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog=examples(
        "install",
        'run --check "pytest -q" --tokens 500k "Port the auth service to OAuth2"',
        "report --html report.html",
        "help budget",
    ),
)
@click.version_option(None, "-V", "--version", package_name=_PROGRAM, message="%(prog)s %(version)s")
def goalkeeper() -> None:
    """Keep a coding agent working until the goal is proven done, the budget is spent, or it is stuck.

    With no command, it shows the status of this project's goal.
    """


@click.command(epilog=examples("statusline", "statusline --color"))
@click.option("--color", is_flag=True, help="Colour the status, unless NO_COLOR is set.")
def statusline(color: bool) -> None:
    """Print the goal on one line, for a status line or a shell prompt.

    It prints nothing where there is no goal to show.
    """
    from goalkeeper.cli.statusline import show

    show(colour=color)


@click.command(
    epilog=examples(
        "completion bash > ~/.local/share/bash-completion/completions/goalkeeper",
        "completion zsh >> ~/.zshrc",
        "completion fish > ~/.config/fish/completions/goalkeeper.fish",
    )
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
def completion(shell: str) -> None:
    """Print the script that completes commands, options and goal ids."""
    complete(f"{shell}_source")


def complete(instruction: str) -> None:
    sys.exit(shell_complete(goalkeeper, {}, _PROGRAM, COMPLETION_VARIABLE, instruction))


def run(words: list[str]) -> None:
    """Click's own `main` would exit with 1 on Ctrl-C and on a closed pipe, and expand globs on Windows."""
    try:
        with goalkeeper.make_context(_PROGRAM, words) as context:
            goalkeeper.invoke(context)
    except click.exceptions.Exit as done:
        sys.exit(done.exit_code)
    except click.Abort:
        raise KeyboardInterrupt from None
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
