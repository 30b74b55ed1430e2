"""Finds prices for the requests that came without one."""

from __future__ import annotations

import json
import os
import subprocess
import sys

from goalkeeper.core import usage
from goalkeeper.core.errors import GoalkeeperError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from goalkeeper.core.goal import Goal
    from goalkeeper.core.step import Step
    from goalkeeper.engine.engine import Engine

_RATES_GOOD_FOR = 7 * 24 * 3600


class NoPriceTableError(GoalkeeperError):
    """The price library isn't installed, as when the plugin came without the package."""


def look_up(model: str) -> dict[str, Any] | None:
    program = os.path.join(os.path.dirname(__file__), "price_lookup.py")
    done = subprocess.run(
        [sys.executable, "-P", program, model], capture_output=True, stdin=subprocess.DEVNULL, check=False
    )
    if done.returncode:
        raise NoPriceTableError(
            f"dollar budgets need the genai-prices library, which {sys.executable} can't load"
        )
    rates: dict[str, Any] | None = json.loads(done.stdout)
    return rates


def price_requests(engine: Engine, goal: Goal) -> None:
    """Price what the goal has used so far. A dollar budget pauses if something has no price."""
    store, now = engine.store, engine.now().wall
    shelf, cause = store.shelf(goal.id), ""
    for model in {request.model for request in shelf.requests() if request.usd is None}:
        try:
            rates = store.rates(model, since=now - _RATES_GOOD_FOR) or look_up(model)
        except NoPriceTableError as error:
            cause = str(error)
            break
        if rates:
            store.put_rates(model, rates, now)
        else:
            cause = f"no price is known for the model {model}"

    def decide(step: Step) -> None:
        for request in shelf.requests():
            if request.usd is None and (rates := store.rates(request.model)):
                priced = request.replace(usd=usage.price(request, rates))
                usage.charge(step, priced, request)
                shelf.put_request(priced)
        if cause:
            usage.cannot_price(step, cause)

    engine.apply(goal.id, decide)
