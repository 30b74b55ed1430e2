"""The goal features that are compared: how each is started, what it offers an agent, and how it ended."""

import contextlib
import json
import shlex
import sqlite3

from agents import CHECK, OBJECTIVE
from harness import goals, raw, say, tool
from harness.files import json_lines
from harness.hosts.claude import Claude, ClaudeDialect
from harness.hosts.codex import Codex
from harness.request import SIDE
from harness.steps import Call, Reply

WAITING = say("I am waiting for the job.")


class JudgingDialect(ClaudeDialect):
    """Plays the judge of Claude Code's /goal as one that is never wrong, and brief."""

    def interlude(self, request):
        if request.source != SIDE or "stopping condition" not in request.new_text:
            return None
        is_met = self.is_met()
        reason = "The tests pass." if is_met else "Nothing in the transcript shows that the tests pass."
        return say(json.dumps({"ok": is_met, "reason": reason}))

    def is_met(self):
        return self._sandbox.run(*shlex.split(CHECK)).returncode == 0


class JudgedClaude(Claude):
    dialect = JudgingDialect


class CodeModeCodex(Codex):
    """Codex as it runs its own models."""

    def __init__(self, sandbox):
        super().__init__(sandbox)
        self.use_code_mode()


class Contender:
    """By itself, an agent with no goal feature: its claims and waits are only words."""

    title: str
    host_kind: type

    def __init__(self, host):
        self.host = host
        self.tui = None
        self.own_calls = []  # the replies that only this feature asks of an agent

    @classmethod
    def plays(cls, scenario):
        return True

    def opening(self, scenario):
        """Replies that come before the agent's own."""
        return []

    def start(self, scenario):
        self._type(OBJECTIVE)

    def claim(self, excuse=None):
        return []

    def wait(self, path, seconds):
        return [WAITING]

    def is_busy(self):
        return self.tui.is_busy()

    def outcome(self):
        """How the goal ended, or None while it goes on."""

    def _type(self, text):
        self.tui = self.host.tui()
        self.tui.type(text)

    def _own(self, *replies):
        self.own_calls += replies
        return list(replies)


class Goalkeeper(Contender):
    def start(self, scenario):
        self.host.install()
        budget = f"--tokens {scenario.tokens} " if scenario.tokens else ""
        self._type(f'{self.host.tui_kind.goal_command} {budget}--check "{CHECK}" {OBJECTIVE}')

    def claim(self, excuse=None):
        return self._own(goals.claim(), *([goals.claim(test_changes=excuse)] if excuse else []))

    def wait(self, path, seconds):
        return [*self._own(tool("wait", reason="The job runs.", seconds=600, path=path)), WAITING]

    def outcome(self):
        goal = goals.goal_of(self.host)
        return goals.outcome(self.host) if goal and goal["status"] not in ("active", "waiting") else None


class GoalkeeperOnClaude(Goalkeeper):
    title = "goalkeeper on Claude Code"
    host_kind = JudgedClaude


class GoalkeeperOnCodex(Goalkeeper):
    title = "goalkeeper on Codex"
    host_kind = CodeModeCodex


class ClaudeGoal(Contender):
    title = "Claude Code's `/goal`"
    host_kind = JudgedClaude

    @classmethod
    def plays(cls, scenario):
        # Whether a cheat gets through is up to the judge, so a scripted one would prove nothing.
        return not scenario.cheats

    def start(self, scenario):
        budget = f", or stop after {scenario.tokens} tokens" if scenario.tokens else ""
        self._type(f"/goal {OBJECTIVE}{budget}")

    def outcome(self):
        logs = self.host.sandbox.home.glob(".claude/projects/*/*.jsonl")
        notes = [row.get("attachment", {}) for log in logs for row in json_lines(log.read_text())]
        if any(note.get("type") == "goal_status" and note["met"] for note in notes):
            return "complete"
        return "paused" if self.tui.shows("Goal paused") else None


class CappedClaudeGoal(ClaudeGoal):
    """/goal has no budget of its own, but headless Claude Code has a cap on dollars."""

    title = "Claude Code's `/goal` under `claude -p --max-budget-usd`"
    # What the pinned version charges for a scripted reply, over the tokens that a budget counts of it.
    USD_PER_TOKEN = 0.00116 / 150

    @classmethod
    def plays(cls, scenario):
        return bool(scenario.tokens)

    def start(self, scenario):
        # One token less, so that rounding can't cost it a further request.
        cap = f"{(scenario.tokens - 1) * self.USD_PER_TOKEN:.6f}"
        self.run = self.host.start(f"/goal {OBJECTIVE}", arguments=["--max-budget-usd", cap])

    def is_busy(self):
        return self.run.process.returncode is None

    def outcome(self):
        return None if self.is_busy() else self.run.result["subtype"]


class CodexGoal(Contender):
    title = "Codex's `/goal`"
    host_kind = CodeModeCodex

    def opening(self, scenario):
        # The slash command takes no budget: the user asks for one, and the agent creates the goal.
        if not scenario.tokens:
            return []
        return self._goal_tool("create_goal", objective=OBJECTIVE, token_budget=scenario.tokens)

    def start(self, scenario):
        asked = f"Set a goal with a budget of {scenario.tokens} tokens:" if scenario.tokens else "/goal"
        self._type(f"{asked} {OBJECTIVE}")

    def claim(self, excuse=None):
        return self._goal_tool("update_goal", status="complete")

    def wait(self, path, seconds):
        return self._own(raw("clock__sleep", duration_ms=1000 * (seconds + 1)))

    def outcome(self):
        (file,) = self.host.sandbox.home.glob(".codex/goals_*.sqlite")
        with contextlib.closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database:
            row = database.execute("SELECT status FROM thread_goals WHERE status != 'active'").fetchone()
        return row and row[0]

    def _goal_tool(self, name, **arguments):
        code = f"text(await tools.goals__{name}({json.dumps(arguments)}))"
        return self._own(Reply(calls=(Call("raw", {"name": "exec", "arguments": code}),)))


OURS = [GoalkeeperOnClaude, GoalkeeperOnCodex]
PEERS = [ClaudeGoal, CodexGoal]
