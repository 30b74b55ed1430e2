"""`goalkeeper report`, with the formats that only the terminal has."""

from __future__ import annotations

from pathlib import Path

import click

from goalkeeper.cli.helping import described, examples
from goalkeeper.cli.paint import paint
from goalkeeper.cli.shared import terminal
from goalkeeper.commands import reading
from goalkeeper.commands.caller import Caller
from goalkeeper.commands.grammar import COMMANDS
from goalkeeper.commands.parse import Request
from goalkeeper.commands.report import report_text
from goalkeeper.core.errors import RefusedError
from goalkeeper.core.goal import Goal
from goalkeeper.core.text import plain
from goalkeeper.engine.report import report_view


@click.command(
    params=[described(option) for option in COMMANDS["report"].options],
    epilog=examples("report", "report --markdown | gh pr create --body-file -", "report --html report.html"),
)
@click.option("--markdown", is_flag=True, help="Print Markdown, as for a pull request.")
@click.option(
    "--html",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False, allow_dash=True),
    help="Write one self-contained page with a chart; - prints it.",
)
def report(goal: str | None, json: bool | None, markdown: bool, html: str | None) -> None:
    """Show the outcome, what it rests on, what it cost and what to type next."""
    if bool(json) + markdown + (html is not None) > 1:
        raise RefusedError("Choose one of --json, --markdown and --html.")
    request = Request(name="report", options={"json": json} | ({} if goal is None else {"goal": goal}))
    with terminal() as caller:
        chosen = None if json else caller.goal_to_read(request)
        if chosen is None and (markdown or html is not None):
            # This text must not end up in a pull request or a page.
            raise RefusedError(reading.report(caller, request))
        if chosen is None:
            click.echo(reading.report(caller, request))
        elif html is not None:
            _write_page(caller, chosen, html)
        elif markdown:
            from goalkeeper.cli.markdown import report_markdown

            click.echo(report_markdown(report_view(caller.engine, chosen, caller.command)))
        else:
            click.echo(report_text(report_view(caller.engine, chosen, caller.command), paint))


def _write_page(caller: Caller, goal: Goal, path: str) -> None:
    from goalkeeper.cli.page import report_page

    engine = caller.engine
    page = report_page(report_view(engine, goal, caller.command), engine.store.ledger(goal.id)).encode()
    if path == "-":
        click.echo(page)
        return
    try:
        Path(path).expanduser().write_bytes(page)
    except OSError as error:
        raise RefusedError(f"Can't write {path}: {error.strerror}.") from error
    click.echo(plain(f"Wrote {path}"))
