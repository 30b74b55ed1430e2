"""The two kinds of agent: a host, whose plugin drives the turns, and a program that is one turn."""

from __future__ import annotations

import os
import signal
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from goalkeeper.core.errors import RefusedError
from goalkeeper.core.facts import Failure, TurnEnd
from goalkeeper.core.goal import Driver, Goal
from goalkeeper.core.step import PROCEED
from goalkeeper.core.text import one_line
from goalkeeper.engine import loop, supervision
from goalkeeper.engine.engine import Engine
from goalkeeper.engine.host import Conversation, Host, Reply
from goalkeeper.hosts.command.headless import HeadlessProgram
from goalkeeper.hosts.command.host import HOST as PROGRAM
from goalkeeper.hosts.headless import Headless, Invocation, Sign
from goalkeeper.hosts.registry import find_host
from goalkeeper.system.process import identify
from goalkeeper.system.secrets import mask_secrets

# OpenCode with no network waits over a minute for npm before it loads a plugin.
_START_SECONDS = 180
_SIGNALLED = 128


@dataclass(frozen=True)
class Exit:
    """How an agent's process ended."""

    # None where the supervisor ended it.
    status: int | None
    # The last that it printed, apart from a host's events.
    output: Sequence[str] = ()

    @property
    def signalled(self) -> bool:
        return (self.status or 0) - _SIGNALLED in signal.valid_signals()

    def crash(self, who: str) -> Failure:
        if self.status is None:
            return Failure(kind="crash", message=f"{who} stopped answering")
        if self.signalled:
            return Failure(kind="crash", message=f"{who} was ended by signal {self.status - _SIGNALLED}")
        said = f": {one_line(' '.join(self.output[-3:]), 220)}" if self.output else ""
        return Failure(kind="crash", message=f"{who} exited with status {self.status}{said}")


class Agent(ABC):
    # Finishes the sentence "To allow them, …", for an agent that tells us of denied tools.
    how_to_allow = ""

    def __init__(self, host: Host, driver_name: str) -> None:
        self.host = host
        # The supervisor's own process, which holds the goal at first.
        self.driver = Driver(
            host=driver_name, process=identify(os.getpid()), conversation=os.urandom(8).hex()
        )

    def find_host(self, name: str) -> Host:
        return find_host(name)

    @abstractmethod
    def prepare(self, folder: str) -> None:
        """Refuse what can't work, before there is a goal."""

    @abstractmethod
    def take(self, reply: Reply) -> None:
        """The engine's reply to the command that started the goal."""

    @abstractmethod
    def invocation(self, engine: Engine, goal: Goal) -> Invocation | None:
        """How to start the agent on a running goal. None if the goal stopped instead."""

    @abstractmethod
    def read(self, line: str) -> list[Sign]: ...

    def is_stuck(self, goal: Goal, age: float, signs: Sequence[Sign]) -> bool:
        """Whether the process of that age will never get to the goal."""
        return False

    def has_crashed(self, ending: Exit) -> bool:
        return ending.status != 0

    @abstractmethod
    def exited(self, engine: Engine, goal: Goal, ending: Exit) -> None:
        """Tell the engine what the end of the process means."""


def _conversation(goal: Goal) -> Conversation:
    """The supervisor speaks for the goal's conversation once that has no process."""
    assert goal.driver is not None
    return Conversation(driver=goal.driver, folder=goal.root)


class HostAgent(Agent):
    def __init__(self, host: Host, headless: Headless) -> None:
        super().__init__(host, supervision.STAND_IN)
        self._headless = headless
        self.how_to_allow = headless.how_to_allow
        # Who had the goal when the host was last started. The host is up once that has changed.
        self._forerunner = self.driver
        self._can_resume = True

    def find_host(self, name: str) -> Host:
        if name != supervision.STAND_IN:
            return find_host(name)
        # A goal's terms are held against what the real host can do, but there is no record to read yet.
        stand_in = Host()
        for ability in ("title", "start_auditor", "reports_usage", "reports_cost"):
            setattr(stand_in, ability, getattr(self.host, ability))
        return stand_in

    def prepare(self, folder: str) -> None:
        self._headless.prepare(folder)

    def take(self, reply: Reply) -> None:
        """The host gets a prompt of its own when it takes the goal over."""

    def invocation(self, engine: Engine, goal: Goal) -> Invocation:
        self._forerunner = _conversation(goal).driver
        resumes = self._can_resume and self._forerunner.host == self.host.name
        conversation = self._forerunner.conversation if resumes else ""
        return self._headless.invocation(f"resume --goal {goal.id}", conversation)

    def read(self, line: str) -> list[Sign]:
        return self._headless.read(line)

    def _is_awaited(self, goal: Goal) -> bool:
        return goal.running and self._forerunner.is_same(goal.driver)

    def is_stuck(self, goal: Goal, age: float, signs: Sequence[Sign]) -> bool:
        if self._is_awaited(goal) and any(sign.kind in ("said", "tool") for sign in signs):
            raise RefusedError(
                f"{self.host.title} set to work without goalkeeper's hooks, so it was stopped."
            )
        return self._is_awaited(goal) and age > _START_SECONDS

    def exited(self, engine: Engine, goal: Goal, ending: Exit) -> None:
        failure, never_came = ending.crash(self.host.title), self._is_awaited(goal)
        if never_came and self._forerunner.host == supervision.STAND_IN and not ending.signalled:
            raise RefusedError(f"The goal wasn't taken up. {failure.message}")
        # The conversation may be what it can't load, so the next start has a new one.
        self._can_resume = not never_came
        if goal.turn and not never_came:
            self._headless.exited(engine, _conversation(goal))
            goal = engine.load(goal.id)
        # A host can exit with a wait on record. Only a subagent can't outlive it.
        is_waiting = goal.wake is not None and goal.turn is None and goal.wake.reason != "background"
        if goal.driver and (never_came or not is_waiting):
            loop.turn_failed(engine, _conversation(goal), failure)


class ProgramAgent(Agent):
    def __init__(self, program: HeadlessProgram) -> None:
        super().__init__(PROGRAM, PROGRAM.name)
        self._program = program
        self._prompt = ""

    def prepare(self, folder: str) -> None:
        self._program.prepare(folder)

    def take(self, reply: Reply) -> None:
        self._prompt = reply.to_agent if reply.action == PROCEED else ""

    def invocation(self, engine: Engine, goal: Goal) -> Invocation | None:
        if not self._prompt:
            self.take(supervision.prompt_agent(engine, _conversation(goal), goal))
        prompt, self._prompt = self._prompt, ""
        return self._program.invocation(f"{prompt}\n", self.driver.conversation) if prompt else None

    def read(self, line: str) -> list[Sign]:
        return [Sign("output", line)]

    def has_crashed(self, ending: Exit) -> bool:
        return ending.signalled

    def exited(self, engine: Engine, goal: Goal, ending: Exit) -> None:
        supervision.context_gone(engine, goal)
        if goal.running and ending.status and (ending.signalled or not _has_worked(engine, goal)):
            loop.turn_failed(engine, _conversation(goal), ending.crash("the agent"))
        else:
            end = TurnEnd(last_message=mask_secrets("\n".join(ending.output)))
            self.take(loop.turn_ended(engine, _conversation(goal), end))


def _has_worked(engine: Engine, goal: Goal) -> bool:
    """Then a failing status is no crash: a script's last command may be a claim that was refused."""
    workspace = engine.workspace(goal)
    return bool((goal.turn and goal.turn.calls) or workspace.touched(workspace.scan()))
