"""Help, completion, colour, pipes and errors."""

import os
import re
import subprocess
from importlib.metadata import version

import click
import pytest

from goalkeeper.cli.group import goalkeeper
from goalkeeper.commands.grammar import COMMANDS, TERMINAL_ONLY

NAMES = goalkeeper.list_commands(click.Context(goalkeeper))


def test_the_help_lists_every_command(sandbox):
    shown = sandbox.cli("--help").check().stdout
    assert set(re.findall(r"^  ([a-z]+)  ", shown, re.MULTILINE)) == set(NAMES) >= {*COMMANDS, *TERMINAL_ONLY}
    assert sandbox.cli("help").stdout == shown


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_an_example(name):
    command = goalkeeper.get_command(click.Context(goalkeeper), name)
    assert f"goalkeeper {name}" in command.get_help(click.Context(command)).partition("Example")[2]


@pytest.mark.parametrize(
    ("name", "option"), [("set", "--check CMD"), ("report", "--html"), ("prune", "--dry")]
)
def test_both_ways_to_ask_for_help_agree(sandbox, name, option):
    shown = sandbox.cli(name, "-h").check().stdout
    assert option in shown
    assert sandbox.cli("help", name).stdout == shown


def test_the_version_is_the_package_s(sandbox):
    assert sandbox.cli("--version").check().stdout == f"goalkeeper {version('goalkeeper')}\n"


def test_bash_completes_commands_options_and_goal_ids(sandbox, start_goal):
    goal_id = start_goal("Create the file").id
    shell = sandbox.terminal("bash", "--norc", env={"PS1": "ready> "})
    shell.write('eval "$(goalkeeper completion bash)"; echo $((6 * 7))\n')
    shell.wait_for("42")
    for typed, completed in [
        ("resu", "resume"),
        ("set --check true --all", "set --check true --allow-test-changes"),
        ("config --stall", "config --stall-limit"),
        ("check rem", "check remove"),
        ("report --mark", "report --markdown"),
        ("pause --goal ", f"pause --goal {goal_id}"),
    ]:
        shell.keys("C-u")
        shell.write(f"goalkeeper {typed}\t")
        shell.wait_for(f"ready> goalkeeper {completed}")


@pytest.mark.parametrize("view", ["list", "report", "doctor"])
def test_colour_is_for_terminals_that_want_it(sandbox, start_goal, view):
    start_goal("--turns 1 Create the file").stops()

    def on_a_terminal(**variables):
        ours, theirs = os.openpty()
        environment = {**sandbox.env, "TERM": "xterm", **variables}
        subprocess.run(["goalkeeper", view], stdout=theirs, cwd=sandbox.project, env=environment, check=False)
        with open(ours, "rb", buffering=0) as screen, open(theirs, "wb"):
            return screen.read(10_000).decode()

    assert "\x1b[" in on_a_terminal()
    assert "\x1b" not in on_a_terminal(NO_COLOR="1")
    assert "\x1b" not in sandbox.cli(view).stdout


@pytest.mark.parametrize("words", ["log", "list", "watch", "report --html -", "statusline", "--help"])
def test_a_closed_pipe_ends_it_quietly(sandbox, start_goal, words):
    start_goal("Create the file")
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        command = ["goalkeeper", *words.split()]
        done = subprocess.run(
            command, stdout=pipe, stderr=subprocess.PIPE, cwd=sandbox.project, env=sandbox.env
        )
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("view", ["status", "list", "watch", "report", "statusline"])
def test_a_terminal_without_unicode_is_no_failure(sandbox, start_goal, view):
    start_goal("--check true --tokens 5k Translate 日本語")
    assert "Translate ???" in sandbox.cli(view, env={"PYTHONIOENCODING": "cp1252"}).check().stdout


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("stauts", "goalkeeper status"),
        ("Refactor everything", "goalkeeper set"),
        ("help docter", "goalkeeper doctor"),
        ("list --jsno", "--json"),
        ("statusline --wide", "--help"),
    ],
)
def test_a_mistake_gets_advice_on_stderr(sandbox, words, advice):
    refused = sandbox.cli(*words.split())
    assert (refused.returncode, refused.stdout) == (2, "")
    assert advice in refused.stderr


@pytest.mark.parametrize("view", ["status", "list", "watch", "report", "statusline", "prune"])
def test_a_corrupt_state_file_is_one_line_on_stderr(sandbox, view):
    (sandbox.state / "state.db").write_text("Not a database, but long enough to have a header.")
    failed = sandbox.cli(view)
    assert (failed.returncode, failed.stdout) == (1, "")
    assert re.fullmatch(r"goalkeeper: .* is corrupt .*\n", failed.stderr)


def test_a_deleted_folder_is_named_as_the_cause(sandbox):
    failed = sandbox.run("sh", "-c", "mkdir gone && cd gone && rmdir ../gone && goalkeeper status")
    assert "folder no longer exists" in failed.stderr
