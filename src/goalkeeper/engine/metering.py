"""Charges a goal for each request once, however often and late its host reports it."""

from __future__ import annotations

from goalkeeper.core import usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from goalkeeper.core.facts import Request
    from goalkeeper.core.step import Step
    from goalkeeper.store.store import Store


def charge(store: Store, step: Step, reports: Sequence[Request]) -> list[Request]:
    """Returns the requests that are new or have grown, to be saved with the goal."""
    shelf = store.shelf(step.goal.id)
    changed: dict[str, Request] = {}
    for report in reports:
        if not usage.is_charged(step.goal, report):
            continue
        earlier = changed.get(report.id) or shelf.request(report.id)
        request = usage.merge(earlier, report) if earlier else report
        if request == earlier:
            continue
        if report.usd is None and (rates := store.rates(request.model)):
            request.usd = usage.price(request, rates)
        usage.charge(step, request, earlier)
        changed[request.id] = request
    return list(changed.values())
