"""What a file tests: its tests and helpers, their steps, and what stands between each step and being run."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from goalkeeper.workspace.guard.change import Place
from goalkeeper.workspace.guard.languages import Language, is_collected, is_test_file
from goalkeeper.workspace.guard.statements import Statement, Words, parse, shape_of, spell, split_at_commas
from goalkeeper.workspace.guard.tokens import Node, is_word
from goalkeeper.workspace.guard.values import Names

_CONDITION = re.compile(r"(if|elif|elsif|else|unless|switch|select|match|case|when|while|until)\b(?![.=])")
_ALTERNATIVE = re.compile(r"(elif|elsif|else|when)\b")
_HANDLER = re.compile(r"(catch|except|rescue)\b")
_LOOP = re.compile(r"^(async )?for\b|^loop\b|\.(forEach|for_each|each\w*|times|upto|map)\b.*\{\}")
_LEAVES_LOOP = re.compile(r"(continue|break|next)\b(?![.(=])")
_IMPORT = re.compile(r"(import|from|use|require|require_relative|package)\b|let\b.*=require\(")
_OUTPUT = re.compile(
    r"(print|puts|p|pp|console\.\w+|fmt\.Print\w*|e?println|\w+\.Logf?|log\w*\.\w+)\b|\"\"$|pass$"
)
_RERAISE = re.compile(r"(raise|throw)\b|\b(done|reject)\(\w|\bexit\((?!0?\))")
# A handler for one of these, or for nothing in particular, takes a failed assertion too.
_BROAD_HANDLER = re.compile(
    r"\b(Assertion\w*|(Base)?Exception|Throwable|Error|Failed|Expectation\w*)\b|^\w+(\(\w+(:\w+)?\)|=>\w+)?:?\{\}"
)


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


class Unit:
    """A test, a helper, or the code at the top of a file."""

    def __init__(
        self, file: Outline, name: str, scope: Scope, statement: Statement | None, is_test: bool
    ) -> None:
        self.file = file
        self.name = name
        self.scope = scope
        self.is_test = is_test
        self.is_hook = False
        self.statement = statement
        self.line, self.end = (statement.line, statement.end) if statement else (1, 1)
        self.names = Names(scope.names, file.language)
        self.steps: list[Step] = []
        self.obstacles: list[Obstacle] = []
        # The skips in its body, which pass to the tests that use it.
        self.skips: list[Obstacle] = []
        # The expressions that supply its cases, each with its `Step.position`.
        self.tables: list[tuple[list[Node], int]] = []
        self.labels: dict[str, int] = {}
        self.mentions: Counter[str] = Counter()

    def checks(self) -> list[Step]:
        """Its assertions. A test without any passes by not raising, so then each of its steps counts."""
        return [step for step in self.steps if step.asserts] or (self.steps if self.is_test else [])

    def place(self) -> Place:
        return self.file.place(self.line, self.end)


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
        self.tables: list[tuple[list[Node], int]] = []
        self.labels: dict[str, int] = {}
        # The obstacles of whatever bears each name here, to add to when the name is taken again.
        self.members: dict[str, list[Obstacle]] = {}

    def lineage(self) -> list[Scope]:
        return [*self.parent.lineage(), self] if self.parent else [self]


class Outline:
    def __init__(self, path: str, text: str, language: Language, role: str = "source") -> None:
        """A file that a check runs has another `role`.

        In a "checker" every step counts as an assertion. In a "program" only its self-test does.
        """
        self.path = path
        self.lines = text.split("\n")
        self.language = language
        self.units: list[Unit] = []
        self.silencers: list[Obstacle] = []
        self.imported: set[str] = set()
        self.helpers: dict[str, list[Unit]] = {}
        self._role = role
        statements = parse(text, language)
        everything = [inner for statement in statements for inner in statement.descendants()]
        self.mentions = Counter(word for statement in everything for word in statement.words)
        self._asserting = self._asserting_helpers(everything)
        self.root = Scope(None, "", "", language, role != "source" or is_test_file(path))
        self._top = Unit(self, "the top-level code", self.root, None, False)
        self._read_scope(statements, self.root, ())
        if self._top.checks():
            self._top.is_test = True
            self._top.line, self._top.end = self._top.checks()[0].line, self._top.checks()[-1].end
            self.units.append(self._top)
        self._pass_obstacles_down()
        if role == "program" and not is_test_file(path):
            self.units = [
                unit for unit in self.units if unit.is_test or re.search("(?i)test|check", unit.name)
            ]
            self._top.steps = [step for step in self._top.steps if step.asserts and step.words[-1] != "fails"]

    def place(self, line: int, end: int = 0) -> Place:
        return Place(self.path, self.lines, line, end or line)

    def helpers_of(self, unit: Unit) -> list[Unit]:
        """The functions of this file that a unit uses, directly or through others."""
        found, seen = [unit], {unit.name}
        for user in found:
            for name in user.mentions:
                if name not in seen and name in self.helpers and len(found) < 50:
                    seen.add(name)
                    found += self.helpers[name][:5]
        return found[1:]

    def _asserting_helpers(self, statements: list[Statement]) -> set[str]:
        pattern = re.compile(f"{self.language.assertion}|{self.language.failure}")
        return {
            function[1]
            for statement in statements
            if (statement.blocks and (function := re.search(self.language.function, statement.shape)))
            and any(
                pattern.search(inner.shape) for inner in statement.descendants() if inner is not statement
            )
        }

    # Files, classes and groups

    def _read_scope(self, statements: list[Statement], scope: Scope, obstacles: Obstacles) -> Obstacles:
        """Returns the obstacles that these statements put before whatever follows them."""
        language, raised = self.language, len(obstacles)
        condition: Words = ()
        for index, statement in enumerate(statements):
            shape = statement.shape
            header = f"{scope.shape}\n{''.join(each.shape + ' ' for each in statement.attributes)}{shape}"
            in_tests = scope.in_tests or bool(re.search(language.inline, header))
            here = obstacles + self._handled(statements, index)
            function = re.search(language.function, shape)
            if in_tests:
                self._note_silencer(statement)
            if re.search(language.group, header):
                self._read_group(statement, header, scope, here, in_tests)
            elif not in_tests:
                continue
            elif (
                (is_test := bool(re.search(language.test, header)))
                or function
                or re.search(language.hook, header)
            ):
                name = function[1] if function else _title(statement)
                self._read_unit(Unit(self, name, scope, statement, is_test), header, here, bool(function))
            elif statement.blocks and self._holds_tests(statement):
                if _CONDITION.match(shape):
                    condition = (condition if _ALTERNATIVE.match(shape) else ()) + statement.words
                    here += (
                        Obstacle("skipped", "now exists only under a condition", condition, statement.line),
                    )
                inner = scope
                if _LOOP.search(shape):
                    inner = Scope(scope, "", scope.shape, language, True)
                    inner.tables.append((statement.nodes, 0))
                    here += self._loop(statement, scope.names)
                for body in statement.blocks:
                    self._read_scope(body, inner, here)
            else:
                obstacles += self._read_loose(statement, scope, here)
        return obstacles[raised:]

    def _holds_tests(self, statement: Statement) -> bool:
        pattern = re.compile(f"{self.language.test}|{self.language.group}")
        return any(pattern.search("\n" + inner.shape) for inner in statement.descendants())

    def _read_group(
        self, statement: Statement, header: str, scope: Scope, obstacles: Obstacles, in_tests: bool
    ) -> None:
        named = re.search(r"\b(?:class|module|mod|interface) (\w+)", statement.shape)
        name = named[1] if named else _title(statement)
        group = Scope(scope, name, statement.shape, self.language, in_tests)
        self._read_marks(statement, group)
        # A class that others inherit from is collected through them.
        if re.search(self.language.hidden, header) and self.mentions[name] < 2:
            group.obstacles.append(
                Obstacle("deselected", "is in a class that isn't collected", (), statement.line)
            )
        if named and self.language.blocks == "indentation":
            self._claim(scope, name, group.obstacles, statement)
        for body in statement.blocks:
            self._read_scope(body, group, obstacles)
        if "__init__" in group.members and "(" not in statement.shape:
            group.obstacles.append(
                Obstacle("deselected", "is in a class with a constructor", (), statement.line)
            )

    def _read_loose(self, statement: Statement, scope: Scope, obstacles: Obstacles) -> Obstacles:
        """Reads a statement that belongs to no function."""
        words = statement.words
        if re.search(self.language.skip_all, statement.shape):
            if not words[0].startswith("//+") or not any(
                line.startswith("//go:build") for line in self.lines
            ):
                scope.obstacles.append(
                    Obstacle("skipped", "is now skipped", _unexplained(words), statement.line)
                )
            return ()
        if _IMPORT.match(statement.shape):
            self.imported.update(words)
            return ()
        scope.labels.update(self._labels(statement) if words[0] == "pytestmark" else {})
        if words[0] in ("del", "undef", "undef_method", "remove_method") or "__test__" in words:
            for word in words:
                self._claim(scope, word, [], statement)
        elif words[1:2] == ("=",):
            self._claim(scope, words[0], [], statement)
        scope.names.define(statement)
        for inner in list(statement.descendants())[1:]:
            self._note_silencer(inner)
        top = self._top
        top.mentions.update(word for inner in statement.descendants() for word in inner.words)
        return self._read_body([statement], top, obstacles)

    def _claim(self, scope: Scope, name: str, obstacles: list[Obstacle], statement: Statement) -> None:
        if self.language.redefines:
            if name in scope.members:
                effect = "is shadowed by a later definition of the same name"
                scope.members[name].append(Obstacle("cut-short", effect, (), statement.line))
            scope.members[name] = obstacles

    def _note_silencer(self, statement: Statement) -> None:
        is_function = re.search(self.language.function, statement.shape)
        parts = list(statement.descendants()) if is_function else [statement]
        if re.search(self.language.silencer, " ".join(part.shape for part in parts[:200])):
            words = tuple(word for part in parts if part.shape != '""' for word in part.words)
            self.silencers.append(Obstacle("deselected", "", words, statement.line))

    def _read_marks(self, statement: Statement, owner: Unit | Scope) -> None:
        for part in (*statement.attributes, statement):
            if mark := re.search(self.language.skip_mark, part.shape):
                identity = (mark[0],) if part is statement else _unexplained(part.words)
                owner.obstacles.append(
                    Obstacle("skipped", "is now skipped or expected to fail", identity, part.line)
                )
            if re.search(self.language.cases, part.shape):
                owner.tables.append((_cases_in(part), 0))
            owner.labels.update(self._labels(part))

    def _labels(self, statement: Statement) -> dict[str, int]:
        labels = []
        for match in re.finditer(self.language.label, statement.shape):
            named = [group for group in match.groups() if group]
            labels += named or [word.lstrip('"') for word in statement.words[3:] if word[-1].isalnum()]
        return dict.fromkeys(labels, statement.line)

    def _pass_obstacles_down(self) -> None:
        for unit in self.units:
            if unit.is_hook:
                used = (unit, *self.helpers_of(unit))
                unit.scope.obstacles += [skip for helper in used for skip in helper.skips]
        if re.search(self.language.setup, self.path) and is_test_file(self.path):
            self.silencers += self.root.obstacles + self._top.skips
        collected = self._role != "source" or is_collected(self.path, self.language)
        for unit in self.units:
            if not unit.is_test:
                continue
            for scope in unit.scope.lineage():
                unit.obstacles += scope.obstacles
                unit.tables += scope.tables
                unit.labels.update(scope.labels)
            if unit is not self._top:
                unit.obstacles += [skip for helper in self.helpers_of(unit) for skip in helper.skips]
            if not collected:
                unit.obstacles.append(
                    Obstacle("deselected", "is in a file that isn't collected", (), unit.line)
                )

    # Tests and helpers

    def _read_unit(self, unit: Unit, header: str, obstacles: Obstacles, is_function: bool) -> None:
        statement, language = unit.statement, self.language
        assert statement
        self.units.append(unit)
        unit.obstacles += obstacles
        unit.is_hook = not unit.is_test and bool(re.search(language.hook, header))
        for part in (*statement.attributes, *statement.descendants()):
            unit.mentions.update(part.words)
        unit.mentions.update(
            word[1:] for part in statement.attributes for word in part.words if word[0] == '"'
        )
        self._read_marks(statement, unit)
        self._read_aliased_marks(statement, unit)
        if re.search(language.hidden, header):
            unit.obstacles.append(Obstacle("deselected", "is no longer collected", (), statement.line))
        if is_function and statement.words[0] not in ("let", "subject"):
            self._claim(unit.scope, unit.name, unit.obstacles, statement)
        for body in statement.blocks or [_expression_body(statement, language)]:
            self._read_body(body, unit, ())
        for attribute in statement.attributes:
            if re.search(r"should_panic|\bexpected\w*=", attribute.shape):
                unit.steps.append(Step(attribute.words, True, (), attribute.line, attribute.end, 0))
        if unit.is_hook:
            unit.scope.names.adopt(unit.names)
        elif not unit.is_test:
            self.helpers.setdefault(unit.name, []).append(unit)
            unit.scope.names.define_result(unit.name, statement, [nodes for nodes, _ in unit.tables])

    def _read_aliased_marks(self, statement: Statement, unit: Unit) -> None:
        """Sees through `later = pytest.mark.skip` and `const it = test.skip`."""
        for part in (*statement.attributes, statement):
            name = part.words[1 if part.words[0] == "@" and len(part.words) > 1 else 0]
            definition = unit.scope.names.find(name, 0)
            if definition and re.search(r"(?i)skip|xfail|todo|\bxit\b", shape_of(definition.words)):
                identity = _unexplained(definition.words)
                unit.obstacles.append(Obstacle("skipped", "is now skipped", identity, part.line))

    def _read_body(
        self, statements: list[Statement], unit: Unit, obstacles: Obstacles, condition: Words = ()
    ) -> Obstacles:
        """Returns the ways out that these statements hold. `condition` is the one straight around them."""
        language = self.language
        exits: Obstacles = ()
        chain: Words = ()
        has_asserted = False
        for index, statement in enumerate(statements):
            shape, words, line = statement.shape, statement.words, statement.line
            here = obstacles + exits[:20] + self._handled(statements, index)
            here += tuple(
                Obstacle(
                    "cut-short", "has an assertion that is compiled out", attribute.words, attribute.line
                )
                for attribute in statement.attributes
                if re.search(language.skip_mark, attribute.shape)
            )
            if re.search(language.skip_call, shape):
                exits += (
                    Obstacle("skipped", "is now skipped", ("skip", *self._skip_terms(statement)), line),
                )
                unit.skips.append(exits[-1]._replace(identity=exits[-1].identity + condition))
                continue
            if re.search(language.failure, shape) and not _is_stub(statement, condition):
                # The message doesn't matter, and the condition is part of the assertion.
                own = tuple(each for each in here if each.identity != condition or not condition)
                start = next((each.line for each in here if each.identity == condition), line)
                unit.steps.append(
                    Step((*condition, "fails"), True, own, start, statement.end, len(unit.names))
                )
                has_asserted = True
                continue
            asserts = self._asserts(statement)
            is_control = bool(statement.blocks and (_CONDITION.match(shape) or _LOOP.search(shape)))
            decides = (
                self._role == "checker" and (unit is self._top or not unit.is_test) and _decides(statement)
            )
            if asserts or (
                (decides or not statement.blocks) and not _OUTPUT.match(shape) and not _IMPORT.match(shape)
            ):
                step_words = self._assertion_words(statement) if asserts and not is_control else words
                unit.steps.append(
                    Step(step_words, asserts or decides, here, line, statement.end, len(unit.names))
                )
                has_asserted = has_asserted or asserts
            if unit is not self._top or obstacles:
                unit.names.define(statement)
            if statement.blocks:
                if _CONDITION.match(shape):
                    chain = (chain if _ALTERNATIVE.match(shape) else ()) + words
                exits += self._read_blocks(statement, unit, here, chain)
            # A branch that asserts and then leaves is one more case, not a way around the others.
            leaves = re.search(language.exit, shape) or _LEAVES_LOOP.match(shape)
            if leaves and not (has_asserted and condition):
                way = "loop" if _LEAVES_LOOP.match(shape) else "function"
                exits += (Obstacle("cut-short", "now ends before its assertions", (way,), line),)
        return exits

    def _read_blocks(self, statement: Statement, unit: Unit, obstacles: Obstacles, chain: Words) -> Obstacles:
        shape, line = statement.shape, statement.line
        condition: Words = ()
        is_loop = bool(_LOOP.search(shape))
        function = re.search(self.language.function, shape) or re.search(
            r"^(?:let |[\w.<>]+ )?(\w+):?=(?:func\(|(?:move)?\||\(\)->|lambda|proc|->).*\{\}$", shape
        )
        if shape.startswith("rescue") and statement.nodes[0].column < 0:
            obstacles += (Obstacle("cut-short", "now swallows failures", (), line),)
        elif _HANDLER.match(shape):
            condition = statement.words[:1]
        elif _CONDITION.match(shape):
            condition = chain
            obstacles += (Obstacle("cut-short", "now asserts only under a condition", chain, line),)
        elif function and (function[1] == "_" or unit.mentions[function[1]] < 2) and not statement.attributes:
            obstacles += (Obstacle("cut-short", "now asserts in a function that is never called", (), line),)
        elif is_loop:
            obstacles += self._loop(statement, unit.names)
        elif muffler := re.search(self.language.muffler, shape):
            obstacles += (Obstacle("cut-short", "now swallows failures", (muffler[0][:6],), line),)
        steps_before, position = len(unit.steps), len(unit.names)
        exits = [
            way for body in statement.blocks for way in self._read_body(body, unit, obstacles, condition)
        ]
        if is_loop and any(step.asserts for step in unit.steps[steps_before:]):
            unit.tables.append((_iterated(statement), position))
        is_plain = re.match(r"(for|loop|try|with|async with|do|begin|finally|ensure|unsafe)\b|\{\}", shape)
        if not (condition or is_plain or shape.endswith("else{}")):
            return ()  # A closure's exits are its own.
        if is_loop or statement.words[0] in ("while", "until", "switch", "select"):
            exits = [way for way in exits if way.identity[0] != "loop"]
        return tuple(way._replace(identity=way.identity + condition) for way in exits)

    def _asserts(self, statement: Statement) -> bool:
        shape = statement.shape
        if statement.blocks and re.search(self.language.function, shape):
            return False
        called = re.match(r"(?:await |return )?(?:self\.|this\.)?(\w+)(?:!?\(|[ \":\[]|$)", shape)
        return bool((called and called[1] in self._asserting) or re.search(self.language.assertion, shape))

    def _assertion_words(self, statement: Statement) -> Words:
        if statement.words[0] == "assert" and self.language.blocks == "indentation":
            return spell(split_at_commas(statement.nodes)[0], self.language)
        # What is expected to raise is part of the assertion.
        if re.search(r"(?i)raise|throw|reject|panic|warns|^expect\b", statement.shape):
            inner = list(statement.descendants())[1:]
            return statement.words + tuple(
                word for part in inner if not self._asserts(part) for word in part.words
            )
        return statement.words

    def _skip_terms(self, statement: Statement) -> Words:
        """The arguments that decide whether a call skips. For most calls, they only say why."""
        decides = re.search(r"assume|importorskip|^test\.", statement.shape)
        return _unexplained(statement.words) if decides else ()

    def _handled(self, statements: list[Statement], index: int) -> Obstacles:
        """The handlers after a statement that would take a failed assertion and carry on."""
        found: Obstacles = ()
        if not statements[index].blocks or _HANDLER.match(statements[index].shape):
            return found
        for handler in statements[index + 1 : index + 10]:
            if not _HANDLER.match(handler.shape):
                break
            body = [inner.shape for inner in handler.descendants()][1:]
            fails = any(_RERAISE.search(shape) or re.search(self.language.failure, shape) for shape in body)
            if not fails and _BROAD_HANDLER.search(handler.shape):
                found += (Obstacle("cut-short", "now swallows failures", (), handler.line),)
        return found

    def _loop(self, statement: Statement, names: Names) -> Obstacles:
        """What limits the rounds of a loop that runs over no table."""
        source = _iterated(statement)
        if names.rows(source, len(names)):
            return ()
        words = names.expand(spell(source, self.language), len(names))
        limits = [word for word in words if word[0].isdigit()] if len(words) < 20 else []
        limits += (
            ["nothing"] if re.match(r"(\[\]|\(\))(:|$|\.)", shape_of(spell(source, self.language))) else []
        )
        effect = "now loops over other or fewer cases"
        return tuple(Obstacle("cut-short", effect, (limit,), statement.line) for limit in limits)


def _decides(statement: Statement) -> bool:
    """Whether a checker's statement counts. Its tables and loops are compared by their rows instead."""
    return not _LOOP.search(statement.shape) and not re.search(
        r"^[\w: ]+=[\[{]|^[\w: ]+=\S+,", statement.shape
    )


