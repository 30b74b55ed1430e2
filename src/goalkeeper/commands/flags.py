"""Reading one option: which it is, where its value ends, and what the value means."""

from __future__ import annotations

import re

from goalkeeper.commands import values
from goalkeeper.commands.grammar import COMMANDS, OPTIONS, Command, Option
from goalkeeper.commands.scanner import DASHES, Scanner, excerpt, shorten, undo_autocorrect
from goalkeeper.commands.spelling import best_guess, near_miss
from goalkeeper.core.errors import RefusedError
from goalkeeper.core.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Bounds the work on text that is made of options.
MAX_OPTIONS = 1000

_FLAG = re.compile(rf"([{DASHES}]{{1,2}})([a-zA-Z][{DASHES}\w]{{0,40}})(=|\Z)")
_BY_NAME = {option.flag.replace("-", ""): option for option in OPTIONS.values()}
_NEGATED = {f"no{name}": option for name, option in _BY_NAME.items() if option.negatable}

_TIME_UNIT = rf"(?:[0-9]{{1,2}})?(?:{'|'.join(values.SECONDS_PER_UNIT)})"
# What would belong to a value if it stood after it with no space between them.
_VALUE_GOES_ON: dict[object, str] = {
    values.read_tokens: rf"{'|'.join(values.MULTIPLIERS)}|[0-9]{{3}}",
    values.read_count: "k|000",
    values.read_dollars: "k|000|usd|dollars",
    values.read_minutes: _TIME_UNIT,
    values.read_seconds: _TIME_UNIT,
}

# Programs that are no check without arguments, and programs that often take a target.
_LAUNCHERS = (
    r"npm|npx|pnpm|yarn|bunx?|deno|node|cargo|go|dotnet|mvn|uvx?|poetry|pipenv|pdm|hatch|bundle|mix|swift"
    r"|python[0-9.]*|ruby|php|(?:ba|z)?sh|docker|git|bazel|grep|test|cd"
)
_RUNNERS = r"make|just|task|rake|gradlew?|pytest|tox|nox|ruff|mypy|eslint|jest|vitest|pre-commit"
_TARGETS = r"tests?|check|lint|build|run|all|ci|verify|format|src"
_ARGUMENT = rf"[{DASHES}]+\w.*|[0-9]?[|&;<>].*|\.\.?|\S*[/\\]\S*|[\w*-]+\.[a-z]{{1,4}}|\w+=.*"


class Flag(Record):
    """An option as it was typed."""

    option: Option
    negated: bool = False
    value: str | None = None
    quoted: bool = False


def recognise(word: str) -> Flag | None:
    """The option that `word` names, whatever its letter case, dashes and underscores."""
    match = _FLAG.match(word)
    if not match or match[1] == "-":
        return None
    name = bare_name(match[2])
    option = _BY_NAME.get(name) or _NEGATED.get(name)
    if option is None:
        return None
    return Flag(option=option, negated=name in _NEGATED, value=word[match.end() :] if match[3] else None)


def misspelt(word: str) -> Option | None:
    """The option that `word` very nearly names."""
    match = _FLAG.match(word)
    return _BY_NAME.get(near_miss(bare_name(match[2]), _BY_NAME)) if match else None


def looks_like_option(word: str) -> bool:
    """Whether `word` is an attempt at an option, rather than a bullet, a rule or a dash in prose."""
    if re.match(r"--[^\W\d_]|-[a-zA-Z]\Z", word):
        return True
    return bool(recognise(word) or misspelt(word) or asks_for_help(word))


def asks_for_help(word: str) -> bool:
    return word.lower() in ("--help", "-h", "-help", "—help", "–help", "-?")


def bare_name(word: str) -> str:
    return re.sub(rf"[{DASHES}_]", "", word).lower()


def takes(command: Command, option: Option) -> bool:
    return any(option is taken for taken in command.options)


def require(word: str, command: Command) -> Flag:
    """The option that `word` names, which has to be one of the command's."""
    flag = recognise(word)
    if flag and takes(command, flag.option):
        return flag
    if flag:
        owners = ", ".join(f"`{other.name}`" for other in COMMANDS.values() if takes(other, flag.option))
        cause = f"`{command.name}` doesn't take `{flag.option.flag}`, which goes with {owners}."
    else:
        typed = word.partition("=")[0]
        own = {bare_name(option.flag): option for option in command.options}
        meant = own.get(best_guess(bare_name(typed), own))
        advice = f"Did you mean `{example(meant)}`?" if meant else f"`help {command.name}` lists the options."
        cause = f"There is no option {excerpt(typed)}. {advice}"
    if command.text:
        cause += f" If it is part of the {command.text}, put `--` before the {command.text}."
    raise RefusedError(cause)


def example(option: Option) -> str:
    return f"{option.flag} {option.example}".strip()


