import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from goalkeeper.core.facts import CommandRun
from goalkeeper.core.goal import Evidence
from goalkeeper.core.shell import relation
from goalkeeper.core.witness import examine

VOUCHING = [
    "pytest",
    "  pytest  2>&1 ",
    "pytest > out.log 2>&1",
    "pytest &> out.log",
    "'pytest'",
    "pytest;",
    "pytest\n",
    "pytest # || true",
    "cd x && pytest",
    "cd x &&\n  pytest",
    "cd x || exit; pytest",
    "a; pytest",
    "a & pytest",
    "a || b && pytest",
    "yes | pytest",
    "pytest && echo ok",
    "pytest > log && echo ok >&2 && git status 2>/dev/null",
    'pytest && git add -A && git -c user.name=a commit -m "$(cat <<E\nFix\nE\n)" && git log | head',
    "pytest && ruff format && pytest",
    "set -o pipefail; pytest | tee log | tail > end",
    "pytest || exit 1",
    "pytest || { echo failed; exit 1; }; echo done",
    "pytest || true; pytest",
    "set -o pipefail; pytest | tail",
    "set -euo pipefail\npytest 2>&1 | tail -5",
    "cd x && set -o pipefail && pytest | tail",
    "(cd x && pytest)",
    "{ pytest; } > log",
    "bash -c 'cd x && pytest'",
    '/bin/zsh -lc "pytest"',
    "bash -o pipefail -c 'pytest | tail'",
    "bash -ec 'pytest; echo done'",
    "time pytest",
    "timeout -k 5 60 pytest",
    "out=$(pytest) && echo $out",
    "cat > x <<'EOF'\ndon't (\nEOF\npytest",
    "for f in a b; do echo $f; done; pytest",
    "case $x in a|b) echo;; *) echo;; esac; pytest",
    "[[ -f a && ( -f b ) ]] && x=(1 2) && echo $((1 << 2)) ${#x} && pytest",
]

HIDING = [
    "pytest | tail",
    "pytest 2>&1 | tee log",
    "pytest |& tail",
    "pytest || true",
    "true || pytest",
    "pytest && echo ok || echo failed",
    "pytest; echo $?",
    "pytest\necho done",
    "pytest &",
    "pytest & wait",
    "! pytest",
    "if pytest; then echo ok; fi",
    "if true; then pytest; fi",
    "while pytest; do break; done",
    "echo $(pytest)",
    'echo "`pytest`"',
    "export out=$(pytest)",
    "bash -c 'pytest | tail'",
    "bash -c 'pytest' || true",
    "X=1 bash -c 'pytest || true'",
    "timeout 5 sh -c 'pytest; true'",
    "bash -nc pytest",
    "(pytest; true)",
    "(pytest) | tail",
    "pytest || exit 0",
    "pytest || exit 256",
    "pytest || (exit 1); echo",
    "exit 0; pytest",
    "test -f done && exit; pytest",
    "exec true; pytest",
    "trap 'exit 0' EXIT; pytest",
    "pytest() { :; }; pytest",
    "f() { pytest; }",
    "set -o pipefail; set +o pipefail; pytest | tail",
    "(set -o pipefail); pytest | tail",
    "false && set -o pipefail; pytest | tail",
    "set -o pipefail; bash -c 'pytest | tail'",
    "set -e; pytest; echo done",
    "bash -ec 'pytest && echo ok; echo done'",
]


@pytest.mark.parametrize("ran", VOUCHING)
def test_status_zero_proves_the_command(ran):
    assert relation("pytest", ran) == "vouches"


@pytest.mark.parametrize(
    "rest",
    [
        "sed -i s/a/b/ app.py",
        "git add -A && ruff check --fix .",
        "git checkout .",
        "echo x > app.py",
        "echo x | tee app.py",
        "{ echo x; } >> app.py",
        "sh -c 'echo x' &> app.py",
        "> app.py",
        "echo $(touch a)",
        "X=1 catalogue",
    ],
)
def test_a_command_is_overtaken_by_what_may_change_the_workspace(rest):
    ran = f"pytest && {rest}"
    assert relation("pytest", ran) == "overtaken"
    assert relation(ran, ran) == "vouches"


