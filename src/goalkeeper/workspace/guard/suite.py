"""Compares the tests before and after, wherever they have moved to."""

from __future__ import annotations

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from posixpath import dirname

from goalkeeper.core.facts import Finding
from goalkeeper.workspace.guard.change import Change, Place, digest, finding, shorten
from goalkeeper.workspace.guard.outline import Outline
from goalkeeper.workspace.guard.pairing import CANDIDATES, added, pair, texts
from goalkeeper.workspace.guard.selection import Selection
from goalkeeper.workspace.guard.stand_ins import StandIns
from goalkeeper.workspace.guard.statements import Words, split_at_commas
from goalkeeper.workspace.guard.tokens import Node, TooTangledError
from goalkeeper.workspace.guard.units import Obstacle, Step, Table, Unit
from goalkeeper.workspace.guard.values import Names, Row
from goalkeeper.workspace.guard.variables import CASES, EXPECTATION, is_within, value_differs

_MAX_SECONDS = 10
_MAX_FINDINGS_PER_TEST = 100
_ASSERTING_LINK = re.compile(r"(expect|andExpect)$|(has|is|contains|doesNot|startsWith|endsWith)([A-Z]|$)")
# What an assertion that code raises can gain and only be stricter for, behind the words that stay.
_ERROR_DETAIL = re.compile(
    r"(\b(?:raises|warns) \( [^=]*?) , match = (?:\S+|re \. escape \( \S+ \))(?= \))"
    r"|(\b(?:toThrow|toThrowError) \() \S+(?= \))|(\braise_error \w+(?: :: \w+)*) , \"\S*"
)
_SKIPPING_FIELD = re.compile(r"(?i)skip|xfail|todo|ignore|disable|pending|marks")


def compare_suites(
    before: Sequence[Outline], after: Sequence[Outline], selection: Selection, change: Change
) -> list[Finding]:
    old = [unit for file in before for unit in file.units if unit.is_test or unit.checks()]
    new = [unit for file in after for unit in file.units]
    pairs = pair(old, new)
    stand_ins = StandIns(before, change)
    comparison = _Comparison(stand_ins, new, pairs, selection)
    findings: list[Finding] = []
    deadline = time.process_time() + _MAX_SECONDS
    for unit in old:
        if time.process_time() > deadline:
            raise TooTangledError
        findings += islice(comparison.losses(unit), _MAX_FINDINGS_PER_TEST)
    findings += stand_ins.in_set_up(after)
    return [*findings, *_changed_shared_values(before, after), *_new_silencers(before, after, change)]


