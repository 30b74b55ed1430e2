"""Runs a host's own commands, for install and doctor."""

from __future__ import annotations

import shutil
import subprocess

from goalkeeper.core.errors import GoalkeeperError

_SECONDS_TO_ANSWER = 120


def output_of(program: str, *arguments: str, folder: str | None = None, stdin: str = "") -> str:
    shown = f"`{' '.join((program, *arguments))}`"
    try:
        done = subprocess.run(
            [shutil.which(program) or program, *arguments],
            cwd=folder,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS_TO_ANSWER,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise GoalkeeperError(f"{shown} gave no answer in {_SECONDS_TO_ANSWER} s.") from error
    except OSError as error:
        raise GoalkeeperError(f"{shown} failed: {error.strerror}") from error
    if done.returncode:
        raise GoalkeeperError(f"{shown} failed: {(done.stderr or done.stdout).strip()}")
    return done.stdout
