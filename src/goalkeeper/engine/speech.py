"""Puts the core's decision into words: prompts for the agent, lines for the user."""

from __future__ import annotations

import os

from goalkeeper.core import budgets, text
from goalkeeper.engine.host import Reply
from goalkeeper.prompts.render import TemplateError, escape, render

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from goalkeeper.core.goal import Entry, Goal
    from goalkeeper.core.step import Step
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Host

INLINE_OBJECTIVE_CHARACTERS = 4000
CONTINUATION_BYTES = 800
CHECK_OUTPUT_BYTES = 2000
_PASSING = "The checks pass, which alone does not prove the objective."
_TOOLS = ("complete", "block", "wait", "status")


def objective_file(home: str, goal: Goal) -> str:
    return os.path.join(home, "objectives", f"goal-{goal.id}.md")


def reply(engine: Engine, step: Step, host: Host, *, announce: bool = False, alert: bool = False) -> Reply:
    goal = step.goal
    prompts = [Prompt(engine, step, host, values).render(name) for name, values in step.cues]
    notes, headline = list(step.notes), ""
    if announce or alert:
        from goalkeeper.engine import view

        if announce:
            notes.append(view.announcement(goal, host.command))
        headline = f"{view.label(goal)}: {text.one_line(goal.objective, 80)}"
    return Reply(
        action=step.action,
        to_agent="\n".join(filter(None, (step.answer, *prompts))),
        to_user="\n".join(notes),
        alert=headline if alert else "",
        needs_user=alert and goal.status != "complete",
    )


def _quote(foreign: str, size: int) -> str:
    return text.clip(escape(text.one_line(foreign, size)), size)


def _joined(entries: Sequence[Entry], size: int) -> str:
    return "; ".join(_quote(entry.text, size) for entry in entries)


