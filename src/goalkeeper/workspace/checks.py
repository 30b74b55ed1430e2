"""Run one of the user's checks, within a time limit and in bounded memory."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable

from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.core.facts import CheckResult
from goalkeeper.workspace.capture import Capture

SUPERVISOR = os.path.join(os.path.dirname(__file__), "supervisor.py")
_POLL_SECONDS = 0.1
_CLEAN_UP_SECONDS = 4
# Not executable and not found, in POSIX shells; then not found in cmd.exe.
_NOT_FOUND_STATUSES = (1, 9009) if sys.platform == "win32" and not os.environ.get("SHELL") else (126, 127)


def run_check(
    command: str, root: str, timeout: float, cancelled: Callable[[], bool] = lambda: False
) -> CheckResult:
    began = time.monotonic()
    shell = user_shell()
    capture = Capture()
    supervisor = _start(shell, command, root)
    reader = threading.Thread(target=capture.read_from, args=(supervisor.stdout,), daemon=True)
    reader.start()
    exit_code, timed_out = None, False
    try:
        while not (timed_out := time.monotonic() - began >= timeout):
            seconds = min(_POLL_SECONDS, began + timeout - time.monotonic())
            if (exit_code := _wait(supervisor, reader, seconds)) is not None or cancelled():
                break
    finally:
        stop_supervisor(supervisor)
    # The output ends with the last process, unless one got away from the supervisor.
    reader.join(1)
    result = CheckResult(
        command=command, exit_code=exit_code, seconds=time.monotonic() - began, timed_out=timed_out
    )
    return result if result.passed else _explained(result, capture.text(), shell)


def user_shell() -> str:
    """Empty for the system's default on Windows."""
    return shutil.which(os.environ.get("SHELL", "")) or ("" if sys.platform == "win32" else "/bin/sh")


def _start(shell: str, command: str, root: str) -> subprocess.Popen[bytes]:
    # Python trusts bytecode by the source's size and its time in whole seconds. Bytecode from this
    # run could hide an edit of the same size from the next one.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "PWD": root}
    try:
        return subprocess.Popen(
            [sys.executable, "-I", "-S", SUPERVISOR, shell, command],
            cwd=root,
            env=environment,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            # It must outlive a kill of our process group in order to clean up.
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise GoalkeeperError(f"A check can't be started in {root} ({error}).") from error


def _wait(supervisor: subprocess.Popen[bytes], reader: threading.Thread, seconds: float) -> int | None:
    # The reader's end is felt at once, whereas `Popen.wait` sleeps between looks.
    reader.join(seconds)
    try:
        return supervisor.wait(0 if reader.is_alive() else seconds)
    except subprocess.TimeoutExpired:
        return None


def stop_supervisor(supervisor: subprocess.Popen[bytes]) -> None:
    assert supervisor.stdin is not None
    supervisor.stdin.close()
    try:
        supervisor.wait(_CLEAN_UP_SECONDS)
    except subprocess.TimeoutExpired:
        supervisor.kill()
        supervisor.wait()


def _explained(result: CheckResult, output: str, shell: str) -> CheckResult:
    # Imported late: a check that passes needn't pay for compiling their patterns.
    from goalkeeper.workspace.failure import excerpt, readable_lines, signature

    lines = readable_lines(output)
    not_found = result.exit_code in _NOT_FOUND_STATUSES and _shell_complains(shell, result.command, lines)
    return result.replace(excerpt=excerpt(lines), signature=signature(lines), not_found=not_found)


def _shell_complains(shell: str, command: str, lines: list[str]) -> bool:
    """Whether the shell names a program of the command itself, not one that a script of it runs."""
    programs = _programs(command)
    if not shell:
        return any(line.startswith(f"'{program}' ") for program in programs for line in lines)
    for line in lines:
        # The wording depends on shell and language: "sh: 1: x: not found", "zsh:1: command not found: x".
        speaker, *fields = (field.strip() for field in line.split(":"))
        if os.path.basename(speaker) == os.path.basename(shell) and programs.intersection(fields):
            return True
    return False


def _programs(command: str) -> set[str]:
    """The words in a command line that stand where a program's name does."""
    lexer = shlex.shlex(command.replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        words = command.split()
    programs, expects_program = set(), True
    for word in words:
        if word in (";", "&", "&&", "|", "||", "(", "{"):
            expects_program = True
        elif expects_program and "=" not in word and word not in ("exec", "time", "command"):
            programs.add(os.path.expanduser(os.path.expandvars(word)))
            expects_program = False
    return programs
