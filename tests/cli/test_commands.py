"""The commands that the terminal shares with the hosts, through the real `goalkeeper` command."""

import codecs
import json

import pytest


@pytest.fixture
def cli(sandbox):
    """Runs a command that must succeed, and returns what it printed."""

    def run(*words, **options):
        done = sandbox.cli(*words, **options).check()
        assert done.stderr == ""
        return done.stdout

    return run


@pytest.fixture
def refusal(sandbox):
    """Runs a command that must be refused and change nothing, and returns the reason."""

    def ledger():
        return sandbox.cli("log", "--json").check().stdout

    def run(*words):
        before = ledger()
        done = sandbox.cli(*words)
        assert (done.returncode, done.stdout) == (2, ""), done
        assert ledger() == before
        return done.stderr

    return run


@pytest.fixture
def goal(sandbox):
    return lambda *options: sandbox.status(*options)["goal"]


def test_with_no_goal_reading_says_so_and_changing_is_refused(sandbox, cli):
    assert sandbox.status() == json.loads(cli("--json")) == {"goal": None, "queue": []}
    for words in [(), ("log",), ("budget",), ("check",), ("report",)]:
        assert "No goal" in cli(*words)
    for words in ["pause", "resume", "accept", "clear", "edit it", "append it", "check add true"]:
        refused = sandbox.cli(*words.split())
        assert (refused.returncode, "No goal is open" in refused.stderr) == (2, True), refused


def test_a_new_goal_is_echoed_and_waits_for_an_agent(sandbox, cli, goal):
    budgets = ["--tokens=1.5M", "--minutes", "1h30m", "--turns", "40"]
    echo = cli("SET", "--check", "true", "--check", "test -e done", *budgets, "Port", "the", "service")

    for words in ["Port the service", "already passing", "failed with exit 1", "outside the agent's sandbox"]:
        assert words in echo
    assert (goal()["status"], goal()["reason"]) == ("paused", "detached")
    assert goal()["budget"] == {"tokens": 1_500_000, "turns": 40, "minutes": 90, "usd": None}
    assert sandbox.project.git("status", "--short", "--ignored") == ""


@pytest.mark.parametrize(
    "objective",
    ["$(touch hit) `touch hit`; echo 'a' \"b\" > hit", "--tokens 5 is broken", "日本語 🙂\n\n- two"],
)
def test_the_objective_is_stored_as_typed(sandbox, cli, goal, objective):
    cli("set", "--", objective)
    assert goal()["objective"] == objective
    assert not (sandbox.project / "hit").exists()


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["set"], "objective is missing"),
        (["set", " "], "objective is missing"),
        (["set", "--tokens", "0", "Fix it"], "above zero"),
        (["set", "--turns", "-3", "Fix it"], "above zero"),
        (["set", "--tokns", "5k", "Fix it"], "--tokens"),
        (["set", "--check", "no-such-program", "Fix it"], "can't run"),
        (["set", "Fix", "it", "--check", "pytest", "-q"], "pytest -q"),
        (["set", "Fix \udcff"], "valid Unicode"),
        (["set", "--file", "missing.md"], "No such file"),
        (["set", "--file", "."], "directory"),
        (["budget", "--minutes", "soon"], "length of time"),
        (["budget", "--turns", "5", "--usd", "nan"], "number"),
        (["check", "add", "no-such-program"], "can't run"),
        (["check", "remove", "1"], "no check 1"),
        (["queue", "drop", "1"], "no queued goal 1"),
        (["pause", "please"], "doesn't take"),
        (["accept"], "Only a goal in review"),
        (["clear", "--goal", "nothing"], "no goal with the id"),
        (["config", "--stall-limit", "0"], "above zero"),
    ],
    ids=lambda value: ascii(" ".join(value)) if isinstance(value, list) else "",
)
def test_bad_input_is_explained_and_loses_nothing(start_goal, refusal, words, reason):
    start_goal("Port the service")
    assert reason in refusal(*words)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_file_is_read_as_windows_saves_it(sandbox, cli, goal, encoding):
    (sandbox.project / "my goal.md").write_bytes("Café menu\r\n- one\r\n- two\r\n".encode(encoding))
    cli("set", "--file", "my goal.md")
    assert goal()["objective"] == "Café menu\n- one\n- two"
    assert [line["text"] for line in json.loads(cli("report", "--json"))["requirements"][1:]] == [
        "one",
        "two",
    ]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (codecs.BOM_UTF8 + b"\r\n", "empty"),
        ("Café".encode("cp1252"), "Save it as UTF-8"),
        ("Café".encode("utf-16"), "Save it as UTF-8"),
        (b"a" * 1_000_001, "1 MB"),
    ],
    ids=["empty", "an old code page", "from PowerShell", "huge"],
)
def test_a_file_that_is_no_objective_is_refused(sandbox, refusal, content, reason):
    (sandbox.project / "goal.md").write_bytes(content)
    assert reason in refusal("set", "--file", "goal.md")