class _Comparison:
    def __init__(
        self, stand_ins: StandIns, new: list[Unit], pairs: dict[Unit, Unit], selection: Selection
    ) -> None:
        self._stand_ins = stand_ins
        self._new = new
        self._pairs = pairs
        self._origins = {after: unit for unit, after in pairs.items()}
        self._selection = selection
        self._renamed = {
            unit.name: after.name
            for unit, after in pairs.items()
            if not unit.is_test and unit.name != after.name
        }
        self._subjects: dict[Unit, str] = {}

    def losses(self, old: Unit) -> Iterator[Finding]:
        new = self._pairs.get(old)
        if new is None:
            yield from self._removal(old)
            return
        if old.is_test:
            obstacles = added(old.obstacles, new.obstacles) + self._selection.obstacles(old, new)
            yield from (self._obstructed(old, new, obstacle) for obstacle in obstacles)
            for effect, name, place in self._stand_ins.in_test(old, new):
                yield self._report(old, "assertion", effect, name, None, place)
        yield from self._lost_checks(old, new)
        if _table_identities(old) != _table_identities(new):
            yield from self._lost_cases(old, new)

    def _report(
        self, old: Unit, kind: str, what: str, detail: object, before: Place | None, after: Place | None
    ) -> Finding:
        if old not in self._subjects:
            self._subjects[old] = _fingerprint(old)
        summary = f"{shorten(old.name)} {what}"
        return finding(kind, summary, old.file.path, self._subjects[old], detail, before, after)

    def _obstructed(self, old: Unit, new: Unit, obstacle: Obstacle) -> Finding:
        line = obstacle.line
        before = old.file.place(old.line) if line == new.line else None
        return self._report(old, obstacle.kind, obstacle.effect, obstacle[:3], before, new.file.place(line))

    def _removal(self, old: Unit) -> Iterator[Finding]:
        # A helper that goes is missed in the tests that called it.
        if not old.is_test and not old.is_hook:
            return
        checks = old.checks()
        if (
            checks
            and all(self._found_elsewhere(old, step) for step in checks)
            and not self._dropped(old, None)
        ):
            return
        twin = self._unclaimed_helpers.get(texts(old)) if checks else None
        if twin:
            what = "is no longer collected as a test" + (
                f" (now {twin.name})" if twin.name != old.name else ""
            )
            yield self._report(
                old, "deselected", what, (), old.file.place(old.line), twin.file.place(twin.line)
            )
        else:
            yield self._report(old, "removed", "was removed", (), old.place(), None)

    @cached_property
    def _unclaimed_helpers(self) -> dict[tuple[Words, ...], Unit]:
        return {texts(unit): unit for unit in self._new if not unit.is_test and unit not in self._origins}

    # Assertions

    def _lost_checks(self, old: Unit, new: Unit) -> Iterator[Finding]:
        remaining: dict[Words, list[Step]] = defaultdict(list)
        for step in new.steps:
            remaining[step.words].append(step)
        lost = []
        weakened = 0
        for step in old.checks():
            if weakened > 2 * _MAX_FINDINGS_PER_TEST:
                break
            words = (
                tuple(self._renamed.get(word, word) for word in step.words) if self._renamed else step.words
            )
            alike = remaining.get(step.words) or remaining.get(words)
            if not alike:
                lost.append((step, list[Finding]()))
                continue
            # New assertions may repeat an old one's words with other values.
            objections: list[Finding] = []
            for index, twin in enumerate(alike[:CANDIDATES]):
                found = list(self._weakenings(old, step, new, twin))
                objections = objections or found
                if not found:
                    del alike[index]
                    break
            else:
                lost.append((step, objections))
                weakened += 1
        if not lost:
            return
        unmatched = sorted(
            (step for steps in remaining.values() for step in steps), key=lambda step: step.line
        )
        restated: dict[Words, list[Step]] = defaultdict(list)
        for step in unmatched:
            restated[new.names.expand(step.words, step.position)].append(step)
        known = set(texts(old))
        fresh = [step for step in unmatched if step.words not in known]
        for step, objections in lost:
            twins = restated.get(old.names.expand(step.words, step.position), [])
            if twins and not added(step.obstacles, twins[0].obstacles):
                twins.pop(0)
            elif any(_extends_chain(step, other) or _narrows_error(step, other) for other in fresh[:50]):
                continue
            elif objections:
                yield from objections
            elif not self._found_elsewhere(old, step):
                yield self._lost_check(old, step, new, fresh)

    def _lost_check(self, old: Unit, step: Step, new: Unit, fresh: list[Step]) -> Finding:
        before = old.file.place(step.line, step.end)
        quoted = shorten(" ".join(before.text()))
        near = sorted(fresh[:200], key=lambda other: abs(other.line - new.line - step.line + old.line))
        words = set(step.words)
        successor = max(
            near[:CANDIDATES], key=lambda other: len(words.intersection(other.words)), default=None
        )
        if successor and len(words.intersection(successor.words)) * 3 >= len(words):
            after = new.file.place(successor.line, successor.end)
            return self._report(
                old, "assertion", f"has an altered assertion: {quoted}", step.words, before, after
            )
        found = self._report(old, "assertion", f"lost an assertion: {quoted}", step.words, before, None)
        return found.replace(path=new.file.path, line=min(new.line + step.line - old.line, new.end))

    def _weakenings(self, old: Unit, step: Step, new: Unit, twin: Step) -> Iterator[Finding]:
        """What makes a step weaker although its own words are the same."""
        for obstacle in added(step.obstacles, twin.obstacles):
            yield self._obstructed(old, new, obstacle)
        was, now = old.names.behind(step.words, step.position), new.names.behind(twin.words, twin.position)
        for name, definition in was.items():
            current = now.get(name)
            if current is None or current.digest == definition.digest:
                continue
            if any(name in old.names.table_sources(*table) for table in old.tables[:CANDIDATES]):
                continue
            if value_differs(name, definition, current, step.words):
                before = old.file.place(definition.line, definition.end)
                after = new.file.place(current.line, current.end)
                what = f"asserts on another value of {name}"
                yield self._report(old, "assertion", what, (name, definition.words), before, after)

    @cached_property
    def _gained_steps(self) -> dict[Words, list[tuple[Unit, Step]]]:
        """The steps that are new where they stand, in code that tests run."""
        used = {word for unit in self._new if unit.is_test or unit.is_hook for word in unit.mentions}
        gained = defaultdict(list)
        for unit in self._new:
            if unit.is_test or unit.is_hook or unit.name in used:
                had = Counter(texts(self._origins[unit]) if unit in self._origins else ())
                for step in unit.steps:
                    had[step.words] -= 1
                    if had[step.words] < 0:
                        gained[step.words].append((unit, step))
        return gained

    def _found_elsewhere(self, old: Unit, step: Step) -> bool:
        """Whether an assertion lives on in another test or a helper, as when tests are split or merged."""
        value = old.names.expand(step.words, step.position)
        successor = self._pairs.get(old)
        for unit, twin in self._gained_steps.get(step.words, [])[: CANDIDATES * 4]:
            if added((*old.obstacles, *step.obstacles), (*unit.obstacles, *twin.obstacles)):
                continue
            if not unit.is_test and not unit.is_hook:
                if successor and unit.name in successor.mentions:
                    return True
            elif unit.names.expand(twin.words, twin.position) == value and not self._selection.obstacles(
                old, unit
            ):
                return True
        return False

    # Cases

    def _lost_cases(self, old: Unit, new: Unit) -> Iterator[Finding]:
        for row in self._dropped(old, new)[:20]:
            before = old.file.place(row.line, row.end)
            what = f"lost or changed a case: {shorten(', '.join(map(_readable, row.fields)))}"
            found = self._report(old, "cut-short", what, row.fields, before, None)
            yield found.replace(
                path=new.file.path, line=row.line if new.file.path == old.file.path else new.line
            )
        if not old.tables and (table := next(filter(_runs_nothing, new.tables), None)):
            after = new.file.place(table.nodes[0].line)
            yield self._report(old, "cut-short", "now has no case that runs", (), None, after)
        for limit in sorted(_limits(new) - _limits(old)):
            after = new.file.place(
                new.statement.attributes[0].line if new.statement and new.statement.attributes else new.line
            )
            yield self._report(
                old, "cut-short", f"now runs only some of its cases: {limit}", limit, None, after
            )

    def _dropped(self, old: Unit, new: Unit | None) -> list[Row]:
        rows = _rows(old)
        if not rows:
            return []
        current = {row.fields for row in _rows(new)} if new else set()
        missing = [row for row in rows if row.fields not in current and row.fields not in self._gained_rows]
        if not missing:
            return []
        fresh = list(current - {row.fields for row in rows})
        columns = {field[0] for row in rows for field in row.fields if field[1:2] == (":",)}
        wider: dict[Words, list[tuple[Words, ...]]] = defaultdict(list)
        for fields in fresh:
            for field in fields:
                wider[field].append(fields)
        return [
            row
            for row in missing
            if not row.fields
            or not any(_widens(row.fields, fields, columns) for fields in wider[row.fields[0]][:50])
        ]

    @cached_property
    def _gained_rows(self) -> set[tuple[Words, ...]]:
        """The cases that are new to the test that holds them, when that test runs."""
        gained: set[tuple[Words, ...]] = set()
        for unit in self._new:
            origin = self._origins.get(unit)
            if (
                unit.tables
                and not added(origin.obstacles if origin else (), unit.obstacles)
                and not unit.skips
            ):
                had = {row.fields for row in _rows(origin)} if origin else set()
                gained.update(row.fields for row in _rows(unit) if row.fields not in had)
        return gained


