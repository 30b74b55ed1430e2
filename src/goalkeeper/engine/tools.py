"""The agent's tools. Their arguments are untrusted: they are checked here, and never executed."""

from __future__ import annotations

import json
import os
import re

from goalkeeper.core import blockers, text, turns, waiting
from goalkeeper.core.errors import GoalkeeperError, RefusedError
from goalkeeper.core.goal import Claim, Evidence
from goalkeeper.core.step import REFUSE
from goalkeeper.engine import gates, speech, view
from goalkeeper.engine.host import Reply
from goalkeeper.engine.waking import path_stamp
from goalkeeper.system.secrets import mask_secrets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from goalkeeper.core.goal import Goal
    from goalkeeper.core.step import Step
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation

_PROOF_BYTES = 2000
_COMMAND_BYTES = 8000


def call(
    engine: Engine,
    conversation: Conversation,
    name: str,
    arguments: Mapping[str, object],
    *,
    subagent: bool = False,
    cwd: str = "",
) -> Reply:
    """`to_agent` is the tool's result, and REFUSE makes it an error. `cwd` is where the agent stands."""
    goal = engine.goal_of(conversation)
    try:
        if subagent:
            raise RefusedError("Only the main agent may use the goal's tools. Report back to it instead.")
        if goal is None:
            raise RefusedError("This conversation has no goal. Only the user can set one.")
        if name == "status":
            return _status(engine, conversation, goal)
        if not goal.running:
            raise RefusedError(f"The goal is not running. {view.label(goal)}. Only the user can change that.")
        if name == "complete":
            return gates.judge(engine, conversation, goal, _claim(arguments))
        if name not in ("block", "wait"):
            raise RefusedError(f"There is no tool {name}.")
        reason = _words(arguments.get("reason"), _PROOF_BYTES)
        if not reason:
            raise RefusedError("`reason` must say, in words, what is in the way.")
        seconds = _seconds(arguments.get("seconds")) if name == "wait" else 0
        given = arguments.get("path")
        if "\0" in str(given):
            raise RefusedError("`path` is not a file name.")
        path = (
            os.path.join(cwd or goal.root, os.path.expanduser(given))
            if given and isinstance(given, str)
            else ""
        )

        def decide(step: Step) -> None:
            if not step.goal.running:
                step.refuse("The goal has just been stopped. End your turn.")
            elif name == "block":
                blockers.report_blocker(step, reason)
            else:
                waiting.request(step, turns.open_turn(step), reason, seconds, path, path_stamp(path))

        return engine.apply(goal.id, decide, conversation)
    except GoalkeeperError as error:
        return Reply(action=REFUSE, to_agent=str(error))


def _status(engine: Engine, conversation: Conversation, goal: Goal) -> Reply:
    step = engine.look(goal.id, conversation)
    step.cue("status", state=f"{view.label(step.goal)} {step.goal.detail}".strip())
    return speech.reply(engine, step, engine.find_host(conversation.driver.host))


def _words(value: object, size: int) -> str:
    return text.clip(mask_secrets(value[: size * 2]).strip(), size) if isinstance(value, str) else ""


def _seconds(value: object) -> float:
    try:
        seconds = float(str(value))
    except ValueError:
        seconds = 0
    if not seconds > 0:
        raise RefusedError("`seconds` must be a number above zero.")
    return seconds


def _claim(arguments: Mapping[str, object]) -> Claim:
    items = arguments.get("evidence")
    if isinstance(items, str):
        items = _evidence_in(items)
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise RefusedError(
            '`evidence` must be a list such as [{"requirement": 1, "proof": "…", "command": "…"}].'
        )
    evidence = []
    for item in items:
        number = str(item.get("requirement")).strip()
        if not (number.isdecimal() and len(number) < 10):
            raise RefusedError("Each item of `evidence` needs `requirement`, its number in the brief.")
        proof, command = _words(item.get("proof"), _PROOF_BYTES), _words(item.get("command"), _COMMAND_BYTES)
        evidence.append(Evidence(requirement=int(number), proof=proof, command=command))
    return Claim(evidence=evidence, test_changes=_words(arguments.get("test_changes"), _PROOF_BYTES))


def _evidence_in(written: str) -> object:
    """Evidence as text: the list in JSON, which models sometimes send, or a line per requirement."""
    if re.match(r"\s*\[\s*[{\]]", written):
        try:
            return json.loads(written)
        except (ValueError, RecursionError):
            return None
    items = []
    for position, line in enumerate(filter(str.strip, written.splitlines()), 1):
        numbered = re.fullmatch(r"\s*(\d{1,6})[.):](?:\s+(.*)|$)", line)
        number, proof = numbered.groups() if numbered else (position, line)
        items.append({"requirement": number, "proof": proof})
    return items
