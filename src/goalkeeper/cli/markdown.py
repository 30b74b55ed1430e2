"""The report as Markdown for a pull request. Foreign text is escaped or fenced, so it stays text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from goalkeeper.commands.report import OBJECTIVE_BYTES, before_and_after, next_step, standing
from goalkeeper.core import text
from goalkeeper.engine.view import cost

# What has a meaning anywhere in a line, and what has one at its start.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=:]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])")
# GitHub notifies a person or an issue after these, escaped or not, unless something comes between.
_MENTION = re.compile(r"(?<=@)(?<![^\W_]@)(?=\w)|(?<=#)(?=\d)")
_MARKS = {True: "✅", False: "❌", None: "➖"}


def _words(words: str, size: int = 2000) -> str:
    escaped = _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", text.one_line(words, size)))
    return _MENTION.sub("&#8203;", escaped)


def _quote(block: str) -> str:
    lines = [_words(line, 8000) for line in text.plain(block).splitlines()]
    return "\n".join(f"> {line}  " if line else ">" for line in lines)


def _ticks(content: str, least: int) -> str:
    """A run of backticks that nothing in the content can close."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", content))])


def _code(words: str) -> str:
    words = text.one_line(words, 500)
    ticks, gap = _ticks(words, 1), " " * ("`" in words)
    return f"{ticks}{gap}{words}{gap}{ticks}"


def _fenced(block: str, language: str = "text") -> str:
    ticks = _ticks(block, 3)
    return f"{ticks}{language}\n{text.plain(block).rstrip()}\n{ticks}" if block.strip() else ""


def _checks(facts: Mapping[str, Any]) -> Iterator[str]:
    # A list, not a table: no escape for a command's `|` holds in a table's cell everywhere.
    for check in facts["checks"]:
        yield f"- {_MARKS[check['passed']]} {_code(check['command'])}: {before_and_after(check)}"
        yield _fenced(check.get("output", ""))


def _evidence(facts: Mapping[str, Any]) -> Iterator[str]:
    for requirement in facts["requirements"]:
        lines = [f"{requirement['number']}. **{_words(requirement['text'], 300)}**"]
        bullet = " " * len(f"{requirement['number']}. ") + "- "
        for item in requirement["evidence"]:
            cited = f" — {_code(item['command'])} ({standing(item)})" if item["command"] else ""
            lines.append(f"{bullet}{_words(item['proof'])}{cited}")
        yield "\n".join(lines) + ("" if requirement["evidence"] else " (no evidence)")


def _test_changes(facts: Mapping[str, Any]) -> Iterator[str]:
    for finding in facts["findings"]:
        place = f"{finding['path']}:{finding['line']}"
        yield f"In {_code(place)}: {_words(finding['summary'])}"
        yield _fenced(finding["diff"], "diff")
    if facts["findings"] and facts["test_changes"]:
        yield f"The agent's reason:\n\n{_quote(facts['test_changes'])}"


def _files(facts: Mapping[str, Any]) -> Iterator[str]:
    more = facts["changed_count"] - len(facts["changed_files"])
    names = ", ".join(map(_code, facts["changed_files"]))
    yield f"Changed {text.count(facts['changed_count'], 'file')}: {names}" if names else ""
    yield f"{more:,} more are not listed." if more else ""


def report_markdown(facts: Mapping[str, Any]) -> str:
    summary = [
        f"## Goal {facts['id']}: {facts['label']}",
        _quote(text.clip(facts["objective"], 4 * OBJECTIVE_BYTES)),
        f"**Why:** {_words(facts['detail'])}" if facts["detail"] else "",
        facts["grounds"],
        f"**Cost:** {cost(facts)}",
        f"**Next:** {_code(next_step(facts))}" if next_step(facts) else "",
    ]
    sections = {
        "Checks": _checks(facts),
        "Requirements": _evidence(facts),
        "Test changes": _test_changes(facts),
        "Auditor": [_quote(facts["audit_report"])],
        "Files changed": _files(facts),
        "The agent's last words": [_quote(facts["wrap_up"])],
    }
    bodies = {title: "\n\n".join(filter(None, blocks)) for title, blocks in sections.items()}
    return "\n\n".join(
        [*filter(None, summary), *(f"### {t}\n\n{body}" for t, body in bodies.items() if body)]
    )
