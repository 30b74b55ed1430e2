"""Tells a run's audience what happens, each thing once, and remembers what the ending will need."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from goalkeeper.core import text
from goalkeeper.core.goal import Entry, Goal
from goalkeeper.engine.engine import Engine
from goalkeeper.engine.host import Host
from goalkeeper.engine.report import report_view
from goalkeeper.engine.view import goal_view
from goalkeeper.hosts.headless import Sign
from goalkeeper.runner.agents import Agent
from goalkeeper.runner.outcome import Outcome


class Audience(Protocol):
    """All text is as the user or the agent wrote it, and must be made safe to show."""

    def started(self, goal: Mapping[str, Any], agent: str, understood: str) -> None:
        """`goal` is its view, and `understood` the echo of its terms."""

    def recorded(self, goal_id: str, entry: Entry) -> None:
        """The ledger has a new entry."""

    def observed(self, sign: Sign) -> None: ...

    def progressed(self, goal: Mapping[str, Any]) -> None:
        """The goal's view, several times a second."""


class Narrator:
    def __init__(self, engine: Engine, agent: Agent, audience: Audience) -> None:
        self._engine, self._agent, self._audience = engine, agent, audience
        # Each goal of the run, in order, with the part of its ledger that is no news.
        self._told: dict[str, list[Entry]] = {}
        self._denied: Counter[str] = Counter()

    def start(self, goal: Goal, understood: str) -> None:
        self._told[goal.id] = self._engine.store.ledger(goal.id)
        self._audience.started(goal_view(goal, Host.command), self._agent.host.title, understood)

    def tell_signs(self, signs: Iterable[Sign]) -> None:
        for sign in signs:
            self._audience.observed(sign)
            if sign.kind == "denied":
                self._denied[sign.text] += 1

    def tell_ledgers(self, goal_ids: Iterable[str]) -> None:
        ledger = self._engine.store.ledger
        for goal_id in goal_ids:
            told = self._told.setdefault(goal_id, [])
            if ledger(goal_id, last=1) != told[-1:]:
                for entry in ledger(goal_id)[len(told) :]:
                    told.append(entry)
                    self._audience.recorded(goal_id, entry)

    def tell_progress(self, goal: Goal) -> None:
        self._audience.progressed(goal_view(goal, Host.command))

    def outcome(self, interrupted: bool) -> Outcome:
        goals = [self._engine.look(goal_id).goal for goal_id in self._told]
        reports = [report_view(self._engine, goal, Host.command) for goal in goals]
        stopped_short = any(goal.status != "complete" for goal in goals)
        return Outcome(reports, interrupted, self._about_denials() if stopped_short else "")

    def _about_denials(self) -> str:
        if not self._denied:
            return ""
        calls = text.count(self._denied.total(), "tool call")
        return (
            f"{self._agent.host.title} denied {calls} ({text.some(list(self._denied))}), and `run` never "
            f"loosens its permissions. To allow them, {self._agent.how_to_allow}."
        )
