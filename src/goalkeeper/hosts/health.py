"""What `goalkeeper doctor` asks of a host, and the checks that are the same for every host.

A host's `install.py` defines `diagnose(home, project)`, which yields findings and changes nothing.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable
from typing import Literal, NamedTuple, Protocol

from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.hosts.programs import output_of

_VERSION = re.compile(r"\d+(?:\.\d+)+")


class Finding(NamedTuple):
    """One thing that was looked at. Only a problem makes `doctor` fail."""

    topic: str
    level: Literal["ok", "warning", "problem"]
    detail: str
    fix: str = ""


class Diagnosable(Protocol):
    """A host's `install.py`. It is only asked when `PROGRAM` is on PATH."""

    PROGRAM: str

    def diagnose(self, home: str, project: str) -> Iterable[Finding]:
        """`home` is the state folder. An install for the user or for `project` counts as installed."""


def ok(topic: str, detail: str) -> Finding:
    return Finding(topic, "ok", detail)


def warning(topic: str, detail: str, fix: str) -> Finding:
    return Finding(topic, "warning", detail, fix)


def problem(topic: str, detail: str, fix: str) -> Finding:
    return Finding(topic, "problem", detail, fix)


def not_installed(host: str) -> Finding:
    """Only a warning, since people have agents that they don't use goalkeeper with."""
    return warning("installed", "goalkeeper is not installed in it", _reinstall(host))


def version(program: str, *, tested: str, oldest: str | None = None) -> Finding:
    """What `program --version` says, against the oldest and the newest version that were tested."""
    try:
        answer = output_of(program, "--version")
    except GoalkeeperError as error:
        return problem("version", str(error), f"Install {program} again.")
    if not (found := _VERSION.search(answer)):
        return warning("version", f"can't tell it from {answer[:80]!r}", f"Use {tested}, which was tested.")
    number, oldest = found[0], oldest or tested
    if _parts(number) < _parts(oldest):
        return warning("version", f"{number} is older than {oldest}, the oldest tested", f"Update {program}.")
    if _parts(number) > _parts(tested):
        return ok("version", f"{number} (newer than {tested}, the latest tested)")
    return ok("version", f"{number} (tested)")


def interpreter(host: str, python: str, start: str) -> Finding:
    """Whether the Python and the `start.py` that the installed plugin names are still there."""
    if not shutil.which(python):
        return problem("interpreter", f"{python} is gone", _reinstall(host))
    if not os.path.isfile(start):
        return problem("interpreter", f"{start} is gone", _reinstall(host))
    return ok("interpreter", python)


def current(host: str, *, same: bool) -> Finding:
    """`same` is whether the installed plugin's files are those that this package would write."""
    if same:
        return ok("current", "the plugin's files match this package")
    return problem("current", "the plugin's files are from another version or copy", _reinstall(host))


def _reinstall(host: str) -> str:
    return f"Run `goalkeeper install {host}`."


def _parts(number: str) -> list[int]:
    return [int(part) for part in number.split(".")]
