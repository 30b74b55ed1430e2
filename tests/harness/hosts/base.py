"""What every host's driver offers. A scenario that uses only this runs on all of them."""

import re
from abc import ABC, abstractmethod
from pathlib import Path

from harness.model import ScriptedModel
from harness.terminal import Terminal
from harness.waiting import wait_until

NODE_MODULES = Path(__file__).parents[2] / "hosts" / "node_modules"
DUMMY_KEY = "dummy-key-for-the-scripted-model"


class Dialect:
    """How one host talks to the model: its API, its names for the tools, and who sent a request.

    A subclass adds `wire`, `origin(request)`, and a method for each action in `steps`.
    """

    def __init__(self, sandbox):
        self._sandbox = sandbox

    def interlude(self, request):
        """A step that this host needs before the script goes on, if any."""
        return

    def raw(self, name, arguments):
        return name, arguments

    def _absolute(self, path):
        return str(self._sandbox.project / path)


class Run(ABC):
    """One headless prompt."""

    def __init__(self, process):
        self.process = process

    @property
    @abstractmethod
    def text(self):
        """What the user was shown: replies, and messages from hooks."""

    @property
    @abstractmethod
    def conversation(self):
        """The host's id for the conversation."""

    def wait(self):
        self.process.wait()
        return self

    def kill(self):
        """`kill -9` the host."""
        self.process.kill()

    def __contains__(self, text):
        return text in self.text

    def __repr__(self):
        return f"<run that showed {self.text!r}>"


class Tui(Terminal, ABC):
    goal_command: str

    @abstractmethod
    def draft(self):
        """The text in the input box, or None while there is no input box."""

    @abstractmethod
    def is_busy(self): ...

    def wait_until_ready(self):
        wait_until(lambda: self.draft() is not None, "the input box")

    def wait_until_idle(self):
        """Only meaningful once the turn is known to have begun, from a request or from the screen."""
        wait_until(lambda: not self.is_busy(), "the turn to end")

    def type(self, text):
        """Type a message and send it."""
        # A command is only recognised if its name is typed, and a newline must be pasted not to send.
        first_word, space, rest = text.partition(" ")
        self.write(first_word + space)
        wait_until(lambda: first_word[:20] in (self.draft() or ""), f"{first_word!r} in the input box")
        if rest:
            before = self.draft()
            self.paste(rest)
            wait_until(lambda: self.draft() not in (before, None), "the pasted text in the input box")
        self.submit()

    def submit(self):
        before = self.draft()
        self.keys("Enter")
        wait_until(lambda: self.draft() != before or not self.is_running(), "the message to be sent")

    def goal(self, arguments=""):
        self.type(f"{self.goal_command} {arguments}")

    def escape(self):
        """Interrupt the turn."""
        self.keys("Escape")

    def clear(self):
        self.type("/clear")

    def compact(self):
        self.type("/compact")

    def exit(self):
        self.type("/exit")
        self.wait_for_exit()

    def _between_rules(self, prompt_signs):
        """The text of an input box that is drawn as a prompt sign between two horizontal rules."""
        box = rf"^─{{20}}.*\n[{prompt_signs}](.*(?:\n(?!─{{20}}).*)*)\n─{{20}}"
        boxes = re.findall(box, self.visible(), re.MULTILINE)
        return boxes[-1].strip() if boxes else None


class Host(ABC):
    name: str
    dialect: type[Dialect]
    tui_kind: type[Tui]
    auditor: str | None  # the type of goalkeeper's auditing subagent
    # What goalkeeper can't do here, of: forced_stop (end a running turn), witness, audit, subagents, waits,
    # background_subagents, retries, headless_answers (show a command's answer), resume (an old conversation).
    lacks = ()
    auditor_starts_itself = False

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.env = sandbox.env
        self.cli = sandbox.cli
        self.status = sandbox.status
        self.wait_for_status = sandbox.wait_for_status
        self.arguments = []  # added to the command line at every start
        self.model = ScriptedModel(self.dialect(sandbox))
        self.script = self.model.script
        self.is_installed = False
        assert self._binary().exists(), f"{self._binary()} is missing: scripts/test installs it"
        (sandbox.bin / self.name).symlink_to(self._binary())
        self._set_up_home()

    @property
    def project(self):
        return self.sandbox.project

    @project.setter
    def project(self, project):
        self.sandbox.project = project

    def install(self):
        self.cli("install", self.name).check()
        self.is_installed = True

    @abstractmethod
    def start(self, text, resume=None, plan=False, arguments=(), cwd=None):
        """Send a prompt headless, and return its `Run` at once.

        `resume` is an earlier `Run` whose conversation to go on with, or True for the latest.
        """

    def run(self, text, **options):
        return self.start(text, **options).wait()

    def start_goal(self, arguments="", /, **options):
        return self.start(f"{self.tui_kind.goal_command} {arguments}".rstrip(), **options)

    def goal(self, arguments="", /, **options):
        return self.start_goal(arguments, **options).wait()

    def tui(self, resume=None, plan=False, arguments=(), cwd=None, **size):
        """Open the host in a terminal, and wait until it takes input."""
        command = self._tui_command(resume, plan, cwd or self.project)
        tui = self.sandbox.terminal(
            *command, *self.arguments, *arguments, cwd=cwd, kind=self.tui_kind, **size
        )
        tui.wait_until_ready()
        return tui

    def _binary(self):
        return NODE_MODULES / ".bin" / self.name

    @abstractmethod
    def _set_up_home(self):
        """Point the host at the scripted model, and answer its first-run questions."""

    @abstractmethod
    def _tui_command(self, resume, plan, cwd): ...