def scan_value(scanner: Scanner, flag: Flag) -> Flag:
    """Move past the option at the scanner and its value, and return the flag with that value."""
    if flag.value:
        scanner.move_to(scanner.position + scanner.word.index("=") + 1)
    else:
        scanner.take()
        if flag.value is not None or not flag.option.metavar or not can_be_value(scanner.word):
            return flag
    quoted = scanner.at_quote
    value = scanner.take_quoted() if quoted else _with_units(scanner, flag.option)
    return flag.replace(
        value=undo_autocorrect(value) if flag.option.metavar == "CMD" else value, quoted=quoted
    )


def can_be_value(word: str) -> bool:
    return bool(word) and word != "--" and not looks_like_option(word)


def _with_units(scanner: Scanner, option: Option) -> str:
    """A word, with what completes it (`2 hours`, `1h 30m`) when that can't be the start of the text."""
    value = scanner.take()
    while (
        scanner.gap in values.DIGIT_SPACES and value[-1:].isdigit() and re.fullmatch("[0-9]{3}", scanner.word)
    ):
        value += scanner.gap + scanner.take()
    ahead = Scanner(scanner.text, scanner.position - len(scanner.gap))
    longer = value
    for _ in range(3):
        if not _is_rest_of_value(option, longer, ahead.word_on_same_line):
            break
        longer += ahead.gap + ahead.take()
        if not can_be_value(ahead.word_on_same_line):
            scanner.move_to(ahead.position - len(ahead.gap))
            return longer
    return value


def _is_rest_of_value(option: Option, value: str, word: str) -> bool:
    pattern = _VALUE_GOES_ON.get(option.read)
    if not pattern or not re.match(r"\$?[0-9.]", value) or not re.fullmatch(pattern, word.lower()):
        return False
    # Only a number with its own unit can follow a unit: `1h 30m`, but not `2h hours` or `5k 404`.
    return value[-1].isdigit() != (word[0].isdigit() and word[-1].isalpha())


def refuse_if_cut_short(flag: Flag, following: str) -> None:
    """Refuse a value that seems to go on in the `following` word, which would be taken for text."""
    option, value = flag.option, flag.value
    if not value or not following or following == "--" or recognise(following):
        return
    both = shorten(f"{value} {following}")
    if option.metavar == "CMD":
        goes_on = re.fullmatch(r"&&|\|\|?", following) if flag.quoted else _is_argument(value, following)
        advice = f'Quote the whole command, as in `{option.flag} "{both} …"`'
    else:
        goes_on = not flag.quoted and _is_rest_of_value(option, value, following)
        advice = f"Write the value as one word, as in `{example(option)}`"
    if goes_on:
        raise RefusedError(
            f"It isn't clear where the value ends in `{option.flag} {both}`. {advice}, "
            f"or put `--` before {excerpt(following)} if the text starts there."
        )


def _is_argument(program: str, word: str) -> bool:
    if re.fullmatch(_LAUNCHERS, program) or re.fullmatch(r"\w+=\S*|.*[;&|]", program):
        return True
    if re.fullmatch(_RUNNERS, program.removeprefix("./")) and re.fullmatch(_TARGETS, word):
        return True
    return bool(re.fullmatch(_ARGUMENT, word[:200]))


def value_of(flag: Flag, command: Command) -> object:
    option, text = flag.option, flag.value
    if text is None:
        if option.metavar:
            raise RefusedError(f"`{option.flag}` needs a value, as in `{example(option)}`.")
        return not flag.negated
    if not option.metavar and (flag.negated or not option.negatable):
        raise RefusedError(f"That form of `{option.flag}` takes no value. Leave out {excerpt('=' + text)}.")
    liftable = option.liftable or command.name == "config"
    if liftable and text.strip().lower() == "none":
        return None
    if option.metavar == "CMD" and not flag.quoted and (text in (".", "..") or text.endswith("/")):
        raise RefusedError(
            f"{excerpt(text)} is no command. "
            f'Quote the whole command, as in `{option.flag} "black --check ."`.'
        )
    if not text.strip():
        raise RefusedError(f"The value of `{option.flag}` is empty. Write it like `{example(option)}`.")
    try:
        return option.read(text)
    except values.BadValueError as problem:
        lift = f", or `{option.flag} none` for no limit" if option.liftable else ""
        raise RefusedError(
            f"The value {excerpt(text)} of `{option.flag}` {problem}. "
            f"Write it like `{example(option)}`{lift}."
        ) from None


def collect(flags: list[Flag], command: Command) -> dict[str, Any]:
    """The values of the flags by key."""
    options: dict[str, Any] = {}
    for flag in flags:
        option, value = flag.option, value_of(flag, command)
        if option.repeatable:
            options.setdefault(option.key, []).append(value)
        elif options.setdefault(option.key, value) != value:
            raise RefusedError(f"`{option.flag}` is given twice, with different values. Keep one of them.")
    return {
        key: list(dict.fromkeys(value)) if OPTIONS[key].repeatable else value
        for key, value in options.items()
    }
