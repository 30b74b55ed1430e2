"""Keeps an agent at work on a goal and its queue. The engine decides; this starts and ends processes."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from goalkeeper.commands.caller import Caller
from goalkeeper.commands.dispatch import carry_out
from goalkeeper.commands.parse import Request
from goalkeeper.core import budgets, status
from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.core.goal import Goal
from goalkeeper.core.step import Step
from goalkeeper.engine import supervision
from goalkeeper.engine.engine import Engine
from goalkeeper.engine.host import Conversation
from goalkeeper.engine.queue import queue_behind
from goalkeeper.hosts.headless import Sign
from goalkeeper.runner.agents import Agent, Exit
from goalkeeper.runner.launch import Launch
from goalkeeper.runner.narrator import Audience, Narrator
from goalkeeper.runner.outcome import Outcome
from goalkeeper.workspace.project import project_root

_POLL_SECONDS = 0.2
# How long the process of a goal that has stopped gets: to exit, and to finish a turn that it may finish.
_EXIT_SECONDS, _CLOSING_SECONDS = 2, 120
_OUTPUT_LINES_KEPT = 20


class Supervisor:
    def __init__(
        self, agent: Agent, audience: Audience, folder: str, scratch: Path, interrupt: threading.Event
    ) -> None:
        self._agent, self._folder, self._scratch, self._interrupt = agent, folder, scratch, interrupt
        self._engine = Engine(agent.find_host)
        self._engine.cancelled = self._while_checking
        self._narrator = Narrator(self._engine, agent, audience)
        # The run's goals in order. The last is the one being worked on.
        self._goal_ids: list[str] = []
        # An ended program stays here while it has background jobs, which a later turn may be waiting for.
        self._launches: list[Launch] = []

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
            self._leave()
        with closing(self._engine):
            return self._narrator.outcome(self._interrupt.is_set())

    def _begin(self, request: Request) -> None:
        engine = self._engine
        conversation = Conversation(driver=self._agent.driver, folder=self._folder)
        reply = carry_out(Caller(engine, self._folder, conversation), request)
        self._agent.take(reply)
        goal = engine.goal_of(conversation)
        assert goal is not None
        reply = reply.then(supervision.begin(engine, goal, conversation, is_new=request.name == "set"))
        self._goal_ids.append(goal.id)
        self._narrator.start(goal, reply.to_user)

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
        self._launches.append(launch)
        self._watch(launch, output)
        exit_status = launch.status()
        if exit_status is None or self._agent.has_crashed(Exit(exit_status)):
            # Its tools and hooks must not work on beside the next process.
            launch.end()
        self._hear(launch.last_lines(), output)
        self._launches = [each for each in self._launches if each.has_processes()]
        goal = self._look().goal
        if self._is_ours(goal) and not self._interrupt.is_set():
            self._agent.exited(self._engine, goal, Exit(exit_status, list(output)))

    def _watch(self, launch: Launch, output: deque[str]) -> None:
        """Returns when the process has ended, or is to be ended."""
        last_running = time.monotonic()
        while launch.status() is None and not self._interrupt.is_set():
            signs = self._hear(launch.new_lines(), output)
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

    def _hear(self, lines: Iterable[str], output: deque[str]) -> list[Sign]:
        signs = [sign for line in lines for sign in self._agent.read(line)]
        self._narrator.tell_signs(signs)
        output.extend(sign.text for sign in signs if sign.kind == "output")
        return signs

    def _look(self) -> Step:
        """The goal that is being worked on, held to its budgets, with its news told."""
        self._follow_queue()
        step = supervision.hold_budgets(self._engine, self._goal_ids[-1])
        self._narrator.tell_ledgers(self._goal_ids)
        self._narrator.tell_progress(step.goal)
        return step

    def _while_checking(self) -> bool:
        """Budgets and the display go on while this process runs a check. True cancels it."""
        if self._goal_ids:
            self._look()
        return self._interrupt.is_set()

    def _follow_queue(self) -> None:
        if self._engine.load(self._goal_ids[-1]).closing:
            return  # Its turn may yet undo the verdict.
        project = self._engine.load(self._goal_ids[0]).project
        started = self._engine.store.supervised_by(project, self._agent.driver.process)
        self._goal_ids += [goal.id for goal in started if goal.id not in self._goal_ids]

    def _is_ours(self, goal: Goal) -> bool:
        """False once the user has paused it and resumed it elsewhere."""
        return goal.supervisor == self._agent.driver.process

    def _leave(self) -> None:
        for launch in self._launches:
            launch.end()
        if not self._goal_ids:
            return
        self._follow_queue()
        if self._is_ours(goal := self._engine.load(self._goal_ids[-1])):
            cause = "its run was interrupted" if self._interrupt.is_set() else "its run could not go on"
            supervision.end(self._engine, goal, cause)
        self._narrator.tell_ledgers(self._goal_ids)
