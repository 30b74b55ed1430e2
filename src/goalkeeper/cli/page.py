"""The report as one HTML page, which loads nothing and runs no script."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2

from goalkeeper.cli.chart import Chart
from goalkeeper.commands import report
from goalkeeper.core import text
from goalkeeper.core.goal import Entry
from goalkeeper.engine import tones
from goalkeeper.hosts.registry import HOSTS, find_host

_ENTRIES_SHOWN = 1000
_TITLE_CHARACTERS = 160


def _without_controls(value: object) -> object:
    """Escaping for HTML leaves in what reverses the text's direction, or can't be encoded."""
    return text.plain(value) if isinstance(value, str) and not hasattr(value, "__html__") else value


def _when(moment: float) -> str:
    return time.strftime("%b %d, %H:%M", time.localtime(moment))


def report_page(facts: Mapping[str, Any], ledger: Sequence[Entry]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("goalkeeper.cli"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_without_controls,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(text=text, tones=tones, report=report, when=_when)
    first_line = facts["objective"].partition("\n")[0]
    fits = len(first_line) <= _TITLE_CHARACTERS
    return templates.get_template("report.html").render(
        goal=facts,
        title=first_line if fits else first_line[:_TITLE_CHARACTERS] + "…",
        project=os.path.basename(facts["root"]),
        host=find_host(facts["host"]).title if facts["host"] in HOSTS else "",
        chart=Chart(facts, ledger),
        entries=ledger[-_ENTRIES_SHOWN:],
        entry_count=len(ledger),
    )
