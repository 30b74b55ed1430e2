import contextlib
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from goalkeeper.commands.parse import Request, parse_argv, parse_text
from goalkeeper.core.errors import RefusedError


def request(name, text="", action="", number=0, **options):
    return Request(name=name, text=text, action=action, number=number, options=options)


def refusal(text, goal_open=False):
    with pytest.raises(RefusedError) as refused:
        parse_text(text, goal_open=goal_open)
    assert "\n" not in str(refused.value)
    return str(refused.value)


@pytest.mark.parametrize(
    "typed",
    [
        '--check "pytest -q" --tokens 5k fix it',
        'fix it --check "pytest -q" --tokens 5k',
        "--tokens=5000 fix it --check='pytest -q'",
        "SET --Tokens 5K --CHECK `pytest -q` -- fix it",
        "—check “pytest –q” –tokens 5,000 — fix it",
        "fix it\u00a0—tokens\u00a05k --check ‘pytest\u00a0-q’",
        '\ufeff --check "pytest -q"\r\n--tokens 5k\r\nfix it\r\n',
        '--tokens 5 k --check "pytest -q" fix it --check "pytest -q"',
    ],
)
def test_ways_to_write_one_goal(typed):
    assert parse_text(typed, goal_open=True) == request("set", "fix it", checks=["pytest -q"], tokens=5000)


@pytest.mark.parametrize(
    "objective",
    [
        "add a --tokens flag to the CLI",
        "add a --check flag to the CLI",
        "add an --audit option",
        "rename --tokens to --budget",
        "make ls take --color",
        "make the CLI print --json",
        "make `black --check .` pass",
        'explain "foo --tokens 5k"',
        "explain 'the user's --turns 4'",
        "explain “foo --check bar”",
        "don't break the users' data",
        "fix the '90s theme on 5\" screens",
        "make git checkout -- file work",
        "speed it up — it is slow",
        'say "$(rm x)" and `ls`  twice 🎉\n\n\tthen \\stop',
        "- one\n- two",
        "– one\n– two",
        "---\ntitle: x\n---",
        "run the tests until they pass",
        "修复所有失败的测试",
    ],
)
def test_an_objective_is_stored_as_typed(objective):
    assert parse_text(objective, goal_open=True) == request("set", objective)
    assert parse_text(f"--turns 3 {objective}", goal_open=True) == request("set", objective, turns=3)
    if "\n" not in objective and " -- " not in objective:
        tailed = parse_text(f"{objective} --check 'make test'", goal_open=True)
        assert tailed == request("set", objective, checks=["make test"])


@pytest.mark.parametrize(
    "objective",
    [
        'fix it\nthen stop --check "rm -rf build"',
        "fix it --tokens 5k\nthen stop",
        "fix it --tokens 5k please",
        "fix it -- now --tokens 5k",
        "add support for --audit",
    ],
)
def test_the_reply_says_when_an_option_was_left_as_text(objective):
    parsed = parse_text(objective, goal_open=False)
    assert (parsed.text, parsed.options) == (objective, {})
    assert "left as text" in parsed.notes[0]