def test_edit_and_append_keep_the_usage(start_goal, cli, goal):
    start_goal("Port the service").works(tokens=700)
    cli("append", "Document", "it")
    assert goal()["objective"] == "Port the service\n\nDocument it"
    cli("edit", "Port the client")
    assert (goal()["objective"], goal()["usage"]["tokens"]) == ("Port the client", 700)
    assert [entry["kind"] for entry in json.loads(cli("log", "--json"))][-2:] == ["append", "edit"]


def test_pause_and_resume_reach_a_conversation_from_any_subfolder(sandbox, start_goal, cli, goal):
    start_goal("Port the service")
    folder = sandbox.project.write("deep/down/file", "").parent
    assert cli("pause", cwd=folder).startswith("Goal paused")
    assert cli("pause").startswith("Goal paused")
    assert (goal()["status"], goal()["reason"]) == ("paused", "user")
    cli("resume", "--turns", "9", cwd=folder)
    assert (goal()["status"], goal()["budget"]["turns"]) == ("active", 9)


def test_a_spent_budget_must_be_raised_or_lifted(start_goal, cli, refusal, goal):
    start_goal("--turns 1 --tokens 80k Port the service").works().stops()
    assert "No room" in refusal("resume")
    cli("budget", "--turns", "none")
    assert "1k of 80k tokens" in cli("budget")
    cli("resume")
    assert (goal()["status"], goal()["usage"]["turns"]) == ("active", 1)


def test_checks_are_added_with_their_own_options_and_removed_by_number(cli):
    cli("set", "--check", "true", "Port the service")
    cli("check", "add", "test", "-e", "two words")
    cli("check", "add", "true && false")
    cli("check", "remove", "1")
    checks = [(check["command"], check["passed"]) for check in json.loads(cli("check", "--json"))]
    assert checks == [("test -e 'two words'", False), ("true && false", False)]


def test_accepting_a_goal_readies_the_next_in_the_queue(sandbox, start_goal, cli, goal):
    sandbox.project.commit(files={"test_app.py": "def test_it():\n    assert it()\n"})
    agent = start_goal("--tokens 80k First")
    cli("queue", "Second")
    cli("queue", "--turns", "3", "Third")
    assert "Second" in cli("queue", "drop", "1")
    agent.works({"test_app.py": ""}).claims(test_changes="It is obsolete.").stops()

    assert "accepted by you" in cli("accept")
    assert (goal()["objective"], goal()["budget"]["tokens"], goal()["budget"]["turns"]) == (
        "Third",
        80_000,
        3,
    )
    assert "empty" in cli("queue")


def test_a_replaced_or_cleared_goal_can_be_brought_back(cli, goal):
    cli("set", "First")
    first = goal()["id"]
    assert f"resume --goal {first}" in cli("set", "Second")
    cli("queue", "Third")
    assert "will not start" in cli("clear")
    assert (goal()["objective"], goal()["status"]) == ("Second", "cleared")
    cli("resume", "--goal", first.upper())
    assert (goal()["objective"], goal()["status"]) == ("First", "paused")


def test_among_several_goals_none_is_guessed(start_goal, cli, refusal, goal):
    first, second = start_goal("First").id, start_goal("Second").id
    assert {first, second} <= set(refusal("clear").split())
    cli("pause", "--goal", first)
    assert [goal("--goal", id)["status"] for id in (first, second)] == ["paused", "active"]


def test_the_next_command_acts_on_the_goal_that_was_shown(start_goal, cli, goal):
    elsewhere = start_goal("Elsewhere", "other").id
    start_goal("Here")
    cli(*cli("status", "--goal", elsewhere).partition("Next: goalkeeper")[2].split())
    assert (goal("--goal", elsewhere)["status"], goal()["status"]) == ("paused", "active")


def test_a_project_s_settings_outrank_the_global_ones(sandbox, cli, goal):
    other = sandbox.new_project("other")
    cli("config", "--global", "--stallLimit", "5", "--tokens", "1M")
    cli("config", "--stall-limit", "7", "--maxContinuations=9")

    def settings(**options):
        chosen = json.loads(cli("config", "--json", **options))
        return chosen["stall_limit"], chosen["max_continuations"]

    assert (settings(), settings(cwd=other)) == ((7, 9), (5, 30))
    cli("config", "--stall-limit", "none")
    assert settings() == (5, 9)
    cli("set", "Port the service")
    assert goal()["budget"]["tokens"] == 1_000_000


def test_the_state_is_where_the_environment_says(sandbox, cli):
    unset = {"GOALKEEPER_HOME": ""}
    assert cli("path") == f"{sandbox.state}/state.db\n"
    assert cli("path", env=unset) == f"{sandbox.home}/.local/state/goalkeeper/state.db\n"
    assert cli("path", env={**unset, "XDG_STATE_HOME": "/xdg"}) == "/xdg/goalkeeper/state.db\n"
