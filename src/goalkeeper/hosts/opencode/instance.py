"""One folder of one OpenCode process: its sessions, and the ways to reach their user and their agent."""

from __future__ import annotations

import time

from goalkeeper.core.goal import Driver
from goalkeeper.engine import conversations
from goalkeeper.engine.host import Conversation, Reply
from goalkeeper.hosts.opencode import records
from goalkeeper.hosts.opencode.host import HOST
from goalkeeper.hosts.opencode.session import Session
from goalkeeper.system.failures import explain
from goalkeeper.workspace.project import project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.core.goal import Goal
    from goalkeeper.engine.engine import Engine
    from goalkeeper.hosts.opencode.bridge import Bridge, Json
    from goalkeeper.hosts.opencode.workers import Workers

_TOAST_MILLISECONDS, _MILLISECONDS_A_CHARACTER, _LONGEST_TOAST = 5000, 25, 30_000


class Instance:
    def __init__(self, api: Bridge, workers: Workers, process: str, folder: str) -> None:
        self.api = api
        self.workers = workers
        self.process = process
        self.folder = folder
        self.project = project_root(folder)
        self.sessions: dict[str, Session] = {}
        self._last_failure = self._explanation = ""

    @property
    def engine(self) -> Engine:
        return self.workers.engine

    def add(self, info: Json) -> Session:
        parent = self.session(info["parentID"]) if info.get("parentID") else None
        return self.sessions.setdefault(info["id"], Session(info, parent))

    def session(self, session_id: str) -> Session:
        """One that began before we did is caught up with from OpenCode's own records."""
        if session_id not in self.sessions:
            info = self.api.ask("GET", f"/session/{session_id}")
            session = self.add(info)
            session.panel = (info.get("metadata") or {}).get(records.MARK)
            session.busy = session_id in self.api.ask("GET", "/session/status")
            for message in self.api.ask("GET", f"{session.url}/message?limit=1"):
                if message["info"]["role"] == "assistant":
                    session.take_reply(message["info"])
                    session.said = records.typed_text(message["parts"])
        session = self.sessions[session_id]
        session.heard_at = time.time()
        return session

    def running_subagents(self, session: Session) -> int:
        return sum(other.busy for other in self.sessions.values() if other.agent and other.root is session)

    def conversation(self, session: Session) -> Conversation:
        driver = Driver(host=HOST.name, process=self.process, conversation=session.root.id)
        return Conversation(driver=driver, folder=self.folder)

    def goal_of(self, session: Session) -> Goal | None:
        return self.engine.goal_of(self.conversation(session))

    def open(self, session: Session) -> Reply:
        """OpenCode doesn't say when a user opens a session, so their first input in it stands for that."""
        was_opened, session.opened = session.opened, True
        if was_opened or self.goal_of(session):
            return Reply()
        return conversations.opened(self.engine, self.conversation(session))

    def left_behind(self, session: Session) -> Goal | None:
        """The open goal that the session drove in an earlier process."""
        engine = self.engine
        goals = engine.store.open_goals(self.project) if engine.has_state() else []
        own = (goal for goal in goals if goal.driver and goal.driver.conversation == session.id)
        return next((goal for goal in own if not engine.is_driver_alive(goal)), None)

    def take_back_goal(self, session: Session) -> None:
        """As `open`, before a command: its answer will say all that there is to be told."""
        if self.left_behind(session):
            self.open(session)

    def prompt(self, session: Session, text: str) -> None:
        body = {**session.choices, "parts": [records.for_agent(text)]}
        self.api.tell("POST", f"{session.url}/prompt_async", body)

    def abort(self, session: Session) -> None:
        with self.workers.aside():
            self.api.ask("POST", f"{session.url}/abort")

    def show(self, reply: Reply) -> None:
        if reply.to_user:
            self.toast(reply.to_user, "warning" if reply.needs_user else "success" if reply.alert else "info")

    def toast(self, message: str, variant: str) -> None:
        duration = min(_TOAST_MILLISECONDS + _MILLISECONDS_A_CHARACTER * len(message), _LONGEST_TOAST)
        toast = {"title": "goalkeeper", "message": message, "variant": variant, "duration": duration}
        self.api.tell("POST", "/tui/show-toast", toast)

    def report(self, error: Exception, *, again: bool = False) -> str:
        """Tell the user of a failure of ours, but not at every event that meets it."""
        cause = f"{type(error)}{error}"
        if again or cause != self._last_failure:
            self._last_failure, self._explanation = cause, explain(error)
            self.toast(self._explanation, "error")
        return self._explanation
