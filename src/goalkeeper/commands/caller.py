"""Who typed a command, and which goal they mean."""

from __future__ import annotations

from goalkeeper.core import text
from goalkeeper.core.errors import RefusedError
from goalkeeper.engine.host import Host
from goalkeeper.system import process
from goalkeeper.workspace.project import project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from goalkeeper.commands.parse import Request
    from goalkeeper.core.goal import Goal
    from goalkeeper.core.step import Step
    from goalkeeper.engine.engine import Engine
    from goalkeeper.engine.host import Conversation, Reply


class Caller:
    """A conversation in a host, or with none a terminal."""

    def __init__(self, engine: Engine, folder: str, conversation: Conversation | None = None) -> None:
        self.engine = engine
        self.folder = folder
        self.project = project_root(folder)
        self.conversation = conversation
        self.command = (engine.find_host(conversation.driver.host) if conversation else Host()).command

    def open_goals(self) -> list[Goal]:
        return self.engine.store.open_goals(self.project) if self.engine.has_state() else []

    def unattended(self) -> list[Goal]:
        """The project's open goals that no living conversation has."""
        return [goal for goal in self.open_goals() if not self.engine.is_driver_alive(goal)]

    def own_goal(self) -> Goal | None:
        """The goal that a new one would replace."""
        if self.conversation:
            return self.engine.goal_of(self.conversation)
        return next((goal for goal in self.open_goals() if goal.reason == "detached"), None)

    def drives(self, goal: Goal) -> bool:
        return self.conversation is not None and self.conversation.driver.is_same(goal.driver)

    def look(self, goal: Goal) -> Goal:
        return self.engine.look(goal.id, self.conversation if self.drives(goal) else None).goal

    def goal_to_read(self, request: Request) -> Goal | None:
        if not self.engine.has_state() and "goal" not in request.options:
            return None
        goal = self._named(request) or (self.own_goal() if self.conversation else None)
        if goal is None or not (goal.open or "goal" in request.options):
            others = self.unattended() if goal else self.open_goals()
            followers = [other for other in others if goal is None or other.created_at > goal.created_at]
            if goals := sorted(map(self.look, followers), key=lambda goal: not goal.running):
                return goals[0]
        goal = goal or self.engine.store.latest(self.project)
        return self.look(goal) if goal else None

    def goal_to_change(self, request: Request) -> Goal | None:
        """The goal as it is stored. Never a guess among several, nor another conversation's by accident."""
        if named := self._named(request):
            self.require_user([named])
            return named
        own = self.own_goal() if self.conversation else None
        goals = self.open_goals()
        if request.name == "accept":
            goals = [goal for goal in goals if goal.status == "review"] or goals
        if own and own.open and (request.name != "accept" or own.id in [goal.id for goal in goals]):
            return own
        if len(goals) > 1 and request.name in ("pause", "resume"):
            fitting = [g for g in goals if self.look(g).running == (request.name == "pause")]
            goals = fitting or goals
        if len(goals) > 1:
            listed = "\n".join(f'  {g.id}  {g.status}  "{text.one_line(g.objective, 60)}"' for g in goals)
            raise RefusedError(f"This project has several open goals. Choose one with --goal ID:\n{listed}")
        elsewhere = goals and self.conversation and self.engine.is_driver_alive(goals[0])
        if elsewhere and request.name not in ("pause", "resume"):
            raise RefusedError(
                f"This conversation has no goal. To {request.name} the one in another conversation, "
                f"add --goal {goals[0].id}."
            )
        return goals[0] if goals else None

    def _named(self, request: Request) -> Goal | None:
        if "goal" not in request.options:
            return None
        goal_id = request.options["goal"].lower()
        goal = self.engine.store.goal(goal_id) if self.engine.has_state() else None
        if goal is None:
            raise RefusedError(f"There is no goal with the id {text.one_line(goal_id, 40)}.")
        return goal

    def change(self, goal: Goal, decide: Callable[[Step], object]) -> tuple[Reply, Goal]:
        """Apply a change, and return the goal as it then stands."""
        reply = self.engine.apply(
            goal.id, decide, self.conversation if self.drives(goal) else None, driven=False
        )
        return reply, self.engine.store.goal(goal.id) or goal

    def driving_goal(self, also: list[Goal] | None = None) -> Goal | None:
        """The goal whose own agent started this process, if any did."""
        engine = self.engine
        if not engine.has_state():
            return None
        own_process = self.conversation.driver.process if self.conversation else ""
        goals = [goal for ancestor in process.ancestors() for goal in engine.store.in_process(ancestor)]
        goals = [g for g in goals if g.driver and not engine.host_of(g).disowns_this_shell(g.driver)]
        if not self.conversation:
            # A sandbox or a daemonised shell hides its ancestors, but keeps the host's environment.
            nearby = (*self.open_goals(), *(also or ()))
            goals += [
                goal for goal in nearby if goal.driver and engine.host_of(goal).owns_this_shell(goal.driver)
            ]
        mine = [goal for goal in goals if goal.driver and goal.driver.process != own_process]
        live = [goal for goal in mine if goal.open or goal.closing]
        return min(live, key=lambda goal: (not goal.running, goal.root != self.project), default=None)

    def require_user(self, also: list[Goal] | None = None) -> None:
        if goal := self.driving_goal(also):
            host = self.engine.host_of(goal)
            raise RefusedError(
                "From the shell of the agent that works on the goal, only reading commands, complete, block "
                f"and wait work. The user can type this after {host.command} in {host.title}, "
                "or run it in another terminal."
            )
