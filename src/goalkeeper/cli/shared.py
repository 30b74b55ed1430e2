"""The commands that the terminal shares with the hosts. Their own parser reads the arguments, not click."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

import click

from goalkeeper.commands.caller import Caller
from goalkeeper.commands.dispatch import carry_out
from goalkeeper.commands.grammar import Command
from goalkeeper.commands.parse import parse_argv
from goalkeeper.engine.engine import Engine
from goalkeeper.hosts.registry import find_host


@contextmanager
def terminal() -> Iterator[Caller]:
    engine = Engine(find_host)
    try:
        yield Caller(engine, os.getcwd())
    finally:
        engine.close()


class _Unparsed(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.params["words"] = args
        return []


def shared_command(command: Command) -> click.Command:
    def run(words: list[str]) -> None:
        request = parse_argv([command.name, *words])
        with terminal() as caller:
            click.echo(carry_out(caller, request).to_user)

    return _Unparsed(command.name, callback=run, short_help=command.summary)
