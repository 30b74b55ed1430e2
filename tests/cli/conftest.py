"""Goals with a past, made by playing a host's events to the real engine on a clock of our own."""

import os
import time

import pytest

from goalkeeper.commands.dispatch import typed
from goalkeeper.core.facts import Failure, Moment, Request, ToolCall, TurnEnd
from goalkeeper.core.goal import Driver
from goalkeeper.engine import loop, tools, waking
from goalkeeper.engine.engine import Engine
from goalkeeper.engine.host import Conversation
from goalkeeper.hosts.registry import find_host
from goalkeeper.system.process import identify


class Agent:
    """One conversation. Its host is a process that the commands under test don't descend from."""

    def __init__(self, sandbox, project, days_ago=0):
        self.project = project
        self.process = sandbox.start("sleep", "3600")
        self.model = "a-model-with-no-price"
        self._skew = -days_ago * 86_400
        self.engine = Engine(find_host, str(sandbox.state), self._now)
        driver = Driver(host="played", process=identify(self.process.pid), conversation="one")
        self._conversation = Conversation(driver=driver, folder=os.fspath(project))

    def _now(self):
        return Moment(wall=time.time() + self._skew, awake=time.monotonic() + self._skew)

    @property
    def id(self):
        return self.engine.goal_of(self._conversation).id

    def types(self, command):
        reply = typed(self.engine, self._conversation, command)
        assert reply.action != "refuse", reply.to_user
        return self

    def owns_the_shell(self):
        """From now on, the commands under test descend from this agent's host."""
        goal = self.engine.goal_of(self._conversation)
        self.engine.store.save(goal.replace(driver=goal.driver.replace(process=identify(os.getpid()))))

    def works(self, files=None, tokens=1000, seconds=0):
        """One model request, whose tool call writes the files."""
        self._skew += seconds
        for name, content in (files or {}).items():
            self.project.write(name, content)
        unique = os.urandom(6).hex()
        request = Request(id=unique, model=self.model, input=tokens, cache_read=tokens * 9)
        call = ToolCall(name="shell", input=unique, result="")
        loop.tools_ran(self.engine, self._conversation.replace(requests=[request]), [call])
        return self

    def calls(self, tool, **arguments):
        tools.call(self.engine, self._conversation, tool, arguments)
        return self

    def claims(self, *proofs, **arguments):
        return self.calls("complete", evidence="\n".join(proofs or ["It is done."]), **arguments)

    def stops(self, last_words=""):
        loop.turn_ended(self.engine, self._conversation, TurnEnd(last_message=last_words))
        return self

    def fails(self, message, kind="lasting"):
        loop.turn_failed(self.engine, self._conversation, Failure(kind=kind, message=message))
        return self

    def sleeps(self, seconds):
        self._skew += seconds
        assert waking.wake_due(self.engine, self._conversation)
        waking.woken(self.engine, self._conversation, ours=True)
        return self

    def finishes(self, last_words=""):
        return self.works({"done": ""}).claims().stops(last_words)


@pytest.fixture
def start_goal(sandbox):
    """Sets a goal in a new conversation, in the sandbox's project or in a new one of that name."""
    agents = []

    def start(command, project=None, days_ago=0):
        agents.append(Agent(sandbox, sandbox.new_project(project) if project else sandbox.project, days_ago))
        return agents[-1].types(f"set {command}")

    yield start
    for agent in agents:
        agent.engine.close()
