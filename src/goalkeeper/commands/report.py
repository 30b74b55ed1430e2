"""The report as plain text."""

from __future__ import annotations

from goalkeeper.commands.display import indent
from goalkeeper.core import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any


def _evidence(facts: Mapping[str, Any]) -> Iterator[str]:
    for requirement in facts["requirements"]:
        yield f"{requirement['number']}. {text.one_line(requirement['text'], 200)}"
        for item in requirement["evidence"]:
            yield indent(item["proof"], "   ")
            if item["command"]:
                standing = "seen to pass" if item["witnessed"] else "only claimed"
                yield f"   $ {text.one_line(item['command'], 300)} ({standing})"
        if not requirement["evidence"]:
            yield "   No evidence."


def _test_changes(facts: Mapping[str, Any]) -> Iterator[str]:
    for finding in facts["findings"]:
        yield text.one_line(f"{finding['path']}:{finding['line']}: {finding['summary']}", 400)
        yield indent(finding["diff"])
    if facts["findings"] and facts["test_changes"]:
        yield f"The agent's reason: {facts['test_changes']}"


def report_text(facts: Mapping[str, Any]) -> str:
    more_files = facts["changed_count"] - len(facts["changed_files"])
    cached = facts["usage"]["cache_read_tokens"]
    sections = {
        "Objective": [facts["objective"]],
        "Checks": [
            f"{c['command']}: {c['outcome']} (at the start: {c['at_start']})" for c in facts["checks"]
        ],
        "Requirements": _evidence(facts),
        "Test changes": _test_changes(facts),
        "Auditor": [facts["audit_report"]],
        "Files changed": [*facts["changed_files"], f"and {more_files:,} more" if more_files else ""],
        "Cost": [
            ", ".join(meter["text"] for meter in facts["meters"]),
            f"{text.amount(cached)} tokens read from cache" if cached else "",
        ],
        "The agent's last words": [facts["wrap_up"]],
    }
    bodies = {title: "\n".join(filter(None, lines)) for title, lines in sections.items()}
    outcome = f"Goal {facts['id']}: {facts['label']}" + (
        f"\n{indent(facts['detail'])}" if facts["detail"] else ""
    )
    blocks = [f"{title}\n{indent(body)}" for title, body in bodies.items() if body]
    return "\n\n".join([outcome, *blocks, *([f"Next: {facts['next']}"] * (facts["status"] != "complete"))])
