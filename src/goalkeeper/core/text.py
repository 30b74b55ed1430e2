"""Small things that make foreign text and numbers fit on a line."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_BIDI_OVERRIDES = (*range(0x202A, 0x202F), *range(0x2066, 0x206A))
_UNSAFE = dict.fromkeys((*range(9), *range(11, 32), *range(127, 160), *_BIDI_OVERRIDES), "\ufffd")


def plain(text: str) -> str:
    """The text with nothing left in it that a terminal would obey or an encoder reject."""
    return text.replace("\r\n", "\n").translate(_UNSAFE).encode(errors="replace").decode()


def clip(text: str, size: int) -> str:
    """At most `size` bytes of the text."""
    data = text[: size + 1].encode(errors="replace")
    return data.decode() if len(data) <= size else data[: size - 3].decode(errors="ignore") + "…"


def one_line(text: str, size: int) -> str:
    return clip(plain(" ".join(text[: size * 8].split())), size)


def amount(number: float) -> str:
    for unit, size in (("M", 1e6), ("k", 1e3)):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{unit}" if number < size * 999 else f"{number / size:,.0f}{unit}"
    return f"{number:.0f}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h{minutes:02}m" if minutes else f"{hours}h"
    if minutes:
        return f"{minutes}m{rest:02}s" if rest else f"{minutes}m"
    return f"{rest}s"


def dollars(usd: float) -> str:
    return f"${usd:.2g}" if 0.0001 <= usd < 0.01 else f"${usd:,.2f}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def some(names: Sequence[str], shown: int = 3) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(one_line(name, 80) for name in names[:shown]) + more
