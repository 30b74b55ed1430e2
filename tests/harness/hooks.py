"""Starts a plugin's hooks as its host would, with no host. For faults and for timing."""

import itertools
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from goalkeeper.hosts.claude.host import TOOL_PREFIX
from goalkeeper.hosts.claude.install import write_plugin
from goalkeeper.hosts.codex import host as codex
from goalkeeper.hosts.codex import plugin

TOKENS_A_REPLY = 18


@dataclass
class Call:
    command: tuple
    stdin: str
    options: dict

    def start(self, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(self.command, encoding="utf-8", **pipes, **self.options | options)

    def run(self, **options):
        """Its output. The exit code and errors are kept."""
        process = self.start(**options)
        output, self.errors = process.communicate(self.stdin)
        self.returncode = process.returncode
        return output


class Hooks:
    """Those of Claude Code."""

    def __init__(self, folder):
        self.project, self.state, self.log = folder / "project", folder / "state", folder / "session.jsonl"
        self.project.mkdir()
        self._numbers = itertools.count()
        write_plugin(folder / "plugin")
        self.launcher = str(next((folder / "plugin").rglob("launch.sh")))
        self.user_env = {"PATH": os.environ["PATH"], "HOME": str(folder), "GOALKEEPER_HOME": str(self.state)}
        # Stands in for the host. It ends when our end of its input closes.
        self._host = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
        self.env = self.user_env | {
            "CLAUDE_PLUGIN_DATA": str(folder / "data"),
            "CLAUDE_PROJECT_DIR": str(self.project),
            "CLAUDE_PID": str(self._host.pid),
        }

    def close(self):
        # A resident leaves once its socket is gone.
        shutil.rmtree(self.state / "residents", ignore_errors=True)
        self._host.communicate()

    def call(self, *command, stdin="", env=None):
        folder = self.project if self.project.exists() else self.project.parent
        return Call(command, stdin, {"cwd": folder, "env": env or self.env})

    def git(self, *arguments):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "gc.auto=0")
        return self.call("git", *identity, *arguments).run()

    def commit(self):
        for arguments in (["init"], ["add", "--all"], ["commit", "--allow-empty", "--message", "Work"]):
            self.git(*arguments)

    def terminal(self, *words):
        return self.call(str(Path(sys.executable).with_name("goalkeeper")), *words, env=self.user_env)

    def goal(self):
        return json.loads(self.terminal("status", "--json").run())["goal"]

    def event(self, name, **fields):
        common = {"session_id": "s", "transcript_path": str(self.log), "cwd": str(self.project)}
        when = {"UserPromptExpansion": "command", "SessionStart": "", "PreToolUse": ""}.get(
            name, "if-driving"
        )
        payload = json.dumps({"hook_event_name": name, **common, **fields})
        return self.call("sh", self.launcher, "hook", when, stdin=payload)

    def command(self, arguments):
        return self.event("UserPromptExpansion", command_args=arguments)

    def tool(self, name, **arguments):
        return self.event("PreToolUse", tool_name=TOOL_PREFIX + name, tool_input=arguments)

    def tool_call(self):
        use_id = self._reply(lambda use_id: {"type": "tool_use", "id": use_id})
        call = {"tool_name": "Read", "tool_input": {"file_path": use_id}, "tool_response": "x " * 999}
        return self.event("PostToolBatch", tool_calls=[{**call, "tool_use_id": use_id}])

    def around_tool(self):
        """The hooks that one request with one tool call brings."""
        return [self.tool_call()]

    def shell_ran(self):
        return self.event("PostToolUse", tool_name="Bash", tool_input={"command": "ls"}, tool_response={})

    def stop(self):
        self._reply(lambda _: {"type": "text", "text": "More to do."})
        return self.event("Stop", last_assistant_message="More to do.")

    def _reply(self, block):
        name = f"reply-{next(self._numbers)}"
        usage = {"input_tokens": TOKENS_A_REPLY - 1, "output_tokens": 1}
        message = {"id": name, "model": "m", "content": [block(name)], "usage": usage}
        self._append(type="assistant", message=message)
        return name

    def _append(self, **fields):
        row = {"timestamp": datetime.now(UTC).isoformat(), **fields}
        with self.log.open("a") as file:
            file.write(json.dumps(row, separators=(",", ":")) + "\n")


class CodexHooks(Hooks):
    """Our own process stands in for Codex, whose one turn lasts from the rollout's first line."""

    def __init__(self, folder):
        super().__init__(folder)
        self._append(type="event_msg", payload={"type": "task_started", "turn_id": "t", "started_at": 1})
        self.event("SessionStart", source="startup").run()

    def event(self, name, **fields):
        common = {"session_id": "s", "transcript_path": str(self.log), "cwd": str(self.project)}
        payload = json.dumps({"hook_event_name": name, **common, **fields})
        return self.call("bash", "-c", plugin.hooks()[name][0]["hooks"][0]["command"], stdin=payload)

    def command(self, arguments):
        return self.event("UserPromptSubmit", prompt=f"{codex.HOST.command} {arguments}")

    def tool(self, name, **arguments):
        return self.event("PreToolUse", tool_name=codex.TOOL_PREFIX + name, tool_input=arguments)

    def around_tool(self):
        yield self.event("PreModelRequest", kind="sampling")
        name = self._reply()
        call = {"tool_name": "view_image", "tool_input": {"path": name}, "tool_use_id": name}
        yield self.event("PreToolUse", **call)
        yield self.event("PostToolUse", **call, tool_response="x " * 999)

    def shell_ran(self):
        name = self._reply()
        item = {"type": "CommandExecution", "id": name, "exit_code": 0}
        self._append(type="event_msg", payload={"type": "item_completed", "item": item})
        call = {"tool_name": "Bash", "tool_input": {"command": f"ls {name}"}, "tool_use_id": name}
        return self.event("PostToolUse", **call, tool_response="")

    def _reply(self, block=None):
        name = f"reply-{next(self._numbers)}"
        usage = {"input_tokens": TOKENS_A_REPLY - 1, "output_tokens": 1}
        self._append(type="token_usage_record", payload={"response_id": name, "usage": usage})
        return name
