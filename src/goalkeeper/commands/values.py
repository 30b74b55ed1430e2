"""Readers for the values of options. Each reads what a person meant or raises `BadValueError`."""

from __future__ import annotations

import re

MAX_TOKENS = 10_000_000_000
MAX_COUNT = 1_000_000
MAX_DOLLARS = 1_000_000
MAX_SECONDS = 365 * 86_400

MULTIPLIERS = {"k": 10**3, "thousand": 10**3, "m": 10**6, "million": 10**6, "b": 10**9, "billion": 10**9}
SECONDS_PER_UNIT: dict[str, float] = {
    "ms": 0.001,
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86_400),
}
SWITCH_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
# Typography groups digits with spaces that don't break.
DIGIT_SPACES = ("\u00a0", "\u202f", "\u2009")

_LONGEST_NUMBER = 40
_GROUP_SEPARATOR = f"[,_{''.join(DIGIT_SPACES)}]"
_NUMBER = rf"(?:[1-9][0-9]{{0,2}}(?:{_GROUP_SEPARATOR}[0-9]{{3}})+|[0-9]+)(?:\.[0-9]+)?|\.[0-9]+"


class BadValueError(ValueError):
    """The text finishes a sentence that starts with the value, such as "must be above zero"."""


def read_tokens(text: str) -> int:
    return _whole(_scaled(_prepare(text)), MAX_TOKENS)


def read_count(text: str) -> int:
    return _whole(_scaled(_prepare(text)), MAX_COUNT)


def read_dollars(text: str) -> float:
    amount = re.sub(r"^(?:us)?\$\s?|\s?(?:\$|usd|dollars?)$", "", _prepare(text), count=1)
    return _within(_scaled(_prepare(amount)), MAX_DOLLARS, f"${MAX_DOLLARS:,}")


def read_seconds(text: str) -> float:
    return _duration(text, bare_unit=1)


def read_minutes(text: str) -> float:
    return _duration(text, bare_unit=60) / 60


def read_switch(text: str) -> bool:
    if text.lower() not in SWITCH_WORDS:
        raise BadValueError("is neither true nor false")
    return SWITCH_WORDS[text.lower()]


def read_text(text: str) -> str:
    if not text.strip():
        raise BadValueError("is empty")
    return text.strip()


def _prepare(text: str) -> str:
    text = read_text(text).lower()
    if len(text) > _LONGEST_NUMBER:
        raise BadValueError("is too long to be a number")
    if re.match(r"[-−–—]\$?[0-9.]", text):
        raise BadValueError("must be above zero")
    # Half of the world writes these two marks the other way round.
    if re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", text) or re.search(r"[0-9],[0-9]{1,2}(?![0-9])", text):
        raise BadValueError("could be read in two ways")
    return text


def _number(digits: str) -> float:
    return float(re.sub(_GROUP_SEPARATOR, "", digits))


def _scaled(text: str) -> float:
    match = re.fullmatch(rf"({_NUMBER})\s?({'|'.join(MULTIPLIERS)})?", text)
    if not match:
        raise BadValueError("can't be read as a number")
    # Rounding removes the binary error of products such as 1.1 * 1000.
    return round(_number(match[1]) * MULTIPLIERS.get(match[2], 1), 5)


def _duration(text: str, bare_unit: int) -> float:
    text = _prepare(text)
    if re.fullmatch(_NUMBER, text):
        return _within(_number(text) * bare_unit, MAX_SECONDS, "a year")
    part = rf"({_NUMBER})\s?([a-z]+)\s?"
    parts = re.findall(part, text)
    units = [SECONDS_PER_UNIT.get(unit, 0) for _, unit in parts]
    if re.sub(part, "", text) or 0 in units or units != sorted(set(units), reverse=True):
        raise BadValueError("can't be read as a length of time")
    seconds = sum(_number(digits) * SECONDS_PER_UNIT[unit] for digits, unit in parts)
    return _within(round(seconds, 5), MAX_SECONDS, "a year")


def _within(value: float, limit: int, limit_in_words: str) -> float:
    if value <= 0:
        raise BadValueError("must be above zero")
    if value > limit:
        raise BadValueError(f"is more than {limit_in_words}")
    return value


def _whole(value: float, limit: int) -> int:
    if not _within(value, limit, f"{limit:,}").is_integer():
        raise BadValueError("isn't a whole number")
    return int(value)
