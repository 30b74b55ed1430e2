"""The numbers in a host's record of usage. One that makes no sense is an error, never a zero."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# What reading a record of an unknown form can raise.
MISREAD = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)


def amount(number: Any) -> float:
    if not 0 <= number < 2**40:
        raise ValueError(number)
    return float(number)


def count(tokens: Any) -> int:
    return int(amount(tokens))
