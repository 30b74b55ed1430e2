"""`goalkeeper install` and `uninstall`."""

from __future__ import annotations

import importlib
import shutil
from collections.abc import Callable
from typing import Protocol, cast

import click

from goalkeeper.cli.helping import examples
from goalkeeper.cli.shared import terminal
from goalkeeper.core.errors import GoalkeeperError, RefusedError
from goalkeeper.hosts.registry import HOSTS, find_host


class Installer(Protocol):
    """A host's `install.py`. `project` is None for all of the user's projects. Both return a line to show."""

    PROGRAM: str

    def install(self, home: str, project: str | None) -> str: ...
    def uninstall(self, home: str, project: str | None) -> str: ...


def installer(host: str) -> Installer:
    return cast(Installer, importlib.import_module(f"goalkeeper.hosts.{host}.install"))


def _present(named: str | None) -> list[str]:
    wanted = [named] if named else list(HOSTS)
    found = [host for host in wanted if shutil.which(installer(host).PROGRAM)]
    if not found:
        programs = " or ".join(f"`{installer(host).PROGRAM}`" for host in wanted)
        raise RefusedError(f"Found no {programs} on PATH, and this needs the agent's own program.")
    return found


_host = click.argument("host", required=False, type=click.Choice(HOSTS, case_sensitive=False))
_project = click.option("--project", is_flag=True, help="Only for this project.")


def _for_each(named: str | None, project: bool, act: Callable[[str, str, str | None], str]) -> None:
    """One host's failure doesn't keep the others from their turn."""
    hosts, failures = _present(named), []
    with terminal() as caller:
        for host in hosts:
            try:
                click.echo(act(host, caller.engine.home, caller.project if project else None))
            except (GoalkeeperError, OSError) as error:
                if len(hosts) == 1:
                    raise
                failures.append(f"{find_host(host).title}: {error}")
    if failures:
        raise GoalkeeperError(" ".join(failures))


@click.command(epilog=examples("install", "install claude --project"))
@_host
@_project
def install(host: str | None, project: bool) -> None:
    """Add goalkeeper to an agent, or to each one that is found."""

    def add(name: str, home: str, folder: str | None) -> str:
        advice = installer(name).install(home, folder)
        return f"Installed in {find_host(name).title}{' for this project' * project}. {advice}"

    _for_each(host, project, add)


@click.command(epilog=examples("uninstall", "uninstall claude --project"))
@_host
@_project
def uninstall(host: str | None, project: bool) -> None:
    """Undo `install`. Your goals are kept."""

    def remove(name: str, home: str, folder: str | None) -> str:
        return f"{find_host(name).title}: {installer(name).uninstall(home, folder)}"

    _for_each(host, project, remove)
