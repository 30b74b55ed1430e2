"""OpenCode."""

import contextlib
import os
import re
import time

from goalkeeper.core.status import frees_queue
from goalkeeper.store.store import Store, state_file
from goalkeeper.system.process import identify
from harness.files import update_json
from harness.hosts.base import DUMMY_KEY, Dialect, Host, Run, Tui
from harness.hosts.opencode_server import OpenCodeServer
from harness.request import COMPACTION, MAIN, SIDE, SUBAGENT
from harness.waiting import PATIENCE, wait_until
from harness.wire import messages

# Nothing announces that no plugin will continue an idle conversation. One that does takes about 0.1 s.
QUIET_SECONDS = 1
# goalkeeper's state does say so, but its last toast may still be on the way.
SETTLING_SECONDS = 0.3


class OpenCodeDialect(Dialect):
    wire = messages

    def origin(self, request):
        thread = request.headers["x-session-affinity"]
        if request.system.startswith("You are a title generator"):
            return SIDE, thread
        if not request.tools and "summar" in request.system[:200]:
            return COMPACTION, thread
        return (SUBAGENT if "x-parent-session-id" in request.headers else MAIN), thread

    def shell(self, command, background):
        return "bash", {"command": f"({command}) >/dev/null 2>&1 &" if background else command}

    def write(self, path, text):
        return "write", {"filePath": self._absolute(path), "content": text}

    def read(self, path):
        return "read", {"filePath": self._absolute(path)}

    def goal_tool(self, name, arguments):
        return f"goal_{name}", arguments

    def subagent(self, prompt, type, background):
        arguments = {"description": "Scripted subagent", "prompt": prompt, "subagent_type": type or "general"}
        return "task", arguments | ({"background": True} if background else {})


class OpenCodeRun(Run):
    """A server for one prompt. As on the other hosts, the process is gone once the run is over."""

    def __init__(self, server, conversation, sending, state):
        super().__init__(server.process)
        self.server = server
        self._conversation = conversation
        self._sending = sending
        self._state = state
        self._last_busy = time.monotonic()

    @property
    def events(self):
        return self.server.events

    @property
    def conversation(self):
        return self._conversation

    @property
    def text(self):
        replies, shown = set(), {}
        for number, event in enumerate(self.events):
            match event["type"], event.get("properties"):
                case "message.updated", {"info": {"role": "assistant"} as message}:
                    if message["sessionID"] == self.conversation:
                        replies.add(message["id"])
                case "message.part.updated", {"part": {"type": "text"} as part}:
                    if part["messageID"] in replies or part.get("ignored"):
                        shown[part["id"]] = part["text"]
                case "tui.toast.show" | "http.error", {"message": message}:
                    shown[number] = message
                case "session.error", {"error": {"data": {"message": message}}}:
                    shown[number] = message
        return "\n".join(shown.values())

    def wait(self):
        if self.process.returncode is None:
            wait_until(self._is_over, "the conversation to come to rest", 2 * PATIENCE)
            self.server.stop()
        return self

    def _is_over(self):
        if self._sending.is_alive() or self.server.get("/session/status") or self._is_driven():
            self._last_busy = time.monotonic()
        return time.monotonic() - self._last_busy > (SETTLING_SECONDS if self._state else QUIET_SECONDS)

    def _is_driven(self):
        """Whether a goal may yet continue this conversation, say after a slow check or a wait."""
        # Read directly: polling `goalkeeper status` would take the processor from OpenCode.
        if not (self._state and os.path.exists(state_file(self._state))):
            return False
        store = Store(str(self._state))
        with contextlib.closing(store.database):
            goals = store.in_process(identify(self.process.pid))
            return any(
                goal.turn or goal.wake or (frees_queue(goal) and store.queued(goal.project)) for goal in goals
            )


