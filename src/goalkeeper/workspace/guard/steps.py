"""Reads a test's body into steps, each with what stands between it and being run."""

from __future__ import annotations

import re

from goalkeeper.workspace.guard.languages import Language
from goalkeeper.workspace.guard.statements import Statement, Words, shape_of, spell, split_at_commas
from goalkeeper.workspace.guard.tokens import Node
from goalkeeper.workspace.guard.units import Obstacle, Obstacles, Step, Table, Unit
from goalkeeper.workspace.guard.values import Names

CONDITION = re.compile(r"(if|elif|elsif|else|unless|switch|select|match|case|when|while|until)\b(?![.=])")
LOOP = re.compile(r"^(async )?for\b|^loop\b|\.(forEach|for_each|each\w*|times|upto|map)\b.*\{\}")
IMPORT = re.compile(r"(import|from|use|require|require_relative|package)\b(?!\.)|let\b.*=require\(")
SWALLOWS = "now swallows failures"

_ALTERNATIVE = re.compile(r"(elif|elsif|else|when)\b")
_HANDLER = re.compile(r"(catch|except|rescue)\b")
_LEAVES_LOOP = re.compile(r"(continue|break|next)\b(?![.(=])")
# Blocks that are part of the function around them. A `return` in any other one leaves only a closure.
_IN_LINE = re.compile(r"(for|loop|try|with|async with|do|begin|finally|ensure|unsafe)\b|\{\}|.*else\{\}$")
_CLOSURE = re.compile(r"(?:let |[\w.<>]+ )?(\w+):?=(?:func\(|(?:move)?\||\(\)->|lambda|proc|->).*\{\}$")
_CALL = re.compile(r"(?:await |return )?(?:self\.|this\.)?(\w+)(?:!?\(|[ \":\[]|$)")
_INERT = re.compile(
    r"(print|puts|pp?|console\.\w+|fmt\.Print\w*|e?println|\w+\.Logf?|log(ger|ging)?\.\w+)\b(?![.=:])"
    r"|type \w|\"\"$|pass$"
)
_RERAISE = re.compile(r"^(raise|throw)\b|\b(done|reject)\(\w|\bexit\((?!0?\))")
# A handler for one of these, or for nothing in particular, takes a failed assertion too.
_BROAD_HANDLER = re.compile(
    r"\b(Assertion\w*|(Base)?Exception|Throwable|Error|Failed|Expectation\w*)\b"
    r"|^\w+(\(\w+(:\w+)?\)|=>\w+)?:?\{\}"
)
_MAX_EXITS = 20
_MAX_CONDITION_WORDS = 200


