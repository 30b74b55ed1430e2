"""Catching a mistyped command before it starts a goal, or replaces one."""

from __future__ import annotations

import re

from goalkeeper.commands import flags
from goalkeeper.commands.grammar import COMMANDS, TERMINAL_ONLY, Command
from goalkeeper.commands.scanner import QUOTES, Scanner, excerpt, shorten
from goalkeeper.commands.spelling import best_guess, near_miss
from goalkeeper.core.errors import RefusedError

# What other tools call our commands.
_SYNONYMS = {
    **dict.fromkeys(("stop", "halt", "suspend"), "pause"),
    **dict.fromkeys(("cancel", "abort", "delete", "drop", "remove", "reset", "off", "none"), "clear"),
    **dict.fromkeys(("continue", "unpause", "restart", "start"), "resume"),
    **dict.fromkeys(("show", "info", "progress"), "status"),
    **dict.fromkeys(("done", "complete", "approve"), "accept"),
    **dict.fromkeys(("history", "ledger"), "log"),
    "settings": "config",
}
_PUNCTUATION = f".,;:!?…/{QUOTES}"


def refuse_mistyped_command(objective: str, *, goal_open: bool) -> None:
    """Refuse an objective, typed without `set`, that is more likely a command gone wrong."""
    scanner = Scanner(objective)
    first = scanner.take().lower().strip(_PUNCTUATION)
    alone = not scanner.word or (flags.looks_like_option(scanner.word) and not scanner.ahead().ahead().word)
    advice = _about_lone_word(first) if alone else _about_phrase(first, scanner, goal_open=goal_open)
    if not advice and goal_open and not scanner.word and _is_one_word(first):
        advice = f"{excerpt(objective)} isn't a command; `help` lists them."
    if advice:
        purpose = (
            "replace the unfinished goal with this objective" if goal_open else "make this the objective"
        )
        raise RefusedError(f"{advice} To {purpose}, write `set {shorten(objective)}`.")


def unknown_command(word: str) -> RefusedError:
    """The refusal for a terminal command that doesn't exist."""
    meant = _SYNONYMS.get(word.lower()) or best_guess(word.lower(), (*COMMANDS, *TERMINAL_ONLY))
    advice = f"Did you mean `{meant}`?" if meant else "`help` lists the commands."
    return RefusedError(f"There is no command {excerpt(word)}. {advice} A new goal needs `set <objective>`.")


def how_to_write(command: Command) -> str:
    if command.usage == command.name:
        return f"Write just `{command.name}`."
    return f"Write `{command.usage}`, as in `{command.example}`."


def _about_lone_word(word: str) -> str:
    if word in TERMINAL_ONLY:
        return f"`{word}` is a command for the terminal: run `goalkeeper {word}` there."
    if word in COMMANDS:
        return (
            f"Did you mean the command `{COMMANDS[word].usage}`? Its name comes first, with no punctuation."
        )
    meant = _SYNONYMS.get(word) or near_miss(word, COMMANDS) if word else "help"
    if meant:
        return f"That isn't a command. Did you mean `{meant}`?"
    # Short names such as `list` and `run` are one slip away from ordinary objectives such as `lint`.
    meant = near_miss(word, [name for name in TERMINAL_ONLY if len(name) > 5])
    return f"That isn't a command. Did you mean `goalkeeper {meant}`, in a terminal?" if meant else ""


def _about_phrase(first: str, rest: Scanner, *, goal_open: bool) -> str:
    command = COMMANDS.get(first)
    if command is None:
        meant = _garbled_command(first) if goal_open else ""
        return f"Did you mean `{COMMANDS[meant].usage}`?" if meant else ""
    if _has_bare_arguments(command, rest):
        return f"`{first}` doesn't take {excerpt(rest.rest())}. {how_to_write(command)}"
    if goal_open or first in ("edit", "append", "queue"):
        return f"This starts with a command's name. Did you mean `{command.usage}`?"
    return ""


def _has_bare_arguments(command: Command, rest: Scanner) -> bool:
    """Whether these are the command's values without their flags: `budget 500k`, `config stall-limit 5`."""
    own = {flags.bare_name(option.flag) for option in command.options}
    words = rest.rest()[:200].replace("=", " ").split()
    values = [word for word in words if flags.bare_name(word) not in own]
    return all(re.fullmatch(r"\$?[0-9][\w.,]*|none", word.lower()) for word in values)


def _garbled_command(word: str) -> str:
    """The command with arguments that `word` misspells, as in `apend …`. `exit …` is a word of its own."""
    meant = near_miss(word, ("edit", "append", "queue", "check", "budget", "resume", "config"))
    return meant if set(word) <= set(meant) and word != f"{meant}s" else ""


def _is_one_word(text: str) -> bool:
    # Chinese, Japanese and Thai put no spaces between words, so a whole sentence looks like one.
    return len(text) <= 4 or not re.search("[\u0e00-\u0e7f\u3040-\u9fff]", text)
