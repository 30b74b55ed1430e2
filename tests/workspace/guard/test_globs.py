import pytest

from goalkeeper.workspace.guard.globs import Glob


@pytest.mark.parametrize(
    ("glob", "covered", "free"),
    [
        ("tests/", "tests/unit/a.py", "tests_old/a.py"),
        ("tests", "lib/tests/a.py", "contests/a.py"),
        ("tests/**", "tests/unit/a.py", "lib/tests/a.py"),
        ("tests/*", "tests/unit/a.py", "tests.py"),
        ("tests/*.py", "tests/a.py", "tests/unit/a.py"),
        ("tests/**/*.py", "tests/a.py", "tests/a.js"),
        ("*.lock", "web/yarn.lock", "lock"),
        ("**/x", "x", "ax"),
        ("./x", "x", "a/x"),
        ("/x", "x", "a/x"),
        ("/home/me/project/docs", "docs/a.md", "lib/docs/a.md"),
        (".\\tests\\unit\\", "tests/unit/a.py", "tests/a.py"),
        ("*.{yml,yaml}", "ci/a.yaml", "a.xml"),
        ("v[0-9].sql", "v1.sql", "va.sql"),
        ("app/[id].tsx", "app/[id].tsx", "app/x.tsx"),
        ("[z-a]", "[z-a]", "z"),
    ],
)
def test_a_glob_means_what_people_expect(glob, covered, free):
    assert Glob(glob, "/home/me/project").covers(covered)
    assert not Glob(glob, "/home/me/project").covers(free)


@pytest.mark.parametrize("glob", [".", "./", "**", "/home/me/project"])
def test_the_root_covers_everything(glob):
    assert Glob(glob, "/home/me/project").covers("a/b.txt")
