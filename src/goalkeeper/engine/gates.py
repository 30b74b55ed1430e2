"""Gathers what the gates need to judge a claim."""

from __future__ import annotations

from goalkeeper.core import progress, prompting, turns, verdict
from goalkeeper.core.status import can, move
from goalkeeper.core.step import REFUSE
from goalkeeper.engine.host import Reply
from goalkeeper.engine.inspection import inspect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.goal import Claim, Goal
    from goalkeeper.core.step import Step
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation


def judge(engine: Engine, conversation: Conversation | None, goal: Goal, claim: Claim) -> Reply:
    from goalkeeper.engine.baseline import guard_of

    workspace = engine.workspace(goal)
    scan = workspace.scan()
    guard = guard_of(engine, goal, workspace)
    findings = guard.findings(scan)
    runs, content = engine.store.shelf(goal.id).commands(), goal.content(scan.digest)

    def passes_so_far(step: Step) -> bool:
        return verdict.passes_before_checks(step, claim, runs, findings, content)

    # A rehearsal, so that no check is run for a claim that is refused anyway.
    worth_checking = goal.brief_due != "updated" and passes_so_far(engine.step(goal.replace()))
    checks = goal.terms.checks if worth_checking else ()
    inspection = inspect(engine, goal, workspace, scan, checks, ends_turn=False)
    if inspection.after != inspection.before:
        # A background job, or the checks themselves, may have changed a test meanwhile.
        findings = guard.findings(workspace.scan())

    def decide(step: Step) -> None:
        latest = step.goal
        if goal.closing and latest.closing and can(latest, "reopen"):
            move(step, "reopen", detail="the workspace changed after the verdict")
        if not latest.running:
            step.refuse(f"The goal became {latest.status} while the claim was being judged. End your turn.")
        elif latest.revision != goal.revision or "updated" in (goal.brief_due, latest.brief_due):
            step.refuse("Not complete: the goal has changed since you last read it.")
            prompting.give_brief(step)
        else:
            turns.open_turn(step)
            progress.take_inspection(latest, inspection)
            if passes_so_far(step):
                verdict.conclude(step, latest.content(inspection.after))

    reply = engine.apply(goal.id, decide, conversation)
    return (
        reply
        if reply.to_agent
        else Reply(action=REFUSE, to_agent="This conversation no longer drives the goal.")
    )


def judge_again(engine: Engine, conversation: Conversation, goal: Goal) -> Reply:
    """Run the gates once more if the workspace is no longer what the verdict was about.

    What they say is for the next prompt to tell the agent.
    """
    assert goal.verdict is not None and goal.claim is not None
    content = goal.content(engine.workspace(goal).scan().digest)
    # Saved first, so that the verdict can't stand if we are killed while the checks run.
    engine.apply(goal.id, lambda step: turns.compare_with_verdict(step, content))
    return (
        Reply()
        if content == goal.verdict.content
        else judge(engine, conversation, goal, goal.claim).replace(action="", to_agent="")
    )
