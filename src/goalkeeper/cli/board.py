"""`goalkeeper list` and `watch`."""

from __future__ import annotations

import time
from contextlib import suppress

import click

from goalkeeper.cli import cards
from goalkeeper.cli.helping import examples
from goalkeeper.cli.overview import sections
from goalkeeper.cli.paint import columns, fitted
from goalkeeper.cli.shared import terminal
from goalkeeper.commands.reading import as_json

_IN_EACH_GROUP = 8
_REFRESH_SECONDS = 1


@click.command("list", epilog=examples("list", "list --all", "list --json"))
@click.option(
    "--all", "everything", is_flag=True, help=f"Not just the latest {_IN_EACH_GROUP} of each group."
)
@click.option("--json", "json", is_flag=True, help="Print JSON, of all goals.")
def list_goals(everything: bool, json: bool) -> None:
    """List the goals of all projects, those that need you first."""
    with terminal() as caller:
        found = sections(caller, None if everything or json else _IN_EACH_GROUP)
    if json:
        click.echo(as_json([view for section in found for view in section.views]))
        return
    width = columns()
    lines = cards.grouped(found, lambda view: cards.brief(view, width))
    click.echo("\n".join(fitted(line, width) for line in lines))


@click.command(epilog=examples("watch"))
def watch() -> None:
    """Follow the goals of all projects live, until Ctrl-C.

    In a pipe it prints them once.
    """
    from rich.live import Live

    from goalkeeper.cli import widgets
    from goalkeeper.cli.dashboard import dashboard

    screen = widgets.console()
    with terminal() as caller:
        if not screen.is_interactive:
            screen.print(dashboard(caller, sections(caller, _IN_EACH_GROUP), screen.width))
            return
        with suppress(KeyboardInterrupt), Live(console=screen, screen=True, auto_refresh=False) as live:
            while True:
                found = sections(caller, _IN_EACH_GROUP)
                live.update(dashboard(caller, found, screen.width, screen.height), refresh=True)
                time.sleep(_REFRESH_SECONDS)
