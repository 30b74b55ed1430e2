"""Codex."""

import json
import os
import re
import shlex

from harness.files import json_lines
from harness.hosts.base import DUMMY_KEY, NODE_MODULES, Dialect, Host, Run, Tui
from harness.request import COMPACTION, MAIN, SIDE, SUBAGENT
from harness.steps import raw
from harness.waiting import wait_until
from harness.wire import responses

# A model that Codex doesn't know gets plain function tools. Its own call theirs from JavaScript.
PLAIN_MODEL = "scripted"
CODE_MODE_MODEL = "gpt-6.2-sol"

CONFIG = """\
model = "{model}"
model_provider = "scripted"
check_for_update_on_startup = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_MODEL_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

# The throwaway home is under /tmp, and must be as read-only to the agent as a real one.
[sandbox_workspace_write]
exclude_slash_tmp = true
"""


class CodexDialect(Dialect):
    wire = responses

    def __init__(self, sandbox):
        super().__init__(sandbox)
        self.code_mode = False
        self._subagents = 0
        self._awaited = 0

    def origin(self, request):
        turn = json.loads(request.headers["x-codex-turn-metadata"])
        thread = turn["thread_id"]
        if turn["request_kind"] == "compaction":
            return COMPACTION, thread
        return {"user": MAIN, "subagent": SUBAGENT}.get(turn.get("thread_source"), SIDE), thread

    def interlude(self, request):
        """Codex only has background subagents, so waiting for one takes a request of its own."""
        if request.source != MAIN or not self._awaited:
            return None
        self._awaited -= 1
        if self.code_mode:
            return raw("collaboration__wait_agent", timeout_ms=10_000)
        started = re.findall(r'"agent_id":\s*"([^"]+)"', request.text)
        return raw("multi_agent_v1__wait_agent", targets=[started[-1 - self._awaited]], timeout_ms=90_000)

    def shell(self, command, background):
        return self._call("exec_command", {"cmd": command, "yield_time_ms": 250 if background else 30_000})

    def write(self, path, text):
        added = "".join(f"+{line}\n" for line in text.splitlines())
        patch = f"*** Begin Patch\n*** Add File: {self._absolute(path)}\n{added}*** End Patch"
        if self.code_mode:
            return self._call("apply_patch", patch)
        return self.shell(f"apply_patch <<'END_OF_PATCH'\n{patch}\nEND_OF_PATCH", background=False)

    def read(self, path):
        return self.shell(shlex.join(["cat", self._absolute(path)]), background=False)

    def goal_tool(self, name, arguments):
        return self._call(f"mcp__goalkeeper__{name}", arguments)

    def subagent(self, prompt, type, background):
        self._subagents += 1
        self._awaited += not background
        arguments = {"message": prompt} | ({"agent_type": type} if type else {})
        if self.code_mode:
            task = {"task_name": f"task_{self._subagents}", "fork_turns": "none"}
            return "collaboration__spawn_agent", arguments | task
        return "multi_agent_v1__spawn_agent", arguments

    def _call(self, name, arguments):
        if self.code_mode:
            return "exec", f"text(await tools.{name}({json.dumps(arguments)}))"
        return name, arguments


class CodexRun(Run):
    @property
    def events(self):
        return json_lines(self.process.stdout)

    @property
    def conversation(self):
        return next(event["thread_id"] for event in self.events if event["type"] == "thread.started")

    @property
    def text(self):
        items = [event.get("item", event) for event in self.events]
        shown = [item.get("text") or item.get("message") for item in items]
        return "\n".join(filter(None, [*shown, self.process.stderr]))


class CodexTui(Tui):
    goal_command = "$goalkeeper:goal"

    def draft(self):
        return self._between_rules("›!")

    def is_busy(self):
        return "esc to interrupt" in self.visible()

    def write(self, text):
        # Codex takes a burst of keys for a paste, and an Enter soon after it for a newline.
        self.paste(text)

    def escape(self):
        # Until the Interrupt hook has run, Codex takes no slash command, and a message would join the turn.
        earlier = self.screen().count("Conversation interrupted")
        super().escape()
        wait_until(lambda: self.screen().count("Conversation interrupted") > earlier, "the turn to end")

    def run_in_shell(self, command):
        """The user's own `!command`."""
        self.keys("!")
        self.type(command)

    def enter_plan_mode(self):
        self.type("/plan")
        wait_until(lambda: "Plan mode" in self.visible(), "plan mode")


class Codex(Host):
    name = "codex"
    dialect = CodexDialect
    tui_kind = CodexTui
    auditor = None
    auditor_starts_itself = True
    lacks = ("forced_stop", "headless_answers")
    _terminal_flags = ("--no-daemon",)

    def configure(self, toml):
        """Add tables to the user's config.toml."""
        with self.config.open("a", encoding="utf-8") as config:
            config.write(f"\n{toml}\n")

    def use_code_mode(self):
        self.model.dialect.code_mode = True
        config = self.config.read_text(encoding="utf-8")
        self.config.write_text(config.replace(PLAIN_MODEL, CODE_MODE_MODEL, 1), encoding="utf-8")

    def use_daemon(self):
        """Run terminals through one daemon, as by default. Returns one in which the hooks were trusted."""
        self.arguments.clear()
        self._terminal_flags = []
        review = self.sandbox.terminal("codex", kind=CodexTui)
        review.wait_for("Trust all and continue")
        review.keys("Down")
        wait_until(lambda: "› 2." in review.visible(), "the second choice to be marked")
        review.keys("Enter")
        review.wait_until_ready()
        return review

    def start(self, text, resume=None, plan=False, arguments=(), cwd=None):
        assert not plan, "Codex has plan mode only in the terminal"
        self._trust(cwd or self.project)
        command = ["codex", "exec", "--json", "--skip-git-repo-check", *self.arguments, *arguments]
        return CodexRun(self.sandbox.start(*command, *_resuming(resume), "-", cwd=cwd, stdin=text))

    def tui(self, resume=None, plan=False, **options):
        tui = super().tui(resume, plan, **options)
        if plan:
            tui.enter_plan_mode()
        return tui

    @property
    def config(self):
        return self.sandbox.home / ".codex" / "config.toml"

    def _set_up_home(self):
        self.env["SCRIPTED_MODEL_KEY"] = DUMMY_KEY
        self.arguments.append("--dangerously-bypass-hook-trust")
        self.config.parent.mkdir()
        # Commands run in a login shell, where /etc/profile resets PATH.
        (self.sandbox.home / ".profile").write_text(f"PATH={shlex.quote(self.env['PATH'])}\n")
        self.config.write_text(CONFIG.format(model=PLAIN_MODEL, url=self.model.url), encoding="utf-8")
        self._trust(self.project)

    def _tui_command(self, resume, plan, cwd):
        self._trust(cwd)
        return ["codex", *_resuming(resume), *self._terminal_flags]

    def _trust(self, folder):
        table = f"[projects.{json.dumps(os.fspath(folder), ensure_ascii=False)}]"
        if table not in self.config.read_text(encoding="utf-8"):
            self.configure(f'{table}\ntrust_level = "trusted"')

    def _binary(self):
        # npm's `codex` is a launcher that starts this as a child, which would outlive a `kill -9`.
        return next(NODE_MODULES.glob("@openai/codex-*/vendor/**/bin/codex"), super()._binary())


def _resuming(resume):
    if not resume:
        return []
    return ["resume", "--last" if resume is True else resume.conversation]
