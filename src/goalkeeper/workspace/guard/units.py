"""The parts that a test file is read into."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from goalkeeper.workspace.guard.change import Place
from goalkeeper.workspace.guard.languages import Language
from goalkeeper.workspace.guard.mocks import Mock
from goalkeeper.workspace.guard.statements import Statement, Words
from goalkeeper.workspace.guard.tokens import Node
from goalkeeper.workspace.guard.values import Names

if TYPE_CHECKING:
    from goalkeeper.workspace.guard.outline import Outline


class Obstacle(NamedTuple):
    """Something that can keep a test or a step from running or from failing."""

    # The kind of finding that it makes when it is new.
    kind: str
    # Completes "test_login …".
    effect: str
    # What tells it from others. It holds no line numbers or messages.
    identity: Words
    line: int


Obstacles = tuple[Obstacle, ...]


class Step(NamedTuple):
    words: Words
    asserts: bool
    obstacles: Obstacles
    line: int
    end: int
    # How many of the unit's own definitions come before it.
    position: int


class Table(NamedTuple):
    """An expression that supplies cases."""

    nodes: list[Node]
    position: int = 0


class Scope:
    """A file, a class or a group of tests."""

    def __init__(
        self, parent: Scope | None, name: str, shape: str, language: Language, in_tests: bool
    ) -> None:
        self.parent = parent
        self.path: Words = (*parent.path, name) if parent else ()
        self.shape = shape
        self.in_tests = in_tests
        self.names: Names = Names(parent.names if parent else None, language)
        self.obstacles: list[Obstacle] = []
        self.tables: list[Table] = []
        self.labels: dict[str, int] = {}
        # Those that are in place for every test in it.
        self.mocks: list[Mock] = []
        # The obstacles of whatever bears each name here, to add to when the name is taken again.
        self.members: dict[str, list[Obstacle]] = {}

    def lineage(self) -> list[Scope]:
        return [*self.parent.lineage(), self] if self.parent else [self]


class Unit:
    """A test, a helper, or the code at the top of a file."""

    def __init__(self, file: Outline, name: str, scope: Scope, statement: Statement | None) -> None:
        self.file = file
        self.name = name
        self.scope = scope
        self.statement = statement
        self.is_test = False
        self.is_hook = False
        self.line, self.end = (statement.line, statement.end) if statement else (1, 1)
        self.names = Names(scope.names, file.language)
        self.steps: list[Step] = []
        self.obstacles: list[Obstacle] = []
        # The skips in its body, which pass to the tests that use it.
        self.skips: list[Obstacle] = []
        self.tables: list[Table] = []
        # Each with its line.
        self.labels: dict[str, int] = {}
        self.mentions: Counter[str] = Counter()
        self.mocks: list[Mock] = []

    def checks(self) -> list[Step]:
        """Its assertions. A test without any passes by not raising, so then each of its steps counts."""
        return [step for step in self.steps if step.asserts] or (self.steps if self.is_test else [])

    def place(self) -> Place:
        return self.file.place(self.line, self.end)
