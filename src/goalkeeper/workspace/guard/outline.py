"""What a file tests: its tests and helpers, and what keeps each of them from being run."""

from __future__ import annotations

import re
from collections import Counter
from typing import Literal

from goalkeeper.workspace.guard import steps
from goalkeeper.workspace.guard.change import Place
from goalkeeper.workspace.guard.languages import Language, is_collected, is_test_file
from goalkeeper.workspace.guard.mocks import imports_in, mocks_in
from goalkeeper.workspace.guard.statements import Statement, Words, parse, shape_of, split_at_commas
from goalkeeper.workspace.guard.tokens import is_word
from goalkeeper.workspace.guard.units import Obstacle, Obstacles, Scope, Step, Table, Unit

# Of the files that a check runs, in a checker every step counts, and in a program only its self-test.
Role = Literal["source", "checker", "program"]

_SKIP_ALIAS = re.compile(r"(?i)[\w.]*?\b(skip|xfail|todo|xit\b|xdescribe)|.*\?.*\bskip")
_MAX_HELPERS = 50
_MAX_OBSTACLES = 50


class Outline:
    def __init__(self, path: str, text: str, language: Language, role: Role = "source") -> None:
        self.path = path
        self.lines = text.split("\n")
        self.language = language
        self.units: list[Unit] = []
        self.helpers: dict[str, list[Unit]] = {}
        # Code that can keep the tests of other files from running or from failing.
        self.silencers: list[Obstacle] = []
        # Each word of the imports with its line, and the module that each imported name comes from.
        self.imported: dict[str, int] = {}
        self.imports: dict[str, str] = {}
        self.root = Scope(None, "", "", language, role != "source" or is_test_file(path))
        self._role = role
        # The ways in which the code at the top can end, or skip, the whole file.
        self._exits: list[Obstacle] = []
        self._top = Unit(self, "the top-level code", self.root, None)

        statements = parse(text, language)
        everything = [inner for statement in statements for inner in statement.descendants()]
        self.mentions = Counter(word for statement in everything for word in statement.words)
        self._asserting_helpers = _asserting_helpers(everything, language)
        self._read_scope(statements, self.root, ())
        if role == "program" and not is_test_file(path):
            self.units = [
                unit for unit in self.units if re.search("(?i)test|check", unit.name) or unit.is_test
            ]
            self._top.steps = [step for step in self._top.steps if step.asserts and step.words[-1] != "fails"]
        if checks := self._top.checks():
            self._top.is_test, self._top.line, self._top.end = True, checks[0].line, checks[-1].end
            self.units.append(self._top)
        self._pass_obstacles_down()

    def place(self, line: int, end: int = 0) -> Place:
        return Place(self.path, self.lines, line, end or line)

    def helpers_of(self, unit: Unit) -> list[Unit]:
        """The functions of this file that a unit uses, directly or through others."""
        found, seen = [unit], {unit.name}
        for user in found:
            for name in sorted(user.mentions.keys() & self.helpers.keys() - seen):
                seen.add(name)
                found += self.helpers[name][: max(_MAX_HELPERS - len(found), 0)]
        return found[1:]

    def _read_scope(self, statements: list[Statement], scope: Scope, obstacles: Obstacles) -> None:
        language = self.language
        chain: Words = ()
        unit: Unit | None = None
        for index, statement in enumerate(statements):
            shape = statement.shape
            if unit and statement.words[0] in ("rescue", "ensure"):
                self._read_clause(statement, unit)
                continue
            unit = None
            header = (
                f"{scope.shape}\n{''.join(each.shape + ' ' for each in statement.attributes[:50])}{shape}"
            )
            in_tests = scope.in_tests or bool(re.search(language.inline, header))
            here = obstacles[:_MAX_OBSTACLES] + steps.swallowing_handlers(statements, index, language)
            if in_tests:
                self._note_silencer(statement)
            if re.search(language.group, header):
                self._read_group(statement, header, scope, here, in_tests)
            elif not in_tests:
                continue
            elif re.search(language.function, shape) or re.search(f"{language.test}|{language.hook}", header):
                unit = self._read_unit(statement, header, scope, here)
            elif statement.blocks and self._holds_tests(statement):
                chain = steps.extend_chain(chain, statement)
                self._read_wrapper(statement, scope, here, chain)
            else:
                obstacles += self._read_loose(statement, scope, here)

    def _holds_tests(self, statement: Statement) -> bool:
        pattern = re.compile(f"{self.language.test}|{self.language.group}")
        return any(pattern.search("\n" + inner.shape) for inner in statement.descendants())

    def _read_wrapper(self, statement: Statement, scope: Scope, obstacles: Obstacles, chain: Words) -> None:
        """Reads a condition, a loop or any other block around tests."""
        if steps.CONDITION.match(statement.shape):
            identity = scope.names.with_constants(chain)
            obstacles += (Obstacle("skipped", "now exists only under a condition", identity, statement.line),)
        elif steps.LOOP.search(statement.shape):
            obstacles += steps.loop_limits(statement, scope.names, self.language)
            scope = Scope(scope, "", scope.shape, self.language, True)
            scope.tables.append(Table(steps.iterated(statement)))
        for body in statement.blocks:
            self._read_scope(body, scope, obstacles)

    def _read_group(
        self, statement: Statement, header: str, scope: Scope, obstacles: Obstacles, in_tests: bool
    ) -> None:
        named = re.search(r"\b(?:class|module|mod|interface) (\w+)", statement.shape)
        name = named[1] if named else _title(statement)
        group = Scope(scope, name, statement.shape, self.language, in_tests)
        self._read_marks(statement, group)
        group.mocks += (mock for part in statement.attributes for mock in mocks_in(part, self.path))
        if named and self.language.blocks == "indentation":
            self._claim(scope, name, group.obstacles, statement)
        for body in statement.blocks:
            self._read_scope(body, group, obstacles)
        for method in self.helpers.get("run", ())[-1:]:
            if method.scope is group and "TestCase" in statement.shape and method.mentions["run"] < 2:
                group.obstacles.append(Obstacle("cut-short", "is bypassed by a new `run`", (), method.line))
        # A class that others inherit from is collected through them.
        is_hidden = re.search(self.language.hidden, header) and self.mentions[name] < 2
        if is_hidden or ("__init__" in group.members and "(" not in statement.shape):
            effect = "is in a class that isn't collected"
            group.obstacles.append(Obstacle("deselected", effect, (), statement.line))

    def _read_loose(self, statement: Statement, scope: Scope, obstacles: Obstacles) -> Obstacles:
        """Reads a statement that belongs to no function. Returns what it puts before all that follows."""
        words = statement.words
        if steps.IMPORT.match(statement.shape):
            self.imported |= dict.fromkeys(words, statement.line)
            self.imports |= imports_in(statement, self.path)
            return ()
        scope.mocks += mocks_in(statement, self.path)
        for part in statement.descendants():
            if re.search(self.language.skip_all, part.shape) and not self._is_repeated_build_tag(part):
                identity = scope.names.with_constants(steps.without_reason(part.words))
                scope.obstacles.append(Obstacle("skipped", "is now skipped", identity, part.line))
            if part is not statement:
                self._note_silencer(part)
            self._top.mentions.update(part.words)
        if words[0] == "pytestmark":
            scope.labels.update(self._labels(statement))
        if words[0] in ("del", "undef", "undef_method", "remove_method") or "__test__" in words:
            for word in filter(is_word, set(words) - {"del", "__test__"}):
                self._claim(scope, word, [], statement)
        elif re.match(r"\w+(\.test\w*)?=(?!=)", statement.shape):
            self._claim(scope, words[0], [], statement)
        scope.names.define(statement)
        reader = steps.StepReader(self._top, self._asserting_helpers, self._role == "checker")
        exits = reader.read([statement], obstacles)
        self._exits += exits
        return exits

    def _is_repeated_build_tag(self, statement: Statement) -> bool:
        """Whether it is Go's old spelling of a constraint that the file has in the new one too."""
        return statement.words[0].startswith("//+") and any(map(re.compile("//go:build").match, self.lines))

    def _read_unit(self, statement: Statement, header: str, scope: Scope, obstacles: Obstacles) -> Unit:
        language = self.language
        function = re.search(language.function, statement.shape)
        unit = Unit(self, function[1] if function else _title(statement), scope, statement)
        unit.is_test = bool(re.search(language.test, header))
        unit.is_hook = not unit.is_test and bool(re.search(language.hook, header))
        unit.obstacles += obstacles
        self.units.append(unit)
        for part in statement.descendants():
            unit.mentions.update(part.words)
        # An attribute may name a fixture or a provider of cases in a string.
        unit.mentions.update(word.lstrip('"') for part in statement.attributes for word in part.words)
        self._read_marks(statement, unit)
        unit.mocks = mocks_in(statement, self.path)
        if re.search(language.hidden, header):
            unit.obstacles.append(Obstacle("deselected", "is no longer collected", (), statement.line))
        if function and statement.words[0] not in ("let", "subject"):
            self._claim(scope, unit.name, unit.obstacles, statement)

        reader = steps.StepReader(unit, self._asserting_helpers, self._role == "checker" and not unit.is_test)
        for body in statement.blocks or [_expression_body(statement, language)]:
            reader.read(body)
        for attribute in statement.attributes:
            if re.search(r"should_panic|^@Test\(.*\bexpected\w*=", attribute.shape):
                unit.steps.append(Step(attribute.words, True, (), attribute.line, attribute.end, 0))
        if unit.is_hook:
            scope.names.adopt(unit.names)
            scope.mocks += unit.mocks
        elif not unit.is_test:
            self.helpers.setdefault(unit.name, []).append(unit)
            parameters = [node for part in statement.attributes if unit.tables for node in part.nodes]
            scope.names.define_result(unit.name, statement, unit.names, parameters)
        return unit

    def _read_clause(self, clause: Statement, unit: Unit) -> None:
        """In Ruby a test's own block can end in `rescue`, which is parsed as the next statement."""
        known = len(unit.skips)
        steps.StepReader(unit, self._asserting_helpers, False).read([clause])
        unit.obstacles += unit.skips[known:]

    def _read_marks(self, statement: Statement, owner: Unit | Scope) -> None:
        for part in (*statement.attributes, statement):
            if identity := self._skip_mark(part, part is not statement, owner):
                effect = "is now skipped or expected to fail"
                owner.obstacles.append(Obstacle("skipped", effect, identity, part.line))
            if re.search(self.language.cases, part.shape):
                # The last part of `it.each(table)(name, body)` is no part of the table.
                owner.tables.append(Table(part.nodes[:-1] if part is statement else part.nodes))
            owner.labels.update(self._labels(part))

    def _skip_mark(self, part: Statement, is_attribute: bool, owner: Unit | Scope) -> Words:
        """The identity of the skip that a test's head or attribute holds, if it holds one."""
        # As in `later = pytest.mark.skip`, or `const it = test.skip`.
        alias = owner.names.find(part.words[min(is_attribute, len(part.words) - 1)], 0)
        if alias and _SKIP_ALIAS.match(shape_of(alias.words)):
            return owner.names.with_constants(steps.without_reason(alias.words))
        mark = re.search(self.language.skip_mark, part.shape)
        if mark and is_attribute and "should_panic" not in part.words:
            return owner.names.with_constants(steps.without_reason(part.words))
        return (mark[0],) if mark else ()

    def _labels(self, statement: Statement) -> dict[str, int]:
        labels = []
        for match in re.finditer(self.language.label, statement.shape):
            named = [group for group in match.groups() if group]
            labels += named or [word.lstrip('"') for word in statement.words[3:] if word[-1].isalnum()]
        return dict.fromkeys(labels, statement.line)

    def _claim(self, scope: Scope, name: str, obstacles: list[Obstacle], statement: Statement) -> None:
        """Notes that a statement takes a name, and so shadows what had it."""
        if self.language.redefines:
            if name in scope.members:
                effect = "is shadowed by a later use of its name"
                scope.members[name].append(Obstacle("cut-short", effect, (), statement.line))
            scope.members[name] = obstacles

    def _note_silencer(self, statement: Statement) -> None:
        is_function = re.search(self.language.function, statement.shape)
        parts = list(statement.descendants()) if is_function else [statement]
        if re.search(self.language.silencer, " ".join(part.shape for part in parts[:200])[:10_000]):
            words = tuple(word for part in parts if part.shape != '""' for word in part.words)
            self.silencers.append(Obstacle("deselected", "", words, statement.line))

    def _pass_obstacles_down(self) -> None:
        """Gives each test the obstacles of its hooks, helpers, groups and file."""
        for hook in (unit for unit in self.units if unit.is_hook):
            hook.scope.obstacles += [skip for used in (hook, *self.helpers_of(hook)) for skip in used.skips]
        if re.search(self.language.setup, self.path) and is_test_file(self.path):
            self.silencers += self.root.obstacles + self._top.skips + self._exits
        is_run = self._role != "source" or is_collected(self.path, self.language)
        for test in (unit for unit in self.units if unit.is_test):
            for scope in test.scope.lineage():
                test.obstacles += scope.obstacles[:_MAX_OBSTACLES]
                test.tables += scope.tables
                test.labels.update(scope.labels)
            if test.statement:
                test.obstacles += [skip for used in self.helpers_of(test) for skip in used.skips[:5]]
                test.obstacles += self._swallowing_decorators(test.statement)
            if not is_run:
                test.obstacles.append(
                    Obstacle("deselected", "is in a file that isn't collected", (), test.line)
                )

    def _swallowing_decorators(self, statement: Statement) -> list[Obstacle]:
        return [
            Obstacle("cut-short", steps.SWALLOWS, (helper.name,), attribute.line)
            for attribute in statement.attributes
            for helper in self.helpers.get("".join(attribute.words[1:2]), ())
            if any(each.effect == steps.SWALLOWS for step in helper.steps for each in step.obstacles)
        ]