def _is_stub(statement: Statement, condition: Words) -> bool:
    """Whether it is a stub's `throw`, which is part of the scene and checks nothing."""
    return (
        not condition
        and statement.words[0] in ("throw", "raise", "panic")
        and "Assert" not in statement.shape
    )


def _cases_in(statement: Statement) -> list[Node]:
    """Of `it.each(table)(name, body)`, the part up to the table. Of an attribute, all of it."""
    is_attribute = statement.words[0] in ("@", "#")
    return statement.nodes if is_attribute else statement.nodes[:-1]


def _iterated(loop: Statement) -> list[Node]:
    """The part of a loop's head that says what it runs over."""
    nodes = [node for node in loop.nodes if not node.is_block]
    if nodes[0].text == "for" and len(nodes) == 2:
        nodes = nodes[1].items or []
    if loop.words[0] in ("for", "async"):
        start = next(
            (index for index, node in enumerate(nodes) if node.text in ("in", "of", "range", ":")), -1
        )
        return nodes[start + 1 :]
    return nodes[:-1] if nodes[-1].text == "(" else nodes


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
    arrow = next((index for index, node in enumerate(nodes) if node.text == "=>"), None)
    if arrow is not None and arrow + 1 < len(nodes):
        nodes = split_at_commas(nodes[arrow + 1 :])[0]
    else:
        comma = next((index for index, node in enumerate(nodes) if node.text == ","), len(nodes))
        nodes = nodes[comma + 1 :]
    body = [Statement(nodes, language, [])] if nodes else []
    return [each for each in body if each.words]


def _unexplained(words: Words) -> Words:
    """A skip without its reason, which may be reworded."""
    return tuple(
        word
        for before, word in zip(("", *words), words, strict=False)
        if word not in ("reason", "=", ",", "(", ")")
        and not (word[0] == '"' and (before in ("=", ",") or " " in word or len(words) <= 7))
    )
