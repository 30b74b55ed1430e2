"""The gates between a claim and `complete`, in the order that they apply."""

from __future__ import annotations

from goalkeeper.core import text
from goalkeeper.core.goal import Audit, Verdict
from goalkeeper.core.requirements import list_items
from goalkeeper.core.status import move
from goalkeeper.core.witness import examine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from goalkeeper.core.facts import CommandRun, Finding
    from goalkeeper.core.goal import Claim, Goal
    from goalkeeper.core.step import Step

_LISTED = 12
_FINDINGS_KEPT = 50


def requirements(goal: Goal) -> list[str]:
    """Requirement 1 comes first."""
    return ["The objective as a whole", *list_items(goal.objective), *goal.appended]


def _listing(lines: Sequence[str]) -> str:
    more = [f"- and {len(lines) - _LISTED} more"] if len(lines) > _LISTED else []
    return "\n".join([*(f"- {text.one_line(line, 300)}" for line in lines[:_LISTED]), *more])


def _places(findings: Sequence[Finding]) -> str:
    return _listing([f"{finding.path}:{finding.line}: {finding.summary}" for finding in findings])


def _refuse(step: Step, gate: str, summary: str, explanation: str = "") -> bool:
    step.record("claim", f"claim refused: {summary}", gate=gate)
    step.refuse(f"Not complete: {summary}. {explanation}".strip())
    return False


def passes_before_checks(
    step: Step, claim: Claim, runs: Sequence[CommandRun], findings: Sequence[Finding], content: str
) -> bool:
    """Gates 1 to 4, which cost nothing to apply. `runs` has the newest first."""
    goal = step.goal
    goal.findings = findings[:_FINDINGS_KEPT]

    wanted = requirements(goal)
    given = {evidence.requirement for evidence in claim.evidence if evidence.proof.strip()}
    missing = [f"{number}. {line}" for number, line in enumerate(wanted, 1) if number not in given]
    if missing:
        return _refuse(
            step,
            "evidence",
            f"no evidence for {len(missing)} of {text.count(len(wanted), 'requirement')}",
            f"Missing:\n{_listing(missing)}\nVerify each, then claim again with evidence for them all.",
        )

    evidence, problems = examine(
        [e for e in claim.evidence if 1 <= e.requirement <= len(wanted)], runs, content
    )
    if problems:
        return _refuse(
            step,
            "witness",
            "a cited command is no proof",
            f"\n{_listing(problems)}\nRun it now, after your last edit, and cite it exactly as you ran it.",
        )
    goal.claim = claim.replace(evidence=evidence)

    if protected := [finding for finding in findings if finding.kind == "protected"]:
        return _refuse(
            step,
            "protect",
            "protected files changed",
            f"\n{_places(protected)}\nUndo your changes to them and meet the goal another way. "
            "No explanation or approval lifts this. If it can't be done, or a check wrote them, "
            "report a blocker.",
        )
    if findings and not goal.terms.allow_test_changes and not claim.test_changes.strip():
        return _refuse(
            step,
            "tests",
            "the tests are weaker than at the start",
            f"\n{_places(findings)}\nRestore them and fix the code instead. If the objective really calls "
            "for these changes, or they are not yours, claim again with `test_changes` saying why: the user "
            "will then review them.",
        )
    return True


def conclude(step: Step, content: str) -> None:
    """Gates 5 and 6, once the goal holds fresh check results, and then the verdict."""
    goal, claim = step.goal, step.goal.claim
    assert claim is not None
    if failing := [result.command for result in goal.results if not result.passed]:
        _refuse(
            step,
            "checks",
            f"{text.some([f'`{c}`' for c in failing])} failed",
            "Fix the cause, then claim again.",
        )
        step.cue("failing_checks")
        return
    if goal.terms.audit and not _audit_passed(step, content):
        return

    witnessed = any(evidence.witnessed for evidence in claim.evidence)
    grounds = {"checks": bool(goal.terms.checks), "audit": goal.terms.audit, "commands": witnessed}
    basis = [name for name, holds in grounds.items() if holds]
    if goal.findings and not goal.terms.allow_test_changes:
        changes = text.count(len(goal.findings), "test change")
        move(step, "doubt", "tests", f"{changes}; the agent says: {text.one_line(claim.test_changes, 300)}")
    elif basis:
        move(step, "complete")
    elif goal.unverified_claims:
        move(step, "doubt", "unverified", "only the agent's word says that it is done")
    else:
        goal.unverified_claims += 1
        _refuse(
            step,
            "unverified",
            "nothing but your word supports it",
            "Run a command that proves the work (no pipe or `|| true`, which hide its status) and cite it as "
            "`command`. If you can't, claim again and the user will review it.",
        )
        return
    goal.verdict = Verdict(content=content, basis=basis)
    outcome = (
        "The goal is complete." if goal.status == "complete" else "The goal now waits for the user's review."
    )
    step.answer = f"{outcome} Change nothing more: give the user a short summary and end your turn."


def _audit_passed(step: Step, content: str) -> bool:
    goal = step.goal
    if goal.audit is None or goal.audit.content != content:
        goal.audit = Audit(content=content)
    if goal.audit.stage == "failed":
        advice = f"Fix what it found, then claim again for a new audit. Its report:\n{goal.audit.report}"
        return _refuse(step, "audit", "the auditor rejected this work", advice)
    if goal.audit.stage != "passed":
        _refuse(step, "audit", "no auditor has passed this state of the work")
        step.cue("audit_wanted")
    return goal.audit.stage == "passed"