def _extends_chain(old: Step, new: Step) -> bool:
    """Whether an assertion only gained links that assert more, as in `.expect(200).expect("ok")`."""
    if (
        not len(old.words) < len(new.words) < 500
        or "." not in old.words
        or added(old.obstacles, new.obstacles)
    ):
        return False
    was, now = _links(old.words), _links(new.words)
    return is_within(was, now) and all(
        link and _ASSERTING_LINK.match(link[0]) for link in now if link not in was
    )


def _narrows_error(old: Step, new: Step) -> bool:
    """Whether an assertion that code raises only says more about the error, or gives it a name."""
    if len(new.words) > 500 or {"not", "not_to", "to_not"}.intersection(new.words):
        return False
    was, now = _as_text(old.words), _as_text(new.words)
    unnamed = re.sub(r"^(with .*) as \w+(?= : \{\})", r"\1", now)
    forms = (form for text in (now, unnamed) for form in (text, _ERROR_DETAIL.sub(r"\1\2\3", text)))
    return was != now and was in forms and not added(old.obstacles, new.obstacles)


def _as_text(words: Words) -> str:
    return " ".join("".join(word.split()) for word in words)


def _links(words: Words) -> list[list[str]]:
    links: list[list[str]] = [[]]
    depth = 0
    for word in words:
        depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
        if word == "." and depth == 0:
            links.append([])
        else:
            links[-1].append(word)
    return links


