"""The tables in docs/commands.md are the grammar's. UPDATE_DOCS=1 rewrites them."""

import os
import re
from pathlib import Path

from goalkeeper.commands.grammar import COMMANDS, GOAL_OPTIONS, SETTINGS

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"


def table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def usage(option):
    return "`" + f"{option.flag} {option.metavar}".strip() + "`"


def test_the_reference_is_current(sandbox):
    shown = dict(re.findall(r"(--\S+) +(.*) \(default\)", sandbox.cli("config").check().stdout))
    tables = {
        "commands": table(["Command", "Effect"], [[f"`{c.usage}`", c.summary] for c in COMMANDS.values()]),
        "options": table(["Option", "Meaning"], [[usage(o), o.help] for o in GOAL_OPTIONS]),
        "settings": table(
            ["Setting", "Default", "Meaning"], [[usage(o), shown[o.flag], o.help] for o in SETTINGS]
        ),
    }
    page = PAGE.read_text(encoding="utf-8")
    current = re.sub(
        r"(?s)(<!-- (\w+) -->\n).*?(<!-- /)", lambda found: found[1] + tables[found[2]] + found[3], page
    )
    if os.environ.get("UPDATE_DOCS"):
        PAGE.write_text(current, encoding="utf-8")
    assert page == current
