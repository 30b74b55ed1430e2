"""`statusline`, `list` and `watch`, and what holds for every view."""

import json
import re

import pytest
from harness import wait_until
from rich.cells import cell_len

# HTML, Markdown, rich's markup, a template, terminal escapes and a reversal of the text's direction.
MARKUP = "<b>[red]x[/] [/nope] :smile: **y** {{7*7}}"
ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b31m\u202e"


def listed(sandbox):
    return json.loads(sandbox.cli("list", "--json").check().stdout)


@pytest.mark.parametrize("view", ["status", "log", "report", "list", "watch", "statusline"])
def test_foreign_text_stays_text(sandbox, start_goal, view):
    sandbox.project.commit(files={"check.sh": "cat output; exit 1", "output": MARKUP + ESCAPES})
    agent = start_goal(f'--check "sh check.sh # [/nope]\x1b[2J" -- {MARKUP}{ESCAPES}')
    agent.works({"[red]\x1b[2J": ""}).stops().fails(MARKUP + ESCAPES)

    shown = sandbox.cli(view).check().stdout
    assert MARKUP in shown
    assert not set(shown) & set("\x1b\x07\x9b\u202e")


@pytest.mark.parametrize("view", ["status", "report", "list", "watch", "statusline", "prune", "doctor"])
def test_looking_creates_no_state(sandbox, view):
    assert sandbox.cli(view).stderr == ""
    assert not (sandbox.state / "state.db").exists()


def test_the_status_line_is_one_line_and_loads_no_library(sandbox, start_goal):
    start_goal('--check "test -e done" --tokens 50k Port the\nservice').works(tokens=12_000)

    shown = sandbox.cli("statusline", env={"PYTHONPROFILEIMPORTTIME": "1"}).check()
    assert re.fullmatch(r"Active · checks 0/1 · 12k of 50k tokens · \w+ · Port the service\n", shown.stdout)
    assert not re.search(r"\| +(click|rich|jinja2|typing|subprocess)$", shown.stderr, re.MULTILINE)


def test_the_status_line_is_coloured_only_when_asked(sandbox, start_goal):
    start_goal("Port the service")
    assert sandbox.cli("statusline", "--color").stdout.startswith("\x1b[36mActive\x1b[0m")
    assert sandbox.cli("statusline", "--color", env={"NO_COLOR": "1"}).stdout.startswith("Active")


def test_a_host_s_status_line_shows_its_own_goal_among_several(sandbox, start_goal):
    start_goal("Mine").types("pause").owns_the_shell()
    start_goal("Another conversation's")
    assert sandbox.cli("statusline").stdout.endswith(" · Mine\n")


def test_the_status_line_forgets_a_finished_goal(sandbox, start_goal):
    assert sandbox.cli("statusline").check().stdout == ""
    start_goal("--check true Last week's", days_ago=7).finishes()
    assert sandbox.cli("statusline").check().stdout == ""
    start_goal("--check true Today's").finishes()
    assert sandbox.cli("statusline").stdout.startswith("Complete (checks passed)")


def test_goals_that_need_the_user_come_first_however_old(sandbox, start_goal):
    spent = start_goal("--turns 1 Spent", "a", days_ago=9).works().stops()
    start_goal("Running", "b", days_ago=5)
    start_goal("Crashed", "c", days_ago=3).process.kill()
    start_goal("--check true Done", "d").finishes()

    assert [(goal["objective"], goal["status"]) for goal in listed(sandbox)] == [
        ("Spent", "budget_limited"),
        ("Running", "active"),
        ("Crashed", "paused"),
        ("Done", "complete"),
    ]
    shown = sandbox.cli("list").check().stdout
    assert re.findall(r"^\w.*", shown, re.MULTILINE) == ["Needs you", "Running", "Paused", "Finished"]

    # The command that it offers works from another project.
    sandbox.cli(*re.search("Next: goalkeeper (.*)", shown)[1].split()).check()
    assert sandbox.status("--goal", spent.id)["goal"]["status"] == "active"


def test_a_long_list_says_what_it_leaves_out(sandbox, start_goal):
    agent = start_goal("Objective 0")
    for number in range(1, 12):
        agent.types(f"set Objective {number}")

    brief = sandbox.cli("list").stdout
    assert "and 3 more" in brief
    assert "Objective 0" not in brief
    assert sandbox.cli("list", "--all").stdout.count("Objective") == len(listed(sandbox)) == 12


@pytest.mark.parametrize("view", ["list", "watch"])
def test_a_narrow_terminal_cuts_lines_but_not_the_next_command(sandbox, start_goal, view):
    agent = start_goal("--turns 1 --tokens 9k " + "A long 目的 " * 9).works().stops()

    shown = sandbox.cli(view, env={"COLUMNS": "32"}).check().stdout
    assert max(map(cell_len, shown.splitlines())) <= 32
    assert f"goalkeeper resume --turns 2 --goal {agent.id}" in " ".join(shown.split())


def test_watch_follows_goals_until_ctrl_c(sandbox, start_goal):
    screen = sandbox.terminal("sh", "-c", "trap : INT; goalkeeper watch; echo exit $?", columns=70, rows=24)
    screen.wait_for("No goals yet")
    agent = start_goal('--check "test -e done" --tokens 50k Port the service').works(tokens=25_000)
    screen.wait_for("━━━━━━━━───────── 25k of 50k tokens")
    assert screen.shows("✗ test -e done")

    agent.finishes()
    screen.wait_for("Complete (checks passed)")
    screen.keys("C-c")
    screen.wait_for("exit 0")
    wait_until(lambda: "Complete" not in screen.visible(), "the screen to be given back")