class StepReader:
    def __init__(self, unit: Unit, asserting_helpers: set[str], all_steps_count: bool) -> None:
        self._unit = unit
        self._language = unit.file.language
        self._asserting_helpers = asserting_helpers
        self._all_steps_count = all_steps_count

    def read(
        self, statements: list[Statement], obstacles: Obstacles = (), condition: Words = ()
    ) -> Obstacles:
        """Returns the ways out that these statements hold. `condition` is the one straight around them."""
        language, unit = self._language, self._unit
        exits: Obstacles = ()
        chain: Words = ()
        has_asserted = False
        for index, statement in enumerate(statements):
            shape = statement.shape
            here = obstacles + exits[:_MAX_EXITS] + swallowing_handlers(statements, index, language)
            here += self._compiled_out(statement)
            if re.search(language.skip_call, shape):
                exits += (self._skip(statement, condition),)
                continue
            if re.search(language.failure, shape) and not _is_stub(statement, condition):
                self._add_failure(statement, here, condition)
                has_asserted = True
                continue
            has_asserted |= self._add_step(statement, here)
            # What is assigned at the top of a file belongs to its scope.
            if unit.statement or obstacles:
                unit.names.define(statement)
            if statement.blocks:
                chain = extend_chain(chain, statement)
                exits += self._read_blocks(statement, here, chain)
            way = (
                "loop" if _LEAVES_LOOP.match(shape) else "function" if re.search(language.exit, shape) else ""
            )
            # A branch that asserts and then leaves is one more case, not a way around the others.
            if way and not (has_asserted and condition):
                exits += (Obstacle("cut-short", "now ends before its assertions", (way,), statement.line),)
        return exits

    def _compiled_out(self, statement: Statement) -> Obstacles:
        return tuple(
            Obstacle("cut-short", "has an assertion that is compiled out", attribute.words, attribute.line)
            for attribute in statement.attributes
            if re.search(self._language.skip_mark, attribute.shape)
        )

    def _skip(self, statement: Statement, condition: Words) -> Obstacle:
        # Most calls take only a reason, which may be reworded.
        has_terms = re.search(r"assume|importorskip|^test\.", statement.shape)
        terms = self._with_constants(without_reason(statement.words)) if has_terms else ()
        skip = Obstacle("skipped", "is now skipped", ("skip", *terms), statement.line)
        self._unit.skips.append(skip._replace(identity=skip.identity + self._with_constants(condition)))
        return skip

    def _add_failure(self, statement: Statement, obstacles: Obstacles, condition: Words) -> None:
        """The message doesn't matter, and the condition is part of the assertion."""
        identity = self._with_constants(condition)
        own = [each for each in obstacles if condition and each.identity == identity]
        others = tuple(each for each in obstacles if each not in own)
        line = own[-1].line if own else statement.line
        step = Step((*condition, "fails"), True, others, line, statement.end, len(self._unit.names))
        self._unit.steps.append(step)

    def _add_step(self, statement: Statement, obstacles: Obstacles) -> bool:
        """Returns whether it is an assertion."""
        shape, asserts = statement.shape, self._asserts(statement)
        counts = asserts or (self._all_steps_count and not _is_table_or_loop(statement))
        if asserts or (
            (counts or not statement.blocks) and not _INERT.match(shape) and not IMPORT.match(shape)
        ):
            words = self._assertion_words(statement) if asserts else statement.words
            position = len(self._unit.names)
            self._unit.steps.append(Step(words, counts, obstacles, statement.line, statement.end, position))
        return asserts

    def _read_blocks(self, statement: Statement, obstacles: Obstacles, chain: Words) -> Obstacles:
        shape, unit = statement.shape, self._unit
        is_loop = bool(LOOP.search(shape))
        condition = statement.words[:1] if _HANDLER.match(shape) else chain if CONDITION.match(shape) else ()
        obstacles += self._obstacles_around(statement, condition)
        steps_before, position = len(unit.steps), len(unit.names)
        exits = [way for body in statement.blocks for way in self.read(body, obstacles, condition)]
        if is_loop and any(step.asserts for step in unit.steps[steps_before:]):
            unit.tables.append(Table(iterated(statement), position))
        if not condition and not _IN_LINE.match(shape):
            return ()
        if is_loop or statement.words[0] in ("while", "until", "switch", "select"):
            exits = [way for way in exits if way.identity[0] != "loop"]
        return tuple(way._replace(identity=way.identity + self._with_constants(condition)) for way in exits)

    def _obstacles_around(self, statement: Statement, condition: Words) -> Obstacles:
        """What a statement puts around the code in its blocks."""
        shape, line = statement.shape, statement.line
        if _HANDLER.match(shape):
            is_modifier = statement.words[0] == "rescue" and statement.nodes[0].column < 0
            return (Obstacle("cut-short", SWALLOWS, (), line),) if is_modifier else ()
        if condition:
            effect = "now asserts only under a condition"
            return (Obstacle("cut-short", effect, self._with_constants(condition), line),)
        function = re.search(self._language.function, shape) or _CLOSURE.match(shape)
        if (
            function
            and not statement.attributes
            and (function[1] == "_" or self._unit.mentions[function[1]] < 2)
        ):
            return (Obstacle("cut-short", "now asserts in a function that is never called", (), line),)
        if LOOP.search(shape):
            return loop_limits(statement, self._unit.names, self._language)
        muffler = re.search(self._language.muffler, shape)
        return (Obstacle("cut-short", SWALLOWS, (muffler[0][:6],), line),) if muffler else ()

    def _asserts(self, statement: Statement) -> bool:
        shape = statement.shape
        if statement.blocks and re.search(self._language.function, shape):
            return False
        called = _CALL.match(shape)
        is_helper = called is not None and called[1] in self._asserting_helpers
        return is_helper or bool(re.search(self._language.assertion, shape))

    def _assertion_words(self, statement: Statement) -> Words:
        shape, words = statement.shape, statement.words
        if words[0] == "assert" and self._language.blocks == "indentation":
            return spell(split_at_commas(statement.nodes)[0], self._language)
        # What is expected to raise is part of the assertion.
        if re.search(r"(?i)raise|throw|reject|panic|warns|^expect\b", shape) and not CONDITION.match(shape):
            inner = list(statement.descendants())[1:]
            return words + tuple(word for part in inner if not self._asserts(part) for word in part.words)
        return words

    def _with_constants(self, words: Words) -> Words:
        return self._unit.names.with_constants(words)


