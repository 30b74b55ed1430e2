"""A program of its own, since its library is too slow to load in a hook: prints a model's rates as JSON."""

import json
import sys
from decimal import Decimal

from genai_prices import Usage, calc_price
from genai_prices.types import TieredPrices

# Each kind of token, with the prices that apply to it, the most exact first.
_PRICES = {
    "input": ("input_mtok",),
    "cache_write": ("cache_write_mtok", "input_mtok"),
    "cache_write_1h": ("cache_write_1h_mtok", "cache_write_mtok", "input_mtok"),
    "cache_read": ("cache_read_mtok", "input_mtok"),
    "output": ("output_mtok",),
}


def _tiers(price: Decimal | TieredPrices) -> list[list[float]]:
    if isinstance(price, TieredPrices):
        return [[0, float(price.base)], *([tier.start, float(tier.price)] for tier in price.tiers)]
    return [[0, float(price)]]


def rates(model: str) -> dict[str, list[list[float]]] | None:
    try:
        prices = vars(calc_price(Usage(input_tokens=0), model).model_price)
    except LookupError:
        return None
    found = {
        kind: [prices[name] for name in names if prices.get(name) is not None]
        for kind, names in _PRICES.items()
    }
    return {kind: _tiers(options[0]) for kind, options in found.items()} if all(found.values()) else None


if __name__ == "__main__":
    print(json.dumps(rates(sys.argv[1])))
