"""`goalkeeper install` and `uninstall`."""

from __future__ import annotations

import importlib
import shutil
from typing import Protocol, cast

import click

from goalkeeper.cli.shared import terminal
from goalkeeper.core.errors import GoalkeeperError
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
        raise GoalkeeperError(f"Found no {programs} on PATH. Install the agent first.")
    return found


_host = click.argument("host", required=False, type=click.Choice(HOSTS, case_sensitive=False))
_project = click.option("--project", is_flag=True, help="Only for this project.")


@click.command()
@_host
@_project
def install(host: str | None, project: bool) -> None:
    """Add goalkeeper to an agent, or to each one that is found."""
    with terminal() as caller:
        for name in _present(host):
            advice = installer(name).install(caller.engine.home, caller.project if project else None)
            click.echo(f"Installed in {find_host(name).title}{' for this project' * project}. {advice}")


@click.command()
@_host
@_project
def uninstall(host: str | None, project: bool) -> None:
    """Undo `install`."""
    with terminal() as caller:
        for name in _present(host):
            outcome = installer(name).uninstall(caller.engine.home, caller.project if project else None)
            click.echo(f"{find_host(name).title}: {outcome}")