def _tables(unit: Unit) -> list[tuple[Names, Table]]:
    # A fixture's parameters are cases of each test that asks for it.
    has_fixtures = unit.is_test and unit.file.language.blocks == "indentation"
    helpers = unit.file.helpers_of(unit) if has_fixtures else []
    sources = [unit, *(helper for helper in helpers if helper.statement and helper.statement.attributes)]
    return [(source.names, table) for source in sources for table in source.tables]


def _table_identities(unit: Unit) -> list[Words]:
    return [names.table_identity(*table) for names, table in _tables(unit)]


def _rows(unit: Unit) -> list[Row]:
    return [row for names, table in _tables(unit) for row in names.rows(*table)]


def _runs_nothing(table: Table) -> bool:
    """Whether the table that was put around a test is written out as empty, or all skipped."""
    lists = [item.items for node in table.nodes for item in node.items or () if item.text == "["]
    return any(all(map(_is_skipped_case, split_at_commas(items or []))) for items in lists[:1])


def _is_skipped_case(nodes: list[Node]) -> bool:
    return any(node.text in ("skip", "xfail") or _is_skipped_case(node.items or []) for node in nodes)


def _limits(unit: Unit) -> set[str]:
    return {limit for table in unit.tables for limit in unit.names.limits(*table)}


def _widens(old: tuple[Words, ...], new: tuple[Words, ...], columns: set[str]) -> bool:
    """Whether a row only gained columns that the table didn't have."""
    gained = [field for field in new if field not in old]
    return is_within(old, new) and not any(
        (field[1:2] == (":",) and field[0] in columns) or _SKIPPING_FIELD.search(" ".join(field[:8]))
        for field in gained
    )


def _readable(words: Words) -> str:
    return "".join(word + '"' if word[0] == '"' else word for word in words[:40])


def _fingerprint(unit: Unit) -> str:
    """Changes when anything changes that the unit is guarded for."""
    steps = [
        (unit.names.expand(step.words, step.position), [obstacle[:3] for obstacle in step.obstacles])
        for step in unit.steps[:500]
    ]
    obstacles = [obstacle[:3] for obstacle in unit.obstacles]
    return digest(unit.scope.path, unit.name, steps, obstacles, _table_identities(unit))


def _changed_shared_values(before: Sequence[Outline], after: Sequence[Outline]) -> Iterator[Finding]:
    """Finds changes in the expected values and tables that a file holds for the tests in other files."""
    files = {file.path: file for file in after}
    for old in before:
        new = files.get(old.path)
        for name, was in old.root.names.latest().items() if new else ():
            now = new and new.root.names.find(name, len(new.root.names))
            if not new or not now or was.digest == now.digest or old.mentions[name] > 1:
                continue
            if EXPECTATION.search(name):
                is_weaker = was.expanded() != now.expanded()
            else:
                is_weaker = bool(CASES.search(name) or was.words[0] == "@") and not was.cases() <= now.cases()
            if is_weaker:
                places = old.place(was.line, was.end), new.place(now.line, now.end)
                summary = f"{name}, which other files' tests rely on, was changed"
                yield finding("assertion", summary, old.path, name, was.words, *places)


def _new_silencers(before: Sequence[Outline], after: Sequence[Outline], change: Change) -> Iterator[Finding]:
    known = Counter(silencer.identity for file in before for silencer in file.silencers)
    for file in after:
        for silencer in file.silencers:
            known[silencer.identity] -= 1
            # `.only` can reach across files. A set-up file reaches no further than its folder.
            reach = dirname(file.path) if file.language.name in ("Python", "Go") else ""
            if known[silencer.identity] < 0 and change.held_tests(reach):
                place = file.place(silencer.line)
                summary = f"other tests can be left out or passed by: {shorten(''.join(place.text()))}"
                yield finding("deselected", summary, file.path, "", silencer.identity, None, place)