def extend_chain(chain: Words, statement: Statement) -> Words:
    """The condition of a branch, which for an `else` includes those of the branches before it."""
    before = chain[-_MAX_CONDITION_WORDS:] if _ALTERNATIVE.match(statement.shape) else ()
    return before + statement.words


def swallowing_handlers(statements: list[Statement], index: int, language: Language) -> Obstacles:
    """The handlers after a statement that would take a failed assertion and carry on."""
    found: Obstacles = ()
    if not statements[index].blocks or _HANDLER.match(statements[index].shape):
        return found
    for handler in statements[index + 1 : index + 10]:
        if not _HANDLER.match(handler.shape):
            break
        # A failure that hangs on a condition, such as `if last_try: raise`, may never come.
        body = [inner.shape for block in handler.blocks for inner in block]
        fails = any(_RERAISE.search(shape) or re.search(language.failure, shape) for shape in body)
        if not fails and _BROAD_HANDLER.search(handler.shape):
            found += (Obstacle("cut-short", SWALLOWS, (), handler.line),)
    return found


def loop_limits(loop: Statement, names: Names, language: Language) -> Obstacles:
    """What limits the rounds of a loop that runs over no table."""
    source = iterated(loop)
    if names.rows(source, len(names)):
        return ()
    words = names.expand(spell(source, language), len(names))
    limits = [word for word in words if word[0].isdigit()] if len(words) < 20 else []
    if re.match(r"(\[\]|\(\))(:|$|\.)", shape_of(spell(source, language))):
        limits.append("nothing")
    effect = "now loops over other or fewer cases"
    return tuple(Obstacle("cut-short", effect, (limit,), loop.line) for limit in limits)


def iterated(loop: Statement) -> list[Node]:
    """The part of a loop's head that says what it runs over."""
    nodes = [node for node in loop.nodes if not node.is_block]
    if len(nodes) == 2 and nodes[0].text == "for":
        nodes = nodes[1].items or []
    if loop.words[0] in ("for", "async"):
        signs = ("in", "of", "range", ":")
        return nodes[next((index for index, node in enumerate(nodes) if node.text in signs), -1) + 1 :]
    return nodes[:-1] if nodes and nodes[-1].text == "(" else nodes


def without_reason(words: Words) -> Words:
    """A skip without the text that explains it."""
    return tuple(
        word
        for key, before, word in zip(("", "", *words), ("", *words), words, strict=False)
        if word not in ("reason", "=", ",", "(", ")")
        and not (
            word[0] == '"' and key != "feature" and (before in ("=", ",") or " " in word or len(words) <= 9)
        )
    )


def _is_table_or_loop(statement: Statement) -> bool:
    """These are compared by their rows, which may grow."""
    return bool(LOOP.search(statement.shape) or re.match(r"[\w: ]+=([\[{]|[^,(]+,)", statement.shape))


def _is_stub(statement: Statement, condition: Words) -> bool:
    """Whether it is a stub's `throw`, which is part of the scene and checks nothing."""
    throws = statement.words[0] in ("throw", "raise", "panic")
    return throws and not condition and "Assert" not in statement.shape
