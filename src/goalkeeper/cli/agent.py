"""The agent's tools as shell commands, for agents that have no other tools."""

from __future__ import annotations

import sys

import click

from goalkeeper.cli.helping import examples
from goalkeeper.cli.shared import terminal
from goalkeeper.core.errors import RefusedError
from goalkeeper.core.facts import ToolCall
from goalkeeper.core.step import REFUSE
from goalkeeper.core.text import plain
from goalkeeper.engine import loop, tools
from goalkeeper.engine.host import Conversation
from goalkeeper.hosts.command.host import HOST as PROGRAM


def _call(name: str, arguments: dict[str, object]) -> None:
    with terminal() as caller:
        goal = caller.driving_goal()
        if goal is None or goal.driver is None:
            raise RefusedError(f"`{name}` is for the agent that works on a goal, and this is not its shell.")
        conversation = Conversation(driver=goal.driver, folder=goal.root)
        reply = tools.call(caller.engine, conversation, name, arguments, cwd=caller.folder)
        if goal.driver.host == PROGRAM.name:
            # No hook reports this agent's tool calls, so these few report themselves.
            call = ToolCall(name=name, input="", result="")
            after = loop.tools_ran(caller.engine, conversation, [call], new_reply=False)
            reply = reply.then(after).replace(action=reply.action)
    click.echo(plain(reply.to_agent), err=reply.action == REFUSE)
    sys.exit(1 if reply.action == REFUSE else 0)


@click.command(
    epilog=examples('complete --evidence "All 48 tests pass" --evidence "The README has a login section"')
)
@click.option("--evidence", required=True, multiple=True, help="A line for each requirement, in order.")
@click.option("--test-changes", default="", help="Why existing tests had to change.")
def complete(evidence: tuple[str, ...], test_changes: str) -> None:
    """For agents: claim that the goal is done."""
    _call("complete", {"evidence": "\n".join(evidence), "test_changes": test_changes})


@click.command(epilog=examples('block --reason "The staging password is missing"'))
@click.option("--reason", required=True, help="What is in the way.")
def block(**arguments: object) -> None:
    """For agents: report that the goal needs the user."""
    _call("block", arguments)


@click.command(epilog=examples('wait --reason "The build" --seconds 600 --path dist/app.js'))
@click.option("--reason", required=True, help="What is awaited.")
@click.option("--seconds", required=True, help="The longest to wait, at most 3600.")
@click.option("--path", help="Wake early when this appears or changes.")
def wait(**arguments: object) -> None:
    """For agents: sleep at no cost after this turn."""
    _call("wait", arguments)
