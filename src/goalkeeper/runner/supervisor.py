"""Keeps an agent at work on a goal and its queue. The engine decides; this starts and ends processes."""

from __future__ import annotations

import threading
import time
from collections import Counter, deque
from collections.abc import Iterable
from pathlib import Path

from goalkeeper.commands import display
from goalkeeper.commands.caller import Caller
from goalkeeper.commands.dispatch import carry_out
from goalkeeper.commands.parse import Request
from goalkeeper.core import budgets, status, text
from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.core.goal import Goal
from goalkeeper.core.step import Step
from goalkeeper.engine import supervision
from goalkeeper.engine.engine import Engine
from goalkeeper.engine.host import Conversation, Host
from goalkeeper.engine.queue import queue_behind
from goalkeeper.engine.report import report_view
from goalkeeper.engine.view import goal_view
from goalkeeper.hosts.headless import Sign
from goalkeeper.runner.agents import Agent, Exit
from goalkeeper.runner.audience import Audience
from goalkeeper.runner.launch import Launch
from goalkeeper.runner.outcome import Outcome
from goalkeeper.workspace.project import project_root

_POLL_SECONDS = 0.1
# How long the process of a goal that has stopped gets: to exit, and to finish a turn that it may finish.
_EXIT_SECONDS, _CLOSING_SECONDS = 2, 120
_OUTPUT_LINES_KEPT = 20


class Supervisor:
    def __init__(
        self, agent: Agent, audience: Audience, folder: str, scratch: Path, interrupt: threading.Event
    ) -> None:
        self._agent, self._audience, self._interrupt = agent, audience, interrupt
        self._folder, self._scratch = folder, scratch
        self._engine = Engine(agent.find_host)
        self._engine.cancelled = self._while_checking
        self._project = project_root(folder)
        # The goals of this run in order, each with the length of its ledger that has been told.
        self._told: dict[str, int] = {}
        self._denied: Counter[str] = Counter()
        # Ended programs whose background jobs a later turn may be waiting for.
        self._leftovers: list[Launch] = []

    def run(self, request: Request) -> Outcome:
        """`request` is a `set` or a `resume`."""
        try:
            self._agent.prepare(self._folder)
            self._begin(request)
            self._work()
        except GoalkeeperError:
            # Ctrl-C also ends whatever check, git command or trial start we were waiting for.
            if not self._interrupt.is_set():
                raise
        finally:
            for launch in self._leftovers:
                launch.end()
            self._leave()
        reports = [report_view(self._engine, self._engine.load(id), Host.command) for id in self._told]
        self._engine.close()
        return Outcome(reports, self._interrupt.is_set(), self._advice())

    def _begin(self, request: Request) -> None:
        engine, driver = self._engine, self._agent.driver
        conversation = Conversation(driver=driver, folder=self._folder)
        self._agent.take(carry_out(Caller(engine, self._folder, conversation), request))
        goal = engine.goal_of(conversation)
        assert goal is not None
        supervision.begin(engine, goal, driver.process)
        self._project = goal.project
        self._told[goal.id] = len(engine.store.ledger(goal.id))
        understood = display.understood(engine.step(goal), "set" if request.name == "set" else "resumed")
        self._audience.started(goal_view(goal, Host.command), self._agent.host.title, understood)

    def _work(self) -> None:
        while not self._interrupt.is_set() and self._is_ours(goal := self._look().goal) and goal.running:
            if not supervision.is_agent_due(self._engine, goal):
                time.sleep(_POLL_SECONDS)
            elif invocation := self._agent.invocation(self._engine, goal):
                # The host may have moved the goal to another worktree.
                folder = self._folder if project_root(self._folder) == goal.root else goal.root
                self._attend(Launch(invocation, folder, self._scratch))

    def _attend(self, launch: Launch) -> None:
        """See one process of the agent through, and tell the engine how it ended."""
        output: deque[str] = deque(maxlen=_OUTPUT_LINES_KEPT)
        self._leftovers = [*(earlier for earlier in self._leftovers if earlier.has_processes()), launch]
        self._watch(launch, output)
        exit_status = launch.status()
        if exit_status is None or self._agent.has_crashed(Exit(exit_status)):
            # Its tools and hooks must not work on beside the next process.
            launch.end()
        self._observe(launch.last_lines(), output)
        goal = self._look().goal
        if self._is_ours(goal) and not self._interrupt.is_set():
            self._agent.exited(self._engine, goal, Exit(launch.status() or 0, list(output)))

    def _watch(self, launch: Launch, output: deque[str]) -> None:
        """Returns when the process has ended, or is to be ended."""
        last_running = time.monotonic()
        while launch.status() is None and not self._interrupt.is_set():
            signs = self._observe(launch.new_lines(), output)
            step = self._look()
            if not self._is_ours(step.goal) or self._agent.is_stuck(step.goal, launch.age, signs):
                return
            if step.goal.running:
                last_running = time.monotonic()
            elif time.monotonic() - last_running > self._grace(step):
                return
            launch.wait(_POLL_SECONDS)

    def _grace(self, step: Step) -> float:
        goal = step.goal
        if status.frees_queue(goal) and queue_behind(self._engine, goal):
            return _CLOSING_SECONDS  # The host's hook is starting the next goal.
        if goal.turn is None or status.was_forced(goal):
            return _EXIT_SECONDS
        minutes = budgets.left(step, ("minutes",)).get("minutes", _CLOSING_SECONDS)
        return max(_EXIT_SECONDS, min(_CLOSING_SECONDS, minutes * 60))

    def _observe(self, lines: Iterable[str], output: deque[str]) -> list[Sign]:
        signs = [sign for line in lines for sign in self._agent.read(line)]
        for sign in signs:
            self._audience.observed(sign)
            if sign.kind == "output":
                output.append(sign.text)
            elif sign.kind == "denied":
                self._denied[sign.text] += 1
        return signs

    def _look(self) -> Step:
        """The goal that is now being worked on, held to its budgets, with its news told."""
        for goal in self._supervised():
            self._told.setdefault(goal.id, 0)
        step = supervision.hold_budgets(self._engine, list(self._told)[-1])
        self._tell_ledgers()
        self._audience.progressed(goal_view(step.goal, Host.command))
        return step

    def _while_checking(self) -> bool:
        """Budgets and the display go on while this process runs a check. True cancels it."""
        if self._told:
            self._look()
        return self._interrupt.is_set()

    def _tell_ledgers(self) -> None:
        for goal_id, told in self._told.items():
            for entry in self._engine.store.ledger(goal_id)[told:]:
                self._audience.recorded(goal_id, entry)
                self._told[goal_id] += 1

    def _supervised(self) -> list[Goal]:
        if not self._told:
            return []
        return self._engine.store.supervised_by(self._project, self._agent.driver.process)

    def _is_ours(self, goal: Goal) -> bool:
        """False once the user has paused it and resumed it elsewhere."""
        return goal.supervisor == self._agent.driver.process

    def _leave(self) -> None:
        cause = "its run was interrupted" if self._interrupt.is_set() else "its run could not go on"
        for goal in self._supervised():
            supervision.end(self._engine, goal, cause)
            self._told.setdefault(goal.id, 0)
        self._tell_ledgers()

    def _advice(self) -> str:
        if not self._denied:
            return ""
        calls = text.count(self._denied.total(), "tool call")
        return (
            f"{self._agent.host.title} denied {calls} ({text.some(list(self._denied))}), and `run` never "
            f"loosens its permissions. To allow them, {self._agent.how_to_allow}."
        )
