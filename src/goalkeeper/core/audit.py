"""The auditor's progress. Only an auditor that the engine briefed can give a verdict, and only one."""

from __future__ import annotations

import re

from goalkeeper.core import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.step import Step

_VERDICT_LINE = r"(?im)^[\W_]*verdict[\W_]+(pass|fail)(?:ed)?[^\w\n]*(.*)$"
_REPORT_BYTES = 3000


def read_verdict(report: str) -> str:
    """passed, failed, or nothing. A pass with a rider, or beside a fail, is no pass."""
    verdicts = [(word.lower(), rider) for word, rider in re.findall(_VERDICT_LINE, report)]
    if any(word == "fail" for word, _ in verdicts):
        return "failed"
    return "passed" if verdicts and not verdicts[-1][1].strip() else ""


def brief(step: Step, content: str) -> None:
    audit = step.goal.audit
    if audit and audit.content == content and audit.stage in ("wanted", "briefed", "running"):
        audit.stage, audit.agent = "briefed", ""
    step.cue("auditor")


def started(step: Step, agent: str) -> None:
    audit = step.goal.audit
    if audit and audit.stage == "briefed":
        audit.stage, audit.agent = "running", agent


def finished(step: Step, agent: str, report: str, content: str) -> None:
    audit = step.goal.audit
    if audit is None or (audit.stage, audit.agent) != ("running", agent):
        return
    unchanged = content == audit.content
    verdict = read_verdict(report) if unchanged else ""
    audit.stage, audit.report = verdict or "wanted", text.clip(text.plain(report), _REPORT_BYTES)
    outcome = verdict or ("gave no verdict" if unchanged else "void: the workspace changed")
    step.record("audit", f"audit {outcome}", verdict=verdict)
