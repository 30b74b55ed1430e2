"""From what the user typed, in a host or in a terminal, to a `Request`."""

from __future__ import annotations

import re

from goalkeeper.commands import flags, slips, tail
from goalkeeper.commands.flags import Flag
from goalkeeper.commands.grammar import COMMANDS, TERMINAL_ONLY, Command
from goalkeeper.commands.scanner import Scanner, excerpt, shorten, undo_autocorrect
from goalkeeper.commands.values import SWITCH_WORDS
from goalkeeper.core.errors import RefusedError
from goalkeeper.core.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

MAX_TEXT_BYTES = 1_000_000
_ROOM_FOR_OPTIONS = 100_000
_MOST_WORDS_SHOWN = 30  # of those that a command has no use for
_REMOVING = ("remove", "drop", "rm", "delete")
_REMOVE_ACTION = {"check": "remove", "queue": "drop"}


class Request(Record):
    name: str  # a key of COMMANDS
    action: str = ""  # check: "add" or "remove"; queue: "add" or "drop"; empty to list
    text: str = ""  # the objective, appended text, check command or help topic
    number: int = 0  # check remove N, queue drop N
    options: dict[str, Any]  # only those given
    notes: tuple[str, ...] = ()  # lines for the reply


class _HelpWantedError(Exception):
    """`--help` stood among a command's options."""


def parse_text(text: str, *, goal_open: bool) -> Request:
    """Parse what follows the slash command."""
    scanner = Scanner(clean_text(text, limit=MAX_TEXT_BYTES + _ROOM_FOR_OPTIONS))
    command = COMMANDS.get(scanner.word.lower())
    named = command is not None and _is_command(command, scanner.ahead())
    try:
        if command and named:
            return _parse_command(command, scanner.ahead())
        return _parse_unnamed(scanner, goal_open=goal_open)
    except _HelpWantedError:
        return _help(command.name if command and named else "")


def parse_argv(argv: Sequence[str]) -> Request:
    """Parse a terminal's arguments, the first of which is the command."""
    name, *words = argv or ["status"]
    for word in argv:
        _refuse_unstorable(word, MAX_TEXT_BYTES + _ROOM_FOR_OPTIONS)
    command = COMMANDS.get("help" if flags.asks_for_help(name) else name.lower())
    if command is None:
        raise slips.unknown_command(name)
    try:
        given, plain, literal = _sort_arguments(command, words)
    except _HelpWantedError:
        return _help(command.name)
    words = plain + literal
    if command.name == "check" and plain and plain[0].lower() == "add":
        return _add_check(_join_command(words[1:]), given)
    text = clean_text(" ".join(words))
    return _finish(command, text, given, literal=bool(literal) and not plain)


def clean_text(text: str, limit: int = MAX_TEXT_BYTES) -> str:
    """The text as it is stored: no BOM, no outer whitespace, LF line ends. Refuses what can't be stored."""
    _refuse_unstorable(text, limit)
    return text.replace("\r\n", "\n").strip().lstrip("\ufeff\u200b").lstrip()


def _refuse_unstorable(text: str, limit: int) -> None:
    try:
        too_long = len(text) > limit or len(text.encode()) > limit
    except UnicodeEncodeError as error:
        raise RefusedError(
            f"Character {error.start + 1} of the text isn't valid Unicode; it may be half of an emoji, "
            "or in another encoding. Remove it and try again."
        ) from None
    if too_long:
        raise RefusedError("The text is over 1 MB. Keep the details in a file, and name it in the objective.")
    if "\0" in text:
        raise RefusedError("The text holds a NUL character, as binary data does. Remove it and try again.")


# Typed text


def _is_command(command: Command, rest: Scanner) -> bool:
    """Whether a command's name is meant as one, rather than as the first word of an objective."""
    word = rest.word.lower()
    if command.name == "set":
        return word != "up"
    if command.text or not word or flags.looks_like_option(rest.word):
        return True
    if command.name == "check":
        return word == "add" or _names_an_entry(rest) or (word == "list" and _ends_after(rest))
    return command.name == "help" and word in (*COMMANDS, *TERMINAL_ONLY) and not rest.ahead().word


def _ends_after(scanner: Scanner) -> bool:
    return not flags.can_be_value(scanner.ahead().word)


def _names_an_entry(scanner: Scanner) -> bool:
    """Whether this is an attempt at `drop 2`, rather than an objective such as `drop the old tables`."""
    if scanner.word.lower() not in _REMOVING:
        return False
    entry = scanner.ahead()
    return _ends_after(scanner) or _ends_after(entry) or bool(re.fullmatch(r"[#\d\s,]+", entry.rest()))


