"""The real engine, store and workspace under a pretend host, with a clock that the test winds.

For rules that take hours, or many thousands of events, in a real host.
"""

import itertools

from goalkeeper.commands import dispatch
from goalkeeper.commands.caller import Caller
from goalkeeper.commands.parse import parse_argv
from goalkeeper.core.facts import CheckResult, Failure, Moment, Request, ToolCall, TurnEnd
from goalkeeper.core.goal import Driver
from goalkeeper.engine import conversations, loop, tools, waking
from goalkeeper.engine.engine import Engine
from goalkeeper.engine.host import Activity, Conversation, Host
from goalkeeper.system import process
from goalkeeper.workspace import checks


class PretendHost(Host):
    name = title = "pretend"
    command = "/goal"
    start_auditor = "Start the auditor."

    def __init__(self):
        self.records = {}  # conversation: its requests, and the times of its interrupts

    def tool(self, name):
        return f"mcp__plugin_goalkeeper_goal__{name}"

    def follow(self, driver):
        return {"read": len(self.records[driver.log])}

    def read(self, driver, trail):
        new = self.records[driver.log][trail["read"] :]
        return Activity(
            trail=self.follow(driver),
            requests=[item.replace() for item in new if isinstance(item, Request)],
            interrupted_at=max((item for item in new if isinstance(item, float)), default=None),
        )


class World:
    """A check is the name of a file: it passes when that file exists, and prints `failure` when not."""

    def __init__(self, folder, monkeypatch):
        self.project = folder / "project"
        self.project.mkdir(parents=True)
        self.host = PretendHost()
        self.now = Moment(wall=1_800_000_000.0, awake=1000.0)
        self.engine = Engine(lambda name: self.host, str(folder / "state"), lambda: self.now)
        self.alive = set()
        self.numbers = itertools.count(1)
        self.failure = "it is missing"
        self.check_seconds = 0.1
        self.during_check = lambda: None
        monkeypatch.setattr(process, "is_alive", self.alive.__contains__)
        monkeypatch.setattr(checks, "run_check", self._run_check)

    def _run_check(self, command, root, timeout, cancelled):
        self.check_timeout = timeout
        self.during_check()
        if (self.project / command).exists():
            return CheckResult(command=command, exit_code=0, seconds=self.check_seconds)
        return CheckResult(
            command=command,
            exit_code=1,
            seconds=self.check_seconds,
            excerpt=self.failure,
            signature=self.failure,
        )

    def pass_time(self, seconds, asleep=False):
        self.now = Moment(wall=self.now.wall + seconds, awake=self.now.awake + (0 if asleep else seconds))

    def write(self, name, text="text"):
        (self.project / name).write_text(text)

    def cli(self, *words):
        return dispatch.carry_out(Caller(self.engine, str(self.project)), parse_argv(words)).to_user

    def chat(self):
        return Chat(self)


class Chat:
    """One conversation. Each method is an event, and returns the engine's reply."""

    def __init__(self, world):
        self.world, self.engine = world, world.engine
        name = str(next(world.numbers))
        driver = Driver(host="pretend", process=f"{name}:0", conversation=name, log=name)
        self.conversation = Conversation(driver=driver, folder=str(world.project))
        self.record = world.host.records[name] = []
        world.alive.add(driver.process)

    @property
    def goal(self):
        return self.engine.look(self.engine.goal_of(self.conversation).id).goal

    @property
    def outcome(self):
        return "/".join(filter(None, (self.goal.status, self.goal.reason)))

    def command(self, arguments):
        return dispatch.typed(self.engine, self.conversation, arguments)

    def message(self, text="How is it going?"):
        self.world.pass_time(0.01)
        return conversations.user_wrote(self.engine, self.conversation, text)

    def request(self, tokens=100, **fields):
        self.world.pass_time(1)
        self.record.append(Request(id=f"request {next(self.world.numbers)}", output=tokens, **fields))

    def run(self, command=None, result="", agent="", tokens=100, edited="", **usage):
        self.request(tokens, source="subagent" if agent else "main", **usage)
        command = command or f"step {next(self.world.numbers)}"
        call = ToolCall(name="shell", input=command, result=result, label=command, edited=edited)
        return loop.tools_ran(self.engine, self.conversation, [call], agent)

    def work(self):
        self.world.write("notes", str(next(self.world.numbers)))
        return self.run()

    def tool(self, name, **arguments):
        return tools.call(self.engine, self.conversation, name, arguments)

    def claim(self, command="", **arguments):
        evidence = [{"requirement": number, "proof": "Verified.", "command": command} for number in (1, 2, 3)]
        return self.tool("complete", evidence=evidence, **arguments)

    def stop(self, tokens=100, **facts):
        self.request(tokens)
        return loop.turn_ended(self.engine, self.conversation, TurnEnd(**facts))

    def fail(self, kind="passing", **facts):
        return loop.turn_failed(
            self.engine, self.conversation, Failure(kind=kind, message="It broke", **facts)
        )

    def poll(self):
        """What a host does while the agent is idle. None if it stays so."""
        due = waking.wake_due(self.engine, self.conversation)
        return waking.woken(self.engine, self.conversation, ours=True) if due else None

    def sleep_until_woken(self):
        self.world.pass_time(max(0, self.goal.wake.at.wall - self.world.now.wall))
        return self.poll()

    def notification(self):
        return waking.woken(self.engine, self.conversation, ours=False)

    def escape(self):
        self.record.append(self.world.now.wall)

    def crash(self):
        self.world.alive.discard(self.conversation.driver.process)