@pytest.mark.parametrize(
    ("typed", "check"),
    [
        ("pytest", "pytest"),
        (r'"pytest -k \"a b\""', 'pytest -k "a b"'),
        ('"pytest -k "a b" -q"', 'pytest -k "a b" -q'),
        ("\"python -c 'print(1)'\"", "python -c 'print(1)'"),
        ("“python -c ‘print(1)’”", "python -c 'print(1)'"),
        ("\"grep '“' x\"", "grep '“' x"),
        (r"'echo it'\''s'", "echo it's"),
        (r'"C:\tools\test.exe $X"', r"C:\tools\test.exe $X"),
        ('"black --check ."', "black --check ."),
    ],
)
def test_a_leading_check(typed, check):
    assert parse_text(f"--check {typed} fix it", goal_open=False) == request("set", "fix it", checks=[check])


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("", request("status")),
        ("--json", request("status", json=True)),
        ("STATUS --goal g1", request("status", goal="g1")),
        ("--goal g1 pause", request("pause", goal="g1")),
        ("--tokens 800\u00a0000 fix it", request("set", "fix it", tokens=800_000)),
        ('check add "pytest -q" --json', request("check", "pytest -q", "add", json=True)),
        ("-- clear", request("set", "clear")),
        ("-- --tokens is slow --turns 3", request("set", "--tokens is slow --turns 3")),
        ("set edit the readme", request("set", "edit the readme")),
        ("set --file 'my goal.md'", request("set", file="my goal.md")),
        ("fix it --minutes 1h 30m --no-audit", request("set", "fix it", minutes=90, audit=False)),
        ("edit do less --turns 3", request("edit", "do less", turns=3)),
        ("append and docs", request("append", "and docs")),
        ("resume --usd $20 --protect a --protect b", request("resume", usd=20, protect=["a", "b"])),
        ("budget --tokens NONE --minutes 2 hours", request("budget", tokens=None, minutes=120)),
        ("check", request("check")),
        ("check add black --check .", request("check", "black --check .", "add")),
        ("check add “pytest -q” --goal g1", request("check", "pytest -q", "add", goal="g1")),
        ('check add "$PY" -m "pytest"', request("check", '"$PY" -m "pytest"', "add")),
        ("check Remove 2", request("check", action="remove", number=2)),
        ("queue --json", request("queue", json=True)),
        ("queue drop 1", request("queue", action="drop", number=1)),
        ("queue --goal g1 drop 1", request("queue", action="drop", number=1, goal="g1")),
        ("queue drop 3 old tables", request("queue", "drop 3 old tables", "add")),
        ("queue -- drop 1", request("queue", "drop 1", "add")),
        ("queue add docs --turns 3", request("queue", "add docs", "add", turns=3)),
        (
            "config --maxContinuations 9 --stall_limit none",
            request("config", max_continuations=9, stall_limit=None),
        ),
        (
            "config --resume-on-quota off --global",
            request("config", resume_on_quota=False, **{"global": True}),
        ),
        ("--help", request("help")),
        ("budget --help", request("help", "budget")),
        ("help Budget", request("help", "budget")),
    ],
)
@pytest.mark.parametrize("goal_open", [True, False])
def test_commands(typed, expected, goal_open):
    assert parse_text(typed, goal_open=goal_open) == expected


@pytest.mark.parametrize(
    "objective",
    [
        "clear the cache on logout",
        "log every request",
        "check that the links work",
        "budget page needs totals",
        "report generation is slow",
        "help users find the docs",
        "set up CI",
        "pause please",
        "Pause, please",
        "apend some docs",
        "refactor",
        "lint",
    ],
)
def test_an_objective_that_could_be_a_command_needs_set_over_an_unfinished_goal(objective):
    assert parse_text(objective, goal_open=False) == request("set", objective)
    assert f"`set {objective}`" in refusal(objective, goal_open=True)
    assert parse_text(f"set {objective}", goal_open=True) == request("set", objective)


