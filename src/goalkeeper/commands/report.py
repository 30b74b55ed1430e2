"""The report as plain text, and the wording that its other formats share."""

from __future__ import annotations

from goalkeeper.commands.display import indent
from goalkeeper.core import text
from goalkeeper.engine.view import cost

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from typing import Any

# Enough to judge by, and little enough for a screen or two. The HTML page has the rest.
OBJECTIVE_BYTES = 1000
_PROOF_BYTES = 400
_FILES_SHOWN = 12
_OUTPUT_LINES = 8


def before_and_after(check: Mapping[str, Any]) -> str:
    return f"{check['outcome']} (at the start: {check['at_start']})"


def standing(evidence: Mapping[str, Any]) -> str:
    return "seen to pass" if evidence["witnessed"] else "only claimed"


def next_step(facts: Mapping[str, Any]) -> str:
    """Nothing for a complete goal, whose next command is this report."""
    return "" if facts["status"] == "complete" else str(facts["next"])


def _excerpt(block: str) -> str:
    lines = block.splitlines()
    if len(lines) > _OUTPUT_LINES + 1:
        half = _OUTPUT_LINES // 2
        lines[half:-half] = [f"… {len(lines) - _OUTPUT_LINES:,} more lines"]
    return indent("\n".join(lines), "  | ")


def _checks(facts: Mapping[str, Any]) -> Iterator[str]:
    for check in facts["checks"]:
        yield f"{text.one_line(check['command'], 500)}: {before_and_after(check)}"
        yield _excerpt(check.get("output", ""))


def _evidence(facts: Mapping[str, Any]) -> Iterator[str]:
    for requirement in facts["requirements"]:
        lacking = "" if requirement["evidence"] else " (no evidence)"
        yield f"{requirement['number']}. {text.one_line(requirement['text'], 200)}{lacking}"
        for item in requirement["evidence"]:
            yield indent(text.clip(item["proof"], _PROOF_BYTES), "   ")
            if item["command"]:
                yield f"   $ {text.one_line(item['command'], 300)} ({standing(item)})"


def _test_changes(facts: Mapping[str, Any]) -> Iterator[str]:
    for finding in facts["findings"]:
        yield text.one_line(f"{finding['path']}:{finding['line']}: {finding['summary']}", 400)
        yield _excerpt(finding["diff"])
    if facts["findings"] and facts["test_changes"]:
        yield f"The agent's reason: {facts['test_changes']}"


def _files(facts: Mapping[str, Any]) -> str:
    names = [text.one_line(name, 200) for name in facts["changed_files"][:_FILES_SHOWN]]
    more = facts["changed_count"] - len(names)
    return ", ".join(names) + (f" and {more:,} more" if more else "")


def report_text(facts: Mapping[str, Any], heading: Callable[[str], str] = str) -> str:
    """The outcome, the cost and the next command come first, since the rest can be long."""
    summary = [
        heading(f"Goal {facts['id']}: {facts['label']}"),
        indent(facts["detail"]),
        indent(facts["grounds"]),
        f"Cost: {cost(facts)}",
        f"Next: {next_step(facts)}" if next_step(facts) else "",
    ]
    sections = {
        "Objective": [text.clip(facts["objective"], OBJECTIVE_BYTES)],
        "Checks": _checks(facts),
        "Requirements": _evidence(facts),
        "Test changes": _test_changes(facts),
        "Auditor": [facts["audit_report"]],
        "Files changed": [_files(facts)],
        "The agent's last words": [facts["wrap_up"]],
    }
    bodies = {title: "\n".join(filter(None, lines)) for title, lines in sections.items()}
    blocks = [f"{heading(title)}\n{indent(body)}" for title, body in bodies.items() if body]
    return "\n\n".join(["\n".join(filter(None, summary)), *blocks])
