"""The `goalkeeper` command: picks the quickest way to run what was asked, and ends every failure alike."""

from __future__ import annotations

import io
import os
import sys

from goalkeeper.core.errors import RefusedError
from goalkeeper.core.text import plain

FAILURE, USAGE, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141
COMPLETION_VARIABLE = "_GOALKEEPER_COMPLETE"


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        try:
            _run(sys.argv[1:])
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except RefusedError as refusal:
        print(plain(str(refusal)), file=sys.stderr)
        sys.exit(USAGE)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        # Python flushes once more on its way out, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(PIPE_CLOSED)
    except Exception as error:
        from goalkeeper.system.failures import explain

        print(f"goalkeeper: {explain(error)}", file=sys.stderr)
        sys.exit(FAILURE)


def _run(words: list[str]) -> None:
    """Loading click takes longer than most commands do, so it is left to those that need it."""
    if instruction := os.environ.get(COMPLETION_VARIABLE):
        from goalkeeper.cli.group import complete

        complete(instruction)
    elif words[:1] == ["statusline"] and words[1:] in ([], ["--color"]):
        from goalkeeper.cli.statusline import show

        show(colour="--color" in words)
    elif left := _run_shared(words):
        from goalkeeper.cli.group import run

        run(left)


def _run_shared(words: list[str]) -> list[str]:
    """Run a command that the hosts have too. For anything else, return the words to give to click."""
    from goalkeeper.commands.grammar import COMMANDS

    if not words or words[0].partition("=")[0] in ("--json", "--goal"):
        words = ["status", *words]
    name = words[0].lower()
    if name == "help":
        return [*words[1:2], "--help"]
    # The terminal's `report` has formats that a host's lacks.
    if name == "report" or name not in COMMANDS:
        return words

    from goalkeeper.cli.shared import terminal
    from goalkeeper.commands.dispatch import carry_out
    from goalkeeper.commands.parse import parse_argv

    request = parse_argv(words)
    if request.name == "help":
        return [name, "--help"]
    with terminal() as caller:
        print(carry_out(caller, request).to_user)
    return []