def test_the_reply_says_when_set_may_have_been_part_of_the_objective():
    assert "`set set …`" in parse_text("Set the timeout to 30s", goal_open=False).notes[0]


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("stauts", "`status`"),
        ("pause.", "`pause`"),
        ("stauts --json", "`status`"),
        ("budgte --tokens 5k", "`budget`"),
        ("cancel", "`clear`"),
        ("doctor", "terminal"),
        ("list --json", "terminal"),
        ("budget 500k", "--tokens"),
        ("--tokens 5k", "missing"),
        ("--tokens 5k resume", "comes first"),
        ("--tokens 5k edit the readme", "`set edit the readme`"),
        ("set", "missing"),
        ('edit ""', "missing"),
        ("queue --turns 3", "missing"),
        ("--tokns 5k fix it", "`--tokens 800k`"),
        ("-tokens 5k fix it", "`--tokens 800k`"),
        ("--frobnicate fix it", "put `--` before"),
        ("fix it --tokns 5k", "`--tokens`"),
        ("status --tokens 5k", "`budget`"),
        ("--tokens 0 fix it", "above zero"),
        ("fix it --turns -3", "above zero"),
        ("fix it --tokens lots", "can't be read"),
        ("fix it --tokens", "needs a value"),
        ("--check --turns 3 fix it", "needs a value"),
        ('--check "" fix it', "empty"),
        ("--tokens 5k fix it --tokens 6k", "twice"),
        ("--tokens 800 000 fix it", "one word"),
        ("--minutes 2 hours fix it", "one word"),
        ("fix it --check pytest -q", '`fix it --check "pytest -q"`'),
        ("make CI run black --check .", "`-- make CI run black --check .`"),
        ("--check pytest -q fix it", "Quote the whole command"),
        ("--check npm test fix it", "Quote the whole command"),
        ("--check pytest tests/unit fix it", "Quote the whole command"),
        ("--check black --check . fix it", "Quote the whole command"),
        ('--check "pytest -q fix it', "isn't closed"),
        ("--file goal.md fix it", "one or the other"),
        ("check add", "needs a command"),
        ("check remove 0", "one number"),
        ("queue drop", "one number"),
        ("queue drop 1 2", "one number"),
        ("queue clear", "queue -- clear"),
        ("fix\0it", "NUL"),
        ("fix \ud83d it", "Unicode"),
    ],
    ids=ascii,
)
@pytest.mark.parametrize("goal_open", [True, False])
def test_refusals_show_the_way(typed, advice, goal_open):
    assert advice in refusal(typed, goal_open)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", request("status")),
        (
            "set fix --check 'pytest -q' it --tokens=5k",
            request("set", "fix it", checks=["pytest -q"], tokens=5000),
        ),
        ("set --audit -- --tokens is slow", request("set", "--tokens is slow", audit=True)),
        ("set '--tokens is slow --turns 3'", request("set", "--tokens is slow --turns 3")),
        ("set --check make 'test the thing'", request("set", "test the thing", checks=["make"])),
        ("set stauts", request("set", "stauts")),
        ("check add 'pytest -q' --goal g1", request("check", "pytest -q", "add", goal="g1")),
        ("check add pytest -k 'a b'", request("check", "pytest -k 'a b'", "add")),
        ("check add npm test -- --json", request("check", "npm test -- --json", "add")),
        ("check add -- black --check .", request("check", "black --check .", "add")),
        ("check --goal g1 remove 2", request("check", action="remove", number=2, goal="g1")),
        ("queue drop 2", request("queue", action="drop", number=2)),
        ("queue -- drop 2", request("queue", "drop 2", "add")),
        ("config --resume-on-quota none --notify none", request("config", resume_on_quota=None, notify=None)),
        ("log -h", request("help", "log")),
    ],
)
def test_terminal(line, expected):
    assert parse_argv(shlex.split(line)) == expected


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("fix it", "needs `set"),
        ("stauts", "`status`"),
        ("clear the cache", "doesn't take"),
        ("set fix it --check pytest -q", "Quote the whole command"),
        ("set fix it --verbose", "no option"),
        ("budget --turns -1", "above zero"),
        ("budget --turns", "needs a value"),
    ],
)
def test_terminal_refusals(line, advice):
    with pytest.raises(RefusedError, match=advice):
        parse_argv(shlex.split(line))


@pytest.mark.parametrize(
    "text", ["x " * 500_001, "é" * 500_001, "x" * 20_000_000], ids=["words", "bytes", "huge"]
)
def test_over_a_megabyte_is_refused(text):
    assert "1 MB" in refusal(text)


@pytest.mark.parametrize(
    "piece",
    [
        *[
            "x",
            " ",
            "-",
            "- ",
            "' ",
            " 'a",
            "a'a",
            ' "a',
            '\\" ',
            "“",
            "`",
            "`` `",
            "--audit ",
            "--turns x y ",
        ],
        *["--protect 'a ", "--protct 'a b' c ", "--tokens 1 ", "\n--turns"],
    ],
)
@pytest.mark.parametrize("start", ["", "fix it ", "check add é"])
def test_a_megabyte_of_anything_ends(start, piece):
    with contextlib.suppress(RefusedError):
        parse_text(start + piece * (999_000 // len(piece.encode())), goal_open=False)


WORDS = [
    "set",
    "check",
    "add",
    "queue",
    "drop",
    "config",
    "help",
    "fix",
    "1",
    "5k",
    "none",
    "--",
    "—",
    "--check",
]
WORDS += ["--tokens", "--audit", "--goal", "--protect", "--chek", "=", *"\"'`“”’\\\n\u00a0", " ", " ", " "]
soup = st.lists(st.sampled_from(WORDS + [f"{word} " for word in WORDS]), max_size=9)


@settings(derandomize=True, deadline=None, max_examples=500)
@given(soup, st.booleans())
def test_any_text_is_understood_as_typed_or_refused(pieces, goal_open):
    typed = "".join(pieces)
    with contextlib.suppress(RefusedError):
        parsed = parse_text(typed, goal_open=goal_open)
        assert parsed.name in ("check", "help") or parsed.text in typed
    with contextlib.suppress(RefusedError):
        parse_argv([piece.strip() for piece in pieces])


@settings(derandomize=True, deadline=None)
@given(soup)
def test_a_double_dash_protects_any_objective(pieces):
    objective = "".join(pieces).lstrip() + "x"
    assert parse_text(f"--turns 3 -- {objective}", goal_open=True) == request("set", objective, turns=3)
