"""The frame around every event: load the goal, catch up with its host, ask the core, save."""

from __future__ import annotations

import os

from goalkeeper.core import status
from goalkeeper.core.errors import GoalkeeperError, RefusedError
from goalkeeper.core.step import Step
from goalkeeper.engine.host import Host, Reply
from goalkeeper.store.store import Store, state_file
from goalkeeper.system import clock, process
from goalkeeper.system.home import state_home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from goalkeeper.core.facts import Moment
    from goalkeeper.core.goal import Goal
    from goalkeeper.engine.host import Conversation
    from goalkeeper.workspace.tree import Workspace


class Engine:
    def __init__(
        self, find_host: Callable[[str], Host], home: str = "", now: Callable[[], Moment] = clock.now
    ) -> None:
        self.find_host = find_host
        self.home = home or state_home()
        self.now = now
        # Polled while a check runs. A host sets it where Esc doesn't end our process.
        self.cancelled: Callable[[], bool] = lambda: False
        self._store: Store | None = None
        self._mid_goal = False
        self._prefetched: Workspace | None = None
        self._after_commit: list[Callable[[], None]] | None = None

    @property
    def store(self) -> Store:
        self._store = self._store or Store(self.home)
        return self._store

    def has_state(self) -> bool:
        return self._store is not None or os.path.lexists(state_file(self.home))

    def close(self) -> None:
        if self._store:
            self._store.database.close()
            self._store = None

    def before_exit(self) -> None:
        """A quicker `close` for a hook, which ends with `os._exit`."""
        if self._store and self._mid_goal:
            self._store.database.leave_open()
        else:
            self.close()

    def goal_of(self, conversation: Conversation) -> Goal | None:
        goal = self.store.driven_by(conversation.driver) if self.has_state() else None
        self._mid_goal = goal is not None and goal.running
        return goal

    def host_of(self, goal: Goal) -> Host:
        return self.find_host(goal.driver.host) if goal.driver else Host()

    def expect_scan(self, conversation: Conversation) -> None:
        """Call it first at a turn's end: git then looks at the workspace while the rules are imported."""
        if (goal := self.goal_of(conversation)) and goal.running:
            self._prefetched = self.workspace(goal)
            self._prefetched.prefetch()

    def workspace(self, goal: Goal) -> Workspace:
        from goalkeeper.workspace.tree import Workspace

        if self._prefetched:
            workspace, self._prefetched = self._prefetched, None
            return workspace
        return Workspace(goal.root, self.store.shelf(goal.id), skip=self.home)

    def step(self, goal: Goal) -> Step:
        step = Step(goal, self.now(), self.store.settings(goal.project), self.store.shelf(goal.id))
        step.expects_usage = self.host_of(goal).reports_usage
        return step

    def load(self, goal_id: str) -> Goal:
        goal = self.store.goal(goal_id)
        if goal is None:
            raise RefusedError(f"There is no goal {goal_id}.")
        return goal

    def look(self, goal_id: str, conversation: Conversation | None = None) -> Step:
        """The goal as it stands now, with nothing saved."""
        from goalkeeper.engine.catch_up import catch_up

        step = self.step(self.load(goal_id))
        catch_up(self, step, conversation)
        return step

    def apply(
        self,
        goal_id: str,
        decide: Callable[[Step], object],
        conversation: Conversation | None = None,
        *,
        driven: bool = True,
        new: Goal | None = None,
    ) -> Reply:
        """Change a goal in one transaction. `decide` must be quick, and may apply changes to other goals.

        A conversation's event is dropped if it no longer drives the goal, unless `driven` is false.
        `new` is the goal to begin with, should the store not have it yet.
        """
        outermost = self._after_commit is None
        effects = self._after_commit = [] if self._after_commit is None else self._after_commit
        try:
            with self.store.database:
                goal = (self.store.goal(goal_id) or new) if new else self.load(goal_id)
                if conversation and driven and not conversation.driver.is_same(goal.driver):
                    return Reply()
                reply = self._change(goal, decide, conversation, effects)
        finally:
            if outermost:
                self._after_commit = None
        for effect in effects if outermost else ():
            effect()
        return reply

    def _change(
        self,
        goal: Goal,
        decide: Callable[[Step], object],
        conversation: Conversation | None,
        effects: list[Callable[[], None]],
    ) -> Reply:
        from goalkeeper.engine.catch_up import catch_up

        step = self.step(goal)
        requests = catch_up(self, step, conversation)
        was_working, was_closing = goal.running or goal.turn is not None, goal.closing
        decide(step)

        if was_working and not goal.running and goal.turn is None:
            goal.stopped_at = goal.clock.wall
            if goal.status != "complete":
                effects.append(lambda: self._note_stop(goal))
        stopped_now = was_closing or any(entry.kind == "status" for entry in step.entries)
        alert = stopped_now and not goal.closing and (goal.status == "complete" or status.needs_user(goal))
        announce = goal.unannounced and not goal.closing and conversation is not None
        goal.unannounced &= not announce

        shelf = self.store.shelf(goal.id)
        self.store.save(goal, step.entries)
        self._mid_goal = goal.running
        shelf.remember(step.first_seen)
        for request in requests:
            shelf.put_request(request)
        if alert and step.settings.notify:
            from goalkeeper.engine.notify import notify

            effects.append(lambda: notify(self, step))
        if not (step.cues or step.answer or step.notes or step.action or announce or alert):
            return Reply()
        from goalkeeper.engine.speech import reply

        host = self.find_host(conversation.driver.host) if conversation else self.host_of(goal)
        return reply(self, step, host, announce=announce, alert=alert)

    def is_driver_alive(self, goal: Goal) -> bool:
        driver = goal.driver
        return driver is not None and (
            process.is_alive(driver.process)
            or process.is_alive(goal.supervisor)
            or self.host_of(goal).owns_this_shell(driver)
        )

    def _note_stop(self, goal: Goal) -> None:
        from goalkeeper.engine.baseline import note_stop

        try:
            note_stop(self, goal)
        except GoalkeeperError:
            return  # As after a crash, the files' times will tell whose change is whose.
