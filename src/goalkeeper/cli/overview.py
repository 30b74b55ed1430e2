"""The goals of all projects, in groups: those that need the user come first."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple, cast

from goalkeeper.commands.caller import Caller
from goalkeeper.core.goal import Goal
from goalkeeper.core.status import RUNNING, needs_user
from goalkeeper.engine.report import pinned_view
from goalkeeper.store.history import FINISHED, History, Outline
from goalkeeper.system import process

NEEDS_YOU, AT_WORK, PAUSED, QUEUED, DONE = TITLES = ("Needs you", "Running", "Paused", "Queued", "Finished")


class Section(NamedTuple):
    title: str
    views: list[dict[str, Any]]
    left_out: int


def _title(goal: Goal) -> str:
    if goal.status in FINISHED:
        return DONE
    if goal.status in RUNNING:
        return AT_WORK
    return NEEDS_YOU if needs_user(goal) else QUEUED if goal.status == "queued" else PAUSED


def _likely_title(outline: Outline) -> str:
    """A goal stays stored as running after its host has crashed."""
    host = outline.process or ""
    if outline.status in RUNNING and process.identify(process.pid_of(host)) != host:
        return PAUSED
    return _title(cast(Goal, outline))  # All that it reads is the status and the reason.


def sections(caller: Caller, most: int | None = None) -> list[Section]:
    """Only the latest `most` of each group are loaded, so a long history costs next to nothing."""
    engine = caller.engine
    shown: dict[str, list[dict[str, Any]]] = {title: [] for title in TITLES}
    left_out: Counter[str] = Counter()
    for outline in History(engine.store).outlines() if engine.has_state() else ():
        title = _likely_title(outline)
        if most is not None and len(shown[title]) >= most:
            left_out[title] += 1
        elif goal := engine.store.goal(outline.id):
            goal = caller.look(goal) if goal.attached else goal
            view = {**pinned_view(goal, caller.command), "updated_at": outline.updated_at}
            shown[_title(goal)].append(view)
    return [Section(title, views, left_out[title]) for title, views in shown.items() if views]
