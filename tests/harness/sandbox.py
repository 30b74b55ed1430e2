"""A throwaway home with an environment built from nothing, and everything that runs in it."""

import json
import os
import shutil
import sys
from pathlib import Path

from harness.process import Process, kill_processes_with_home
from harness.project import Project
from harness.terminal import Terminal
from harness.waiting import PATIENCE, wait_until

VENV_BIN = Path(sys.executable).parent
SYSTEM_BINS = ["/usr/local/bin", "/usr/bin", "/bin"]
GIT_CONFIG = "[user]\nname = Test\nemail = test@example.invalid\n[maintenance]\nauto = false\n"


class Sandbox:
    def __init__(self, root, state):
        self.root = root
        self.state = state
        self.home = self._folder("home")
        self.bin = self._folder("bin")
        self.processes = []
        self.terminals = []
        self._scratch = self._folder("output")
        self.env = {
            "HOME": str(self.home),
            "GOALKEEPER_HOME": str(state),
            "PATH": os.pathsep.join(map(str, [self.bin, VENV_BIN, *SYSTEM_BINS])),
            "TMPDIR": str(self._folder("tmp")),
            "SHELL": shutil.which("bash") or "/bin/sh",
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        (self.home / ".gitconfig").write_text(GIT_CONFIG)
        # Linked one by one: the folders they are in may hold the user's own hosts, or slow shims.
        for program in ("git", "node", "tmux"):
            if found := shutil.which(program):
                (self.bin / program).symlink_to(found)
        self.project = self.new_project("project")

    def new_project(self, name, git=True):
        """Another project. Assign it to `.project` to make it the one where things start."""
        return Project(self.root / name, self.env, git)

    def start(self, *command, cwd=None, env=None, stdin=""):
        process = Process(command, cwd or self.project, self.env | (env or {}), stdin, self._scratch)
        self.processes.append(process)
        return process

    def run(self, *command, **options):
        return self.start(*command, **options).wait()

    def terminal(self, *command, cwd=None, env=None, kind=Terminal, **options):
        terminal = kind(command, cwd or self.project, self.env | (env or {}), **options)
        self.terminals.append(terminal)
        return terminal

    def cli(self, *arguments, **options):
        return self.run("goalkeeper", *arguments, **options)

    def status(self, *arguments, **options):
        return json.loads(self.cli("status", "--json", *arguments, **options).check().stdout)

    def wait_for_status(self, status, reason=None, timeout=PATIENCE, **options):
        """Wait until the project's goal has this status, and return the goal."""
        __tracebackhide__ = True

        def goal_if_there():
            goal = self.status(**options)["goal"]
            return goal and goal["status"] == status and reason in (None, goal["reason"]) and goal

        return wait_until(goal_if_there, f"the goal to be {status}/{reason or '*'}", timeout)

    def describe(self):
        """Titled sections for the report of a failed test."""
        for terminal in self.terminals:
            yield "screen", terminal.screen()
        for process in self.processes[-4:]:
            yield "process", repr(process)
        for log in self.state.glob("**/*.log"):
            yield log.name, log.read_text(errors="replace")[-6000:]

    def close(self):
        for terminal in self.terminals:
            terminal.close()
        for process in self.processes:
            process.kill_group()
        kill_processes_with_home(self.home)

    def _folder(self, name):
        (self.root / name).mkdir(parents=True)
        return self.root / name
