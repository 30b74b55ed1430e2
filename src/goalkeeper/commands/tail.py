"""Telling the options at the end of a one-line objective from prose that mentions options."""

from __future__ import annotations

from itertools import takewhile

from goalkeeper.commands import flags
from goalkeeper.commands.flags import Flag
from goalkeeper.commands.grammar import GOAL_OPTIONS, Command, Option
from goalkeeper.commands.scanner import Scanner, dashed_words, excerpt, shorten
from goalkeeper.commands.values import BadValueError
from goalkeeper.core.errors import RefusedError

# An option is being talked about when one of these follows it: "add a --check flag to the CLI".
_AFTER_A_MENTION = (
    *("flag", "flags", "option", "options", "argument", "arguments", "parameter", "switch", "mode"),
    *("support", "is", "isn't", "should", "and", "or", "to", "in"),
)
# Or when the sentence would be left hanging without it: "add support for --audit".
_BEFORE_A_MENTION = ("the", "for", "of", "about", "called", "named", "and", "or")

_KEEP_AS_TEXT = "To keep it as text, put it in backticks or put `--` before the objective."


def split_tail(text: str, command: Command) -> tuple[str, list[Flag]]:
    """The text without its tail of options, and those options."""
    if len(text.splitlines()) > 1:
        return text, []
    starts = list(takewhile(lambda start: text[start : start + 3].strip() != "--", dashed_words(text)))
    scanner = Scanner(text)
    for start in starts[-flags.MAX_OPTIONS :]:
        if start < scanner.position:
            continue
        scanner.move_to(start)
        tail = _scan_options(scanner, command)
        if tail and scanner.word in ("", "--") and not scanner.ahead().word:
            _refuse_unreadable(tail, command)
            return text[:start].rstrip(), tail
    return text, []


def left_as_text(text: str, command: Command) -> tuple[str, ...]:
    """A note for the reply, if the text still holds what would have worked as an option elsewhere."""
    for start in list(dashed_words(text))[-flags.MAX_OPTIONS :]:
        scanner = Scanner(text, start)
        flag = flags.recognise(scanner.word)
        if not flag or not any(flag.option is option for option in GOAL_OPTIONS):
            continue
        following = scanner.ahead().word_on_same_line
        value = following if flag.value is None else flag.value
        if _names_a_thing(following) or (flag.option.metavar and not _is_readable(flag.option, value)):
            continue
        where = f"before the {command.text}" if flags.takes(command, flag.option) else "after `resume`"
        line = text[start:].partition("\n")[0]
        return (f"{excerpt(line)} was left as text. To use it as an option, put it {where}.",)
    return ()


def _scan_options(scanner: Scanner, command: Command) -> list[Flag]:
    """Read options for as long as there are any."""
    run: list[Flag] = []
    while scanner.word:
        start = scanner.position
        flag = flags.recognise(scanner.word)
        if flag is None:
            _refuse_misspelt(scanner, command)
            break
        if not _fits_a_tail(flag.option, command) or _is_mentioned(scanner, flag):
            break
        flag = flags.scan_value(scanner, flag)
        if flag.option.metavar == "CMD" and flag.value and not flag.quoted:
            raise _ambiguous_check(scanner.text, start)
        run.append(flag)
    return run


def _fits_a_tail(option: Option, command: Command) -> bool:
    # Neither has a use beside an objective, and both are common in other programs.
    return flags.takes(command, option) and option.key not in ("file", "json")


def _is_mentioned(scanner: Scanner, flag: Flag) -> bool:
    if flag.value is not None:
        return False
    following = scanner.ahead().word
    if _names_a_thing(following):
        return True
    before = scanner.text[max(0, scanner.position - 20) : scanner.position].lower().split()
    has_value = bool(flag.option.metavar) and flags.can_be_value(following)
    return not has_value and bool(before) and before[-1] in _BEFORE_A_MENTION


def _names_a_thing(word: str) -> bool:
    return word.lower().rstrip(".,;:!?") in _AFTER_A_MENTION


def _is_readable(option: Option, value: str) -> bool:
    try:
        option.read(value)
    except BadValueError:
        return option.liftable and value.lower() == "none"
    return True


def _refuse_unreadable(tail: list[Flag], command: Command) -> None:
    try:
        flags.collect(tail, command)
    except RefusedError as refusal:
        raise RefusedError(f"{refusal} {_KEEP_AS_TEXT}") from None


def _refuse_misspelt(scanner: Scanner, command: Command) -> None:
    """Refuse `fix it --tokns 5k`: as text, it would start a goal without the budget or the check."""
    meant = flags.misspelt(scanner.word)
    if meant is None or not meant.metavar or not _fits_a_tail(meant, command):
        return
    ahead = Scanner(scanner.text, scanner.position)
    flag = flags.scan_value(ahead, Flag(option=meant, value=scanner.word.partition("=")[2] or None))
    is_free_text = meant.metavar in ("CMD", "GLOB", "ID")
    has_its_value = flag.quoted if is_free_text else _is_readable(meant, flag.value or "")
    if has_its_value and not flags.can_be_value(ahead.word):
        typed = excerpt(scanner.word.partition("=")[0])
        raise RefusedError(f"There is no option {typed}. Did you mean `{meant.flag}`? {_KEEP_AS_TEXT}")


def _ambiguous_check(text: str, start: int) -> RefusedError:
    objective = shorten(text[:start].rstrip())
    command = Scanner(text, start)
    attached = command.take().partition("=")[2]
    words = [attached] if attached else []
    while command.word and not flags.recognise(command.word):
        words.append(command.take())
    check = shorten(" ".join(words))
    quote = "'" if '"' in check else '"'
    later_options = f" {shorten(command.rest())}" if command.word else ""
    return RefusedError(
        f"`--check {check}` could be a check or part of the objective. "
        f"For a check, quote its command: `{objective} --check {quote}{check}{quote}{later_options}`. "
        f"For text, put `--` before the objective: `-- {shorten(text, 120)}`."
    )