@pytest.mark.parametrize(
    ("newest_first", "witnessed", "refused"),
    [
        ([("pytest && fix", "passed", "now")], False, False),
        ([("pytest && fix", "failed", "now")], False, True),
        ([("pytest && fix", "passed", "old")], False, True),
        ([("pytest && fix", "passed", "now"), ("pytest", "passed", "now")], True, False),
        ([("pytest && fix", "passed", "now"), ("pytest", "passed", "old")], False, False),
        ([("pytest && fix", "passed", "now"), ("pytest", "failed", "now")], False, False),
    ],
)
def test_an_overtaken_command_is_at_best_claimed(newest_first, witnessed, refused):
    runs = [CommandRun(command=line, outcome=outcome, content=seen) for line, outcome, seen in newest_first]
    [item], refusals = examine([Evidence(requirement=1, proof="It passes.", command="pytest")], runs, "now")
    assert (item.witnessed, bool(refusals)) == (witnessed, refused)


@pytest.mark.parametrize("ran", HIDING)
def test_a_hidden_status_proves_nothing_even_when_the_whole_line_is_cited(ran):
    assert relation("pytest", ran) == "hidden"
    assert relation(ran, ran) == "hidden"


@pytest.mark.parametrize(
    "ran",
    [
        "",
        "echo pytest",
        "echo 'a; pytest'",
        "true # ; pytest",
        "cat <<EOF\npytest\nEOF",
        "cat <<-'A' <<B\n\tpytest\n\tA\npytest\nB",
        "pytest tests/one.py",
        "PYTEST_ADDOPTS=--collect-only pytest",
        "command -v pytest",
        "echo > pytest",
        "echo \\; pytest",
        "bash script.sh -c pytest",
        "pytest 'unclosed",
    ],
)
def test_a_command_that_is_not_there(ran):
    assert relation("pytest", ran) == "unrelated"


@pytest.mark.parametrize(
    ("cited", "ran", "expected"),
    [
        ("$ pytest -q", "pytest   -q", "vouches"),
        ("`pytest -q`", "pytest \\\n -q", "vouches"),
        ("```sh\n$ pytest -q\n```", "pytest -q", "vouches"),
        ('pytest -k "a b"', "pytest -k 'a b'", "vouches"),
        ("pytest -k a b", "pytest -k 'a b'", "unrelated"),
        ("pytest 2>&1", "pytest", "vouches"),
        ("ruff check && pytest", "cd x && ruff check && pytest && echo ok", "vouches"),
        ("ruff check && pytest", "pytest", "unrelated"),
        ("ruff check; pytest", "ruff check; pytest", "hidden"),
        ("cd x; pytest", "cd x\npytest", "vouches"),
        ("pytest | tail", "set -o pipefail; pytest | tail", "vouches"),
        ("pytest $(ls tests)", "pytest $(ls tests)", "vouches"),
        ("! pytest", "pytest", "unrelated"),
        ("timeout 1 pytest", "pytest", "unrelated"),
        ("./sort < big.txt", "./sort < small.txt", "unrelated"),
        ("python <<E\ntest()\nE", "python <<E\npass\nE", "unrelated"),
        ("", "", "unrelated"),
    ],
)
def test_citations(cited, ran, expected):
    assert relation(cited, ran) == expected


@pytest.mark.parametrize(
    "piece",
    ["(", "$(", "a;", "a|", "'", '"$', "`", "${", "[[ ", "! ", "<<a ", "if ", "1", "\\", "$(a)", "x=1 "],
)
def test_long_lines_end(piece):
    line = piece * (1_000_000 // len(piece))
    assert relation("pytest", line) == "unrelated"
    assert relation(line, line) in ("vouches", "hidden", "unrelated")


PIECES = [*"();&|<>'\"`\\$#{}!\n =\0", "pytest", "if ", "fi", "case ", "esac", "<<", "bash -c ", "[[ ", " ]]"]
soup = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(soup, soup)
def test_never_raises(cited, ran):
    assert relation(cited, ran) in ("vouches", "overtaken", "hidden", "unrelated")


def combine(lines):
    joined = st.builds("{}{}{}".format, lines, st.sampled_from([" && ", " || ", "; ", " | "]), lines)
    forms = st.sampled_from(["( {} )", "{{ {}; }}", "{{ ! {}; }}", "if {}; then :; fi", "x=$( {} )"])
    return joined | st.builds(str.format, forms, lines)


ATOMS = ["failing", "failing", "true", "false", "exit 0", "exit 1", "exit", "set -e", "set -o pipefail"]


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.recursive(st.sampled_from(ATOMS), combine, max_leaves=6))
def test_a_line_that_vouches_for_a_failing_command_fails_in_bash(line):
    if relation("failing", f"bash -c '{line}'") in ("vouches", "overtaken"):
        assert subprocess.run(["bash", "-c", f"failing() {{ return 3; }}; {line}"]).returncode != 0