class OpenCodeTui(Tui):
    goal_command = "/goal"

    def draft(self):
        lines = self.visible().splitlines()
        bottoms = [(row, found) for row, line in enumerate(lines) if (found := re.search("╹▀+", line))]
        if not bottoms:
            return None
        row, edge = bottoms[-1]
        box = []
        # Upwards from above the line that names the agent, and only as wide as the box: a sidebar may follow.
        for line in reversed(lines[: row - 1]):
            if line[edge.start() : edge.start() + 1] != "┃":
                break
            box.insert(0, line[edge.start() + 1 : edge.end()].strip())
        return "\n".join(box).strip()

    def is_busy(self):
        return bool(re.search("esc (again to )?interrupt", self.visible()))

    def type(self, text):
        # A closing @word opens a list of files, which would swallow the Enter.
        super().type(text + " " if re.search(r"@\S*$", text) else text)

    def escape(self):
        self.keys("Escape")
        wait_until(lambda: "again to interrupt" in self.visible(), "OpenCode to ask for a second Esc")
        self.keys("Escape")

    def _type_name(self, name):
        # OpenCode's own commands are run from the list that opens while they are typed.
        self.write(name)
        wait_until(lambda: self.visible().count(name) > 1 and self.draft().endswith(name), f"{name} on offer")
        self.submit()

    def clear(self):
        self._type_name("/new")

    def compact(self):
        self._type_name("/compact")

    def exit(self):
        self._type_name("/exit")
        self.wait_for_exit()


class OpenCode(Host):
    name = "opencode"
    dialect = OpenCodeDialect
    tui_kind = OpenCodeTui
    auditor = "goal-auditor"

    def configure(self, **settings):
        """Merge into the user's opencode.json."""
        update_json(self._config_folder / "opencode.json", settings)

    def load_plugin(self, folder):
        self.sandbox.run("opencode", "plugin", "--global", os.fspath(folder)).check()

    def serve(self, arguments=(), cwd=None):
        command = ["opencode", "serve", "--hostname", "127.0.0.1", "--port", "0", *self.arguments, *arguments]
        return OpenCodeServer(self.sandbox.start(*command, cwd=cwd))

    def start(self, text, resume=None, plan=False, arguments=(), cwd=None):
        server = self.serve(arguments, cwd)
        conversation = _conversation(server, resume)
        route, body = _prompt(text)
        body["agent"] = "plan" if plan else "build"
        sending = server.post_in_background(f"/session/{conversation}/{route}", body)
        return OpenCodeRun(server, conversation, sending, self.sandbox.state if self.is_installed else None)

    @property
    def _config_folder(self):
        return self.sandbox.home / ".config" / "opencode"

    def _skip_npm_install(self):
        """At start OpenCode installs a package. `opencode plugin` exits with that install's lock still held,
        and the next start then waits for the lock to go stale."""
        (self._config_folder / "node_modules").mkdir(parents=True)
        installed = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        update_json(self._config_folder / "package-lock.json", installed)

    def _set_up_home(self):
        self._skip_npm_install()
        switched_off = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        self.env |= {f"OPENCODE_DISABLE_{feature}": "1" for feature in switched_off}
        self.env["OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS"] = "1"
        self.env["npm_config_offline"] = "true"
        model = {
            "limit": {"context": 200_000, "output": 8_000},
            "cost": {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75},
        }
        provider = {
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": DUMMY_KEY},
            "models": {"model": model},
        }
        self.configure(
            model="scripted/model", enabled_providers=["scripted"], provider={"scripted": provider}
        )
        # OpenCode takes the `../x` in `cd sub && touch ../x` for a path outside the project, and would ask.
        self.configure(permission={"external_directory": "allow"})

    def _tui_command(self, resume, plan, cwd):
        command = ["opencode", *(["--agent", "plan"] if plan else [])]
        if resume:
            command += ["--continue"] if resume is True else ["--session", resume.conversation]
        return command


def _conversation(server, resume):
    if not resume:
        return server.post("/session")["id"]
    if resume is True:
        return max(server.get("/session?roots=true"), key=lambda session: session["time"]["updated"])["id"]
    return resume.conversation


def _prompt(text):
    if command := re.fullmatch(r"/([\w-]+)(?:\s(.*))?", text, re.DOTALL):
        return "command", {"command": command[1], "arguments": command[2] or ""}
    return "message", {"parts": [{"type": "text", "text": text}]}