def _parse_unnamed(scanner: Scanner, *, goal_open: bool) -> Request:
    first = flags.recognise(scanner.word)
    if not scanner.word or (first and first.option.key in ("json", "goal")):
        # `--json` alone asks for the status; in `--goal ID pause` the command comes after it.
        given = _scan_options(COMMANDS["status"], scanner)
        name = scanner.take().lower() if scanner.word.lower() in COMMANDS else "status"
        for flag in given:
            flags.require(flag.option.flag, COMMANDS[name])
        request = _parse_command(COMMANDS[name], scanner)
        return request.replace(options=flags.collect(given, COMMANDS[name]) | request.options)
    if scanner.word.lower() in TERMINAL_ONLY and _ends_after(scanner):
        slips.refuse_mistyped_command(scanner.word, goal_open=goal_open)
    return _parse_objective(COMMANDS["set"], scanner, unnamed=True, goal_open=goal_open)


def _parse_command(command: Command, scanner: Scanner) -> Request:
    if command.text and not (command.name == "queue" and _manages_queue(scanner)):
        return _parse_objective(command, scanner)
    given = _scan_options(command, scanner)
    if command.name == "check" and scanner.word.lower() == "add":
        scanner.take()
        return _parse_check_command(scanner, given)
    words: list[str] = []
    while scanner.word and len(words) < _MOST_WORDS_SHOWN:
        words.append(scanner.take())
        given += _scan_options(command, scanner)
    return _finish(command, " ".join(word for word in words if word != "--"), given)


def _manages_queue(scanner: Scanner) -> bool:
    return _names_an_entry(scanner) or (scanner.word.lower() == "list" and _ends_after(scanner))


def _parse_objective(
    command: Command, scanner: Scanner, *, unnamed: bool = False, goal_open: bool = False
) -> Request:
    given = _scan_options(command, scanner)
    if _ends_options(scanner, after_options=bool(given)):
        return _finish(command, scanner.ahead().rest(), given, literal=True)
    text, trailing = tail.split_tail(scanner.rest(), command)
    request = _finish(command, text, given + trailing)
    notes = tail.left_as_text(text, command)
    if unnamed and text:
        slips.refuse_mistyped_command(text, goal_open=goal_open)
    elif command.name == "set" and not given and re.match(r"(?:the|an?|all|every|our|my)\s", text):
        notes += (
            "`set` was read as the command. If the objective starts with that word, write `set set …`.",
        )
    return request.replace(notes=notes)


def _ends_options(scanner: Scanner, *, after_options: bool) -> bool:
    """Whether this is `--`. Autocorrect makes a long dash of it, which may also be prose or a bullet."""
    if scanner.word not in ("—", "–"):
        return scanner.word == "--"
    is_bullet = re.search(rf"\n[ \t]*{scanner.word} ", scanner.rest())
    return not is_bullet and (after_options or flags.looks_like_option(scanner.ahead().word))


def _scan_options(command: Command, scanner: Scanner) -> list[Flag]:
    given = []
    while flags.looks_like_option(scanner.word):
        if flags.asks_for_help(scanner.word):
            raise _HelpWantedError
        flag = flags.scan_value(scanner, flags.require(scanner.word, command))
        if _is_switch_value(command, flag, scanner.word):
            flag = flag.replace(value=scanner.take())
        flags.refuse_if_cut_short(flag, scanner.word_on_same_line)
        given.append(flag)
        if len(given) > flags.MAX_OPTIONS:
            raise RefusedError(
                f"There are over {flags.MAX_OPTIONS:,} options. If they are text, put `--` first."
            )
    return given


def _is_switch_value(command: Command, flag: Flag, word: str) -> bool:
    """Whether `word` sets a switch, as in `config --resume-on-quota off`. Before text, it is text."""
    is_open_switch = flag.option.negatable and not flag.negated and flag.value is None
    return is_open_switch and not command.text and word.lower() in (*SWITCH_WORDS, "none")


def _parse_check_command(scanner: Scanner, given: list[Flag]) -> Request:
    command = COMMANDS["check"]
    given += _scan_options(command, scanner)
    if scanner.word == "--":
        scanner.take()
    text = scanner.rest()
    if scanner.at_quote and _is_quoted_whole(Scanner(text)):
        text = scanner.take_quoted().strip()
        given += _scan_options(command, scanner)
        if scanner.word:
            raise RefusedError(
                f"{excerpt(scanner.rest())} stands after the check. Move it inside the quotes."
            )
    return _add_check(undo_autocorrect(text), given)


def _is_quoted_whole(scanner: Scanner) -> bool:
    """Whether the quotes go round the command, rather than round its first word as in `"$PY" -m pytest`."""
    if re.match(r'"[^"\s]*"\S', scanner.word):
        return False
    scanner.take_quoted()
    flag = flags.recognise(scanner.word)
    return not scanner.word or (flag is not None and flags.takes(COMMANDS["check"], flag.option))


# The terminal


