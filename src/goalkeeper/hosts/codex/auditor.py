"""The auditor: a `codex exec` of its own, read-only, started by us and so out of the worker's reach."""

from __future__ import annotations

import json
import shutil
import subprocess
import tempfile
import time

from goalkeeper.core.step import HALT, REFUSE
from goalkeeper.core.text import one_line
from goalkeeper.engine import evidence, loop
from goalkeeper.engine.host import Reply
from goalkeeper.hosts.codex import activity, rollout
from goalkeeper.hosts.codex.host import PROGRAM
from goalkeeper.hosts.jsonl import Cursor
from goalkeeper.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from goalkeeper.hosts.codex.event import Event

_LONGEST_SECONDS = 1800
_POLL_SECONDS = 0.1
_ENTRIES_OF_A_CLAIM = 4


def claim_with_audit(event: Event, claim: Callable[[], Reply]) -> Reply:
    """Make the agent's claim. If it lacks only an audit, have one made and claim again."""
    engine, conversation, began = event.engine, event.conversation, event.engine.now().wall
    result, goal = claim(), event.goal()
    if not (goal and goal.running and goal.audit and goal.audit.stage not in ("passed", "failed")):
        return result
    entries = engine.store.ledger(goal.id, last=_ENTRIES_OF_A_CLAIM)
    if not any(entry.at >= began and entry.data.get("gate") == "audit" for entry in entries):
        return result
    name = f"auditor-{event.payload['tool_use_id']}"
    brief = evidence.brief_auditor(engine, conversation)
    evidence.auditor_started(engine, conversation, name)
    auditor = _Auditor(event, name)
    auditor.run(goal.root, brief.to_agent)
    told = auditor.told.then(evidence.auditor_finished(engine, conversation, name, auditor.report or ""))
    if auditor.problem:
        line = f"The auditor didn't finish: {one_line(auditor.problem, 300)}"
        return Reply(action=REFUSE, to_agent=f"Not complete. {line}", to_user=line).then(told)
    return Reply(to_user=result.to_user).then(told).then(claim())


class _Auditor:
    def __init__(self, event: Event, name: str) -> None:
        self._event, self._name = event, name
        self._thread, self._log = "", ""
        self._trail: Mapping[str, Any] = activity.bookmark("")
        self._last_message, self._last_warning = "", ""
        # Its last message, once its turn is complete.
        self.report: str | None = None
        self.problem = ""
        self.told = Reply()

    def _command(self, root: str) -> list[str]:
        command = [shutil.which(PROGRAM) or PROGRAM, "exec", "--json", "--skip-git-repo-check", "--cd", root]
        command += ["--sandbox", "read-only", "-c", 'approval_policy="never"']
        command += ["--disable", "goals", "--thread-source", "subagent"]
        # The conversation's model may have been chosen on the command line.
        if provider := rollout.last(self._event.log, "session_meta").get("model_provider"):
            command += ["-c", f"model_provider={json.dumps(provider)}"]
        return [*command, "--model", self._event.payload["model"], "-"]

    def run(self, root: str, brief: str) -> None:
        with tempfile.TemporaryDirectory() as folder, open(f"{folder}/output", "wb") as output:
            try:
                codex = subprocess.Popen(
                    self._command(root), stdin=subprocess.PIPE, stdout=output, stderr=output
                )
            except OSError as error:
                self.problem = f"`{PROGRAM}` doesn't start ({error.strerror})"
                return
            with codex:
                try:
                    self._follow(codex, brief, Cursor(output.name))
                finally:
                    codex.terminate()

    def _follow(self, codex: subprocess.Popen[bytes], brief: str, output: Cursor) -> None:
        assert codex.stdin is not None
        codex.stdin.write(brief.encode(errors="replace"))
        codex.stdin.close()
        deadline = time.monotonic() + _LONGEST_SECONDS
        while True:
            has_exited = codex.poll() is not None
            for line in output.new_lines():
                self._take(line)
            self._charge()
            # Codex can take seconds to exit after its turn, which nobody need wait for.
            if self.report is not None or self.problem:
                return
            if has_exited:
                self.problem = self._last_warning or f"exit status {codex.returncode}"
            elif time.monotonic() > deadline or not process.is_alive(self._event.conversation.driver.process):
                self.problem = "it ran out of time"
            time.sleep(_POLL_SECONDS)

    def _take(self, line: bytes) -> None:
        try:
            event = dict(json.loads(line))
        except (TypeError, ValueError):
            self._last_warning = line.decode(errors="replace").strip() or self._last_warning
            return
        item = event.get("item") or {}
        if event.get("type") == "thread.started":
            self._thread = event["thread_id"]
        elif item.get("type") == "agent_message":
            self._last_message = item.get("text") or ""
        elif event.get("type") == "turn.completed":
            self.report = self._last_message
        elif event.get("type") == "turn.failed":
            self.problem = str((event.get("error") or {}).get("message") or "its request failed")

    def _charge(self) -> None:
        """Its requests count like a subagent's, and it is stopped like one."""
        event = self._event
        self._log = self._log or (self._thread and activity.find_rollout(event.log, self._thread))
        if not self._log:
            return
        recent = activity.read(self._log, self._trail)
        self._trail = recent.trail or self._trail
        if requests := [request.replace(source="subagent") for request in recent.requests]:
            reply = loop.tools_ran(
                event.engine, event.conversation.replace(requests=requests), [], self._name
            )
            self.told = self.told.then(Reply(to_user=reply.to_user))
            if reply.action == HALT and self.report is None:
                self.problem = "the goal has stopped, or its budget has no room for an audit"
