"""Claude Code."""

import contextlib
import os
import shlex
from pathlib import Path

from harness.files import json_lines, update_json
from harness.hosts.base import DUMMY_KEY, Dialect, Host, Run, Tui
from harness.process import processes_with_home
from harness.request import COMPACTION, MAIN, SIDE, SUBAGENT
from harness.waiting import wait_until
from harness.wire import messages


class ClaudeDialect(Dialect):
    wire = messages

    def origin(self, request):
        agent = request.headers.get("x-claude-code-agent-id")
        thread = agent or request.headers.get("x-claude-code-session-id")
        if "create a detailed summary of" in request.new_text:
            return COMPACTION, thread
        if agent:
            return SUBAGENT, thread
        return (MAIN if request.tools else SIDE), thread

    def shell(self, command, background):
        return "Bash", {"command": command} | ({"run_in_background": True} if background else {})

    def write(self, path, text):
        return "Write", {"file_path": self._absolute(path), "content": text}

    def read(self, path):
        return "Read", {"file_path": self._absolute(path)}

    def goal_tool(self, name, arguments):
        return f"mcp__plugin_goalkeeper_goal__{name}", arguments

    def subagent(self, prompt, type, background):
        return "Agent", {
            "description": "Scripted subagent",
            "prompt": prompt,
            "subagent_type": type or "general-purpose",
            "run_in_background": background,
        }


class ClaudeRun(Run):
    @property
    def events(self):
        return json_lines(self.process.stdout)

    @property
    def result(self):
        """The last `result` event."""
        return [event for event in self.events if event["type"] == "result"][-1]

    @property
    def conversation(self):
        return [event["session_id"] for event in self.events if "session_id" in event][-1]

    @property
    def text(self):
        shown = []
        for event in self.events:
            if event["type"] == "assistant" and not event.get("parent_tool_use_id"):
                shown += [block.get("text") for block in event["message"]["content"]]
            elif event["type"] == "system":
                shown.append(event.get("content") or event.get("text"))
            elif event["type"] == "result" and event.get("result") not in shown:
                shown.append(event.get("result"))
        return "\n".join(filter(None, [*shown, self.process.stderr]))


class ClaudeTui(Tui):
    goal_command = "/goalkeeper:goal"

    def draft(self):
        return self._between_rules("❯!")

    def is_busy(self):
        return "esc to interrupt" in self.visible()

    def record_output(self, file):
        """Copy all that the host sends to the terminal from now on, escape sequences included."""
        file.touch()
        self._tmux("pipe-pane", f"cat >> {shlex.quote(str(file))}")
        return file


class Claude(Host):
    name = "claude"
    dialect = ClaudeDialect
    tui_kind = ClaudeTui
    auditor = "goalkeeper:goal-auditor"

    def configure(self, **settings):
        """Merge into the user's settings.json."""
        update_json(self.sandbox.home / ".claude" / "settings.json", settings)

    def load_plugin(self, folder):
        """Use a plugin folder as it is, with no install."""
        self.arguments += ["--plugin-dir", folder]

    def start(self, text, resume=None, plan=False, arguments=(), cwd=None):
        command = [*self._command(resume, plan), "--print", "--output-format", "stream-json", "--verbose"]
        return ClaudeRun(self.sandbox.start(*command, *self.arguments, *arguments, cwd=cwd, stdin=text))

    def type_ahead(self, tui, text):
        """Send a message during a turn, and wait until the transcript shows that the host holds it back."""

        def enqueued():
            logs = self.sandbox.home.glob(".claude/projects/*/*.jsonl")
            lines = [line for log in logs for line in log.read_bytes().splitlines()]
            # A wake-up goes through the same queue, and its line may be written out late.
            return sum(b'"operation":"enqueue"' in line and b"<task-notif" not in line for line in lines)

        before = enqueued()
        tui.type(text)
        wait_until(lambda: enqueued() > before, f"{text!r} to be queued")

    def wakers(self):
        """The ids of goalkeeper's processes that wait to wake the agent."""
        found = []
        for pid in processes_with_home(self.sandbox.home):
            with contextlib.suppress(OSError):
                if Path(f"/proc/{pid}/cmdline").read_bytes().endswith(b"\0claude\0wake\0"):
                    found.append(pid)
        return found

    def _set_up_home(self):
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # One scripted error is then one failed turn, with no fallback to a request without streaming.
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
        }
        self.configure(permissions={"allow": ["Bash", "Edit", "Read", "Write"]})
        self._remember(hasCompletedOnboarding=True, customApiKeyResponses={"approved": [DUMMY_KEY[-20:]]})

    def _tui_command(self, resume, plan, cwd):
        self._remember(projects={os.fspath(cwd): {"hasTrustDialogAccepted": True}})
        return self._command(resume, plan)

    def _command(self, resume, plan):
        command = ["claude", "--permission-mode", "plan" if plan else "default"]
        if resume:
            command += ["--continue"] if resume is True else ["--resume", resume.conversation]
        return command

    def _remember(self, **answers):
        update_json(self.sandbox.home / ".claude.json", answers)