def _sort_arguments(command: Command, words: list[str]) -> tuple[list[Flag], list[str], list[str]]:
    """The options, the other words before `--`, and the words after it."""
    given: list[Flag] = []
    plain: list[str] = []
    pending = words[::-1]
    while pending:
        word = pending.pop()
        if _belongs_to_check(command, plain, word):
            plain.append(word)
        elif word == "--":
            break
        elif flags.asks_for_help(word):
            raise _HelpWantedError
        elif _is_option_argument(word):
            given.append(_take_value(command, flags.require(word, command), pending))
        else:
            plain.append(word)
    return given, plain, pending[::-1]


def _belongs_to_check(command: Command, plain: list[str], word: str) -> bool:
    """Once the command of `check add` has begun, its own options and its `--` are part of it."""
    if command.name != "check" or len(plain) < 2 or plain[0].lower() != "add":
        return False
    flag = flags.recognise(word)
    if flag and flag.option.key == "json":
        return len(plain) > 2 or not _has_space(plain[1])
    return flag is None or flag.option.key != "goal" or "--" in plain


def _is_option_argument(word: str) -> bool:
    return flags.looks_like_option(word) and not _has_space(word.partition("=")[0])


def _has_space(word: str) -> bool:
    return re.search(r"\s", word) is not None


def _take_value(command: Command, flag: Flag, pending: list[str]) -> Flag:
    if flag.value is None and pending:
        has_value = flag.option.metavar and pending[-1] != "--" and not _is_option_argument(pending[-1])
        if has_value or _is_switch_value(command, flag, pending[-1]):
            flag = flag.replace(value=pending.pop())
    # A space inside an argument shows that it was quoted, and so where it ends.
    flag = flag.replace(quoted=_has_space(flag.value or ""))
    if pending and not _has_space(pending[-1]):
        flags.refuse_if_cut_short(flag, pending[-1])
    return flag


def _join_command(words: list[str]) -> str:
    """One argument is a whole shell line. Several are words, which need the quotes that the shell took."""
    if len(words) == 1:
        return clean_text(words[0])
    import shlex

    return " ".join(word if word in ("&&", "||", "|", ";") else shlex.quote(word) for word in words)


# Both


def _finish(command: Command, text: str, given: list[Flag], *, literal: bool = False) -> Request:
    """The request for a command, its options and its other words. `literal` words are never an action."""
    _refuse_unstorable(text, MAX_TEXT_BYTES)
    request = Request(name=command.name, options=flags.collect(given, command))
    if command.name == "help":
        return _help(text.lower())
    if command.name in _REMOVE_ACTION and not literal:
        if _names_an_entry(Scanner(text)):
            return _remove_entry(request, Scanner(text).ahead().rest())
        if text.lower() == "list":
            text = ""
        elif command.name == "queue" and text.lower() in (*COMMANDS, "add", "show"):
            raise RefusedError(f"Write `{command.usage}`, or `queue -- {text}` if that is the objective.")
    if command.text:
        return _with_text(command, request, text)
    if text:
        raise RefusedError(
            f"`{command.name}` doesn't take {excerpt(text)}. {slips.how_to_write(command)} "
            "To start a goal, write `set <objective>`."
        )
    return request


def _with_text(command: Command, request: Request, text: str) -> Request:
    has_file = "file" in request.options
    if text and has_file:
        raise RefusedError(f"`--file` stands in place of the {command.text}. Give one or the other.")
    if text.strip("\"'`“”‘’ \ufeff\u200b") or has_file:
        return request.replace(text=text, action="add" if command.name == "queue" else "")
    if command.name == "queue" and not text and not _goal_options(request):
        return request
    hint = " To change only options, use `budget` or `resume`." if _goal_options(request) else ""
    raise RefusedError(f"The {command.text} is missing. Write it like `{command.example}`.{hint}")


def _goal_options(request: Request) -> set[str]:
    return request.options.keys() - {"goal", "json"}


def _add_check(text: str, given: list[Flag]) -> Request:
    if not text:
        raise RefusedError("`check add` needs a command, as in `check add pytest -q`.")
    _refuse_unstorable(text, MAX_TEXT_BYTES)
    return Request(name="check", action="add", text=text, options=flags.collect(given, COMMANDS["check"]))


def _remove_entry(request: Request, entry: str) -> Request:
    name, action = request.name, _REMOVE_ACTION[request.name]
    if not re.fullmatch(r"#?[1-9][0-9]{0,5}", entry) or _goal_options(request):
        hint = f" If that is an objective, write `queue -- drop {shorten(entry)}`." if name == "queue" else ""
        raise RefusedError(
            f"`{name} {action}` takes just one number from the list that `{name}` shows, "
            f"as in `{name} {action} 1`.{hint if entry[:1].isalpha() else ''}"
        )
    return request.replace(action=action, number=int(entry.lstrip("#")))


def _help(topic: str) -> Request:
    if topic and topic not in (*COMMANDS, *TERMINAL_ONLY):
        raise slips.unknown_command(topic)
    if topic in TERMINAL_ONLY:
        raise RefusedError(f"`{topic}` is a command for the terminal: run `goalkeeper {topic} --help` there.")
    return Request(name="help", text=topic, options={})