class Prompt:
    """The values that templates can name. Each `value_` method is one, worked out only when used."""

    def __init__(self, engine: Engine, step: Step, host: Host, given: Mapping[str, str]) -> None:
        self._engine, self._step, self._goal, self._host, self._given = engine, step, step.goal, host, given
        # The share of its usual length that each quotation gets.
        self._room = 1.0

    def render(self, name: str) -> str:
        prompt = self._fill(name)
        # A continuation is paid for in every later request, so its quotations give way to the limit.
        while name == "continuation" and self._room > 0.3 and self._own_bytes(prompt) > CONTINUATION_BYTES:
            self._room -= 0.2
            prompt = self._fill(name)
        return prompt

    def _own_bytes(self, prompt: str) -> int:
        return len(prompt.encode()) - len(self._failures().encode())

    def _fill(self, name: str) -> str:
        try:
            return render(name, self._value, os.path.join(self._engine.home, "prompts"))
        except TemplateError as error:
            note = f"{error} The built-in prompt was used."
            self._step.notes += [note] * (note not in self._step.notes)
            return render(name, self._value)

    def _value(self, name: str) -> str | None:
        if name == "advice" and name in self._given:
            return self._fill(self._given[name])
        if name in self._given:
            return escape(self._given[name])
        if name in _TOOLS:
            return self._host.tool(name)
        method = getattr(self, f"value_{name}", None)
        return method() if method else None

    def value_command(self) -> str:
        return self._host.command

    def value_start_auditor(self) -> str:
        return self._host.start_auditor

    def value_root(self) -> str:
        return text.plain(self._goal.root)

    def value_objective(self) -> str:
        whole = self._goal.whole_objective
        if (
            len(whole) <= INLINE_OBJECTIVE_CHARACTERS
            and len(escape(whole)) <= 1.5 * INLINE_OBJECTIVE_CHARACTERS
        ):
            return escape(whole)
        from goalkeeper.system.home import write_private

        path = objective_file(self._engine.home, self._goal)
        write_private(path, whole)
        return f"{_quote(whole, 600)}\nThat is only its start. Read all of it, as data too, in {path}"

    def value_objective_start(self) -> str:
        return _quote(self._goal.objective, int(110 * self._room)).replace('"', "'")

    def value_requirements(self) -> str:
        from goalkeeper.core.verdict import requirements

        lines = requirements(self._goal)
        shown = min(len(lines), 12)
        listed = [f"{number}. {_quote(line, 360 // shown)}" for number, line in enumerate(lines[:shown], 1)]
        if len(lines) > shown:
            listed.append(f"{shown + 1} to {len(lines)}. Its other top-level list items, then each addition")
        return "\n".join(["Requirements:", *listed])

    def value_terms(self) -> str:
        terms, lines = self._goal.terms, []
        if terms.checks:
            commands = text.clip(", ".join(f"`{text.one_line(check, 200)}`" for check in terms.checks), 220)
            lines.append(f"goalkeeper runs these checks itself, and all must pass: {commands}")
        if terms.protect:
            lines.append(f"Protected, must not change: {text.one_line(', '.join(terms.protect), 120)}")
        if terms.allow_test_changes:
            lines.append("The user allows changes to existing tests where the objective needs them.")
        if terms.audit:
            lines.append("An independent auditor must pass the work.")
        return "\n".join(lines)

    def value_budget(self) -> str:
        rooms = budgets.left(self._step, (*budgets.USER_BUDGETS, "continuations"))
        return ", ".join(budgets.show(name, max(0, room)) for name, room in rooms.items())

    def _latest(self, count: int) -> list[Entry]:
        entries = self._engine.store.ledger(self._goal.id, last=count + 8)
        # "Active" and "waiting" tell the agent nothing about the work.
        return [
            e for e in entries if e.kind != "start" and e.data.get("status") not in ("active", "waiting")
        ][-count:]

    def value_recent(self) -> str:
        entries = self._latest(3)
        if len(entries) > 1 and all(entry.data.get("moved") for entry in entries):
            return f"Last {len(entries)} turns moved."
        return f"Log: {_joined(entries, int(70 * self._room))}" if entries else ""

    def value_history(self) -> str:
        entries = self._latest(3)
        return f"Latest ledger entries: {_joined(entries, 70)}" if entries else ""

    def value_failing_checks(self) -> str:
        return self._failures() or self.value_check_summary()

    def value_check_summary(self) -> str:
        failing = [result for result in self._goal.results if not result.passed][:3]
        lines = []
        for result in failing:
            # Runners sum up on their last line.
            summary = _quote(result.excerpt.strip().rpartition("\n")[2], 120 // len(failing))
            state = (
                "failed when last run; it runs again on a claim" if result.outdated else f"fails: {summary}"
            )
            lines.append(f"`{text.one_line(result.command, 40)}` {state}")
        current = self._goal.results and not any(result.outdated for result in self._goal.results)
        return "\n".join(lines) or (_PASSING if current else "")

    def _failures(self) -> str:
        failing = [result for result in self._goal.results if not (result.passed or result.outdated)][:4]
        blocks = []
        for result in failing:
            how = "timed out" if result.timed_out else f"exit {result.exit_code}"
            head, tail = f"`{text.one_line(result.command, 100)}` fails ({how}):\n<output>\n", "\n</output>"
            room = CHECK_OUTPUT_BYTES // len(failing) - len(head.encode()) - len(tail) - 1
            # Escaping all of it would garble the comparisons in a failed assertion.
            output = _ends(result.excerpt.strip().replace("</output", "&lt;/output"), room)
            blocks.append(head + output + tail if output else head.partition(":\n<")[0] + ".")
        return "\n".join(blocks)

    def value_evidence(self) -> str:
        claim = self._goal.claim
        lines = [
            f"{item.requirement}. {item.proof}"
            + (f" (seen to pass: {item.command})" if item.witnessed else "")
            for item in (claim.evidence if claim else ())
        ]
        return escape("\n".join(lines)) or "No claim has been made yet."

    def value_changed_files(self) -> str:
        return escape(text.some(self._goal.changed_files, 60)) or "none recorded"


def _ends(output: str, size: int) -> str:
    """The start names the first error and the end sums up, so it is the middle that goes."""
    data = output.encode(errors="replace")
    if len(data) <= size:
        return output
    half = (size - 5) // 2
    start, end = data[:half].decode(errors="ignore"), data[-half:].decode(errors="ignore")
    return "\n…\n".join((start.rpartition("\n")[0] or start, end.partition("\n")[2] or end))