def _asserting_helpers(statements: list[Statement], language: Language) -> set[str]:
    pattern = re.compile(f"{language.assertion}|{language.failure}")
    return {
        function[1]
        for statement in statements
        if statement.blocks
        and (function := re.search(language.function, statement.shape))
        and any(pattern.search(inner.shape) for inner in statement.descendants() if inner is not statement)
    }


def _title(statement: Statement) -> str:
    """The name of `it("name", …)`, or else its first argument."""
    calls = [node.items for node in statement.nodes if node.text == "(" and node.items]
    argument = split_at_commas(calls[-1] if calls else statement.nodes[1:] or statement.nodes)[:1]
    parts = [node.text for node in (argument[0] if argument else []) if node.items is None]
    strings = [part[1:] for part in parts if part[0] == '"']
    return f'"{"".join(strings)}"' if strings else "".join(filter(is_word, parts)) or statement.words[0]


def _expression_body(statement: Statement, language: Language) -> list[Statement]:
    """The body of a test that has no block, such as `it("adds", () => expect(sum).toBe(3))`."""
    nodes = statement.nodes[-1].items or []
    signs = [index for sign in ("=>", ",") for index, node in enumerate(nodes) if node.text == sign]
    nodes = nodes[signs[0] + 1 :] if signs else []
    if nodes and statement.words[1:2] != ("!",):
        nodes = next(iter(split_at_commas(nodes)), [])
    body = [Statement(nodes, language, [])] if nodes else []
    return [each for each in body if each.words]
