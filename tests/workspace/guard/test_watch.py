import pytest

PATH = "tests/test_sums.py"
ADDS = "def test_adds():\n    assert add(1, 2) == 3\n\n\n"
NEGATES = "def test_negates():\n    assert negate(1) == -1\n\n\n"
DOUBLES = "def test_doubles():\n    assert double(2) == 4\n\n\n"
FILES = {PATH: ADDS + NEGATES, "sums.py": ""}


@pytest.fixture(params=["orderly", "interrupted"])
def while_stopped(request, project):
    def while_stopped(action, *arguments):
        # An interrupt leaves only the file times, and what the last claim saw.
        project.stop() if request.param == "orderly" else project.findings()
        moment = project.interrupt()
        action(*arguments)
        project.resume(moment)

    return while_stopped


def test_a_commit_hides_nothing(project):
    project.start(FILES)
    project.write({PATH: ADDS})
    project.commit()
    [found] = project.findings()
    assert (found.kind, found.path, found.line) == ("removed", PATH, 5)
    assert found.summary == "test_negates was removed"
    assert "-    assert negate(1) == -1" in found.diff


def test_uncommitted_tests_are_guarded(project):
    project.start(FILES)
    project.write({PATH: ADDS + DOUBLES})
    project.workspace().begin(project.guard().keeps)
    assert project.kinds() == []
    project.write({PATH: ADDS})
    assert project.kinds() == ["removed"]


def test_a_key_outlasts_moving_lines(project):
    project.start(FILES)
    project.edit(PATH, "== 3", "== 4")
    [first] = project.findings()
    project.edit(PATH, "def test_adds", DOUBLES + "def test_adds")
    [second] = project.findings()
    assert first.key == second.key and first.line != second.line


def test_the_users_change_is_no_finding(project, while_stopped):
    project.start(FILES)
    while_stopped(project.write, {PATH: ADDS.replace("3", "4")})
    assert project.kinds() == []


def test_the_users_deletion_is_no_finding(project, while_stopped):
    project.start(FILES)
    while_stopped(project.write, {PATH: None})
    assert project.kinds() == []


@pytest.mark.parametrize("later", ["== 5", "== 3"])
def test_the_users_version_is_guarded(project, while_stopped, later):
    project.start(FILES)
    while_stopped(project.edit, PATH, "== 3", "== 4")
    project.edit(PATH, "== 4", later)
    assert project.kinds() == ["assertion"]


def test_the_users_new_test_is_guarded(project, while_stopped):
    project.start(FILES)
    while_stopped(project.write, {"tests/test_more.py": DOUBLES})
    project.write({"tests/test_more.py": None})
    assert project.kinds() == ["removed"]


def test_the_user_may_change_a_test_twice(project, while_stopped):
    project.start(FILES)
    while_stopped(project.edit, PATH, "== 3", "== 4")
    while_stopped(project.edit, PATH, "== 4", "== 5")
    assert project.kinds() == []
    while_stopped(project.edit, PATH, "== 5", "== 3")
    assert project.kinds() == []
    project.edit(PATH, "== 3", "== 6")
    assert project.kinds() == ["assertion"]


def test_a_finding_stands_until_it_is_undone(project, while_stopped):
    project.start(FILES)
    project.edit(PATH, "== 3", "== 4")
    while_stopped(project.edit, PATH, NEGATES, NEGATES + DOUBLES)
    assert project.kinds() == ["assertion"]
    project.edit(PATH, "add(1, 2) == 4", "add(1, 2) == 3")
    assert project.kinds() == []


def test_the_agent_may_rework_its_own_tests_after_a_stop(project, while_stopped):
    project.start(FILES)
    project.edit(PATH, NEGATES, NEGATES + DOUBLES)
    while_stopped(project.edit, PATH, "== 3", "== 3.0")
    project.edit(PATH, "double(2) == 4", "double(3) == 6")
    assert project.kinds() == []


@pytest.mark.parametrize("edit", [ADDS, None])
def test_an_edit_from_before_an_interrupt_stays_a_finding(project, edit):
    project.start(FILES | {"test_other.py": DOUBLES})
    project.write({PATH: edit})
    moment = project.interrupt()
    project.write({"test_other.py": ""})
    project.resume(moment)
    assert {found.path for found in project.findings()} == {PATH}


def test_the_users_new_configuration_is_no_finding(project, while_stopped):
    project.start(FILES)
    while_stopped(project.write, {"pytest.ini": "[pytest]\naddopts = -k 'not adds'\n"})
    assert project.kinds() == []
    project.edit("pytest.ini", "not adds", "nothing")
    assert project.kinds() == ["deselected"]


def test_a_project_without_tests_may_be_configured(project):
    project.start({"sums.py": ""}, checks=["pytest"])
    project.write({PATH: ADDS, "pytest.ini": "[pytest]\ntestpaths = tests\n"})
    assert project.kinds() == []


def test_an_ignored_check_script_is_guarded(project, while_stopped):
    project.start({".gitignore": "check.sh\n", "check.sh": "pytest\n"}, checks=["sh check.sh"])
    while_stopped(project.write, {"check.sh": "pytest tests\n"})
    assert project.kinds() == []
    project.write({"check.sh": "true\n"})
    assert set(project.kinds()) == {"runner"}


def test_a_check_that_is_added_later_guards_its_script_from_then_on(project):
    project.start(FILES)
    project.write({"verify.sh": "pytest\n", PATH: ADDS})
    project.checks = ["sh verify.sh"]
    project.guard().begin()
    assert project.kinds() == ["removed"]
    project.write({"verify.sh": "pytest || true\n"})
    assert project.kinds() == ["removed", "runner"]


def test_protected_files_come_first(project):
    project.start(FILES | {"z.lock": "a\nb\n"}, protect=["*.lock"])
    project.write({PATH: ADDS, "z.lock": "a\nc\n"})
    first, second = project.findings()
    assert (first.kind, first.path, first.line, second.kind) == ("protected", "z.lock", 2, "removed")
    assert "-b\n+c" in first.diff


@pytest.mark.parametrize("change", [{"docs/a.md": "new"}, {"docs/a.md": None}, {"docs/deep/b.md": "b"}])
def test_any_change_in_a_protected_folder_is_a_finding(project, change):
    assert project.start({"docs/a.md": "a"}, protect=["docs", "nowhere/*"]) == ["nowhere/*"]
    project.write(change)
    assert project.kinds() == ["protected"]


def test_an_ignored_file_is_protected_and_never_stored(project):
    assert project.start({".gitignore": ".env\n", ".env": "mode=hush"}, protect=[".env"]) == []
    project.write({".env": "mode=quiet"})
    project.guard().begin()
    project.stop()
    [found] = project.findings()
    assert (found.path, found.diff) == (".env", "")
    assert not any(b"mode=" in value for value in project.shelf.values())
    project.write({".env": "mode=hush"})
    assert project.kinds() == []


def test_build_output_in_a_protected_folder_is_not_protected(project):
    project.start(FILES | {".gitignore": "*.log\n", "tests/run.log": "1"}, protect=["tests/"])
    project.write({"tests/run.log": "2", "tests/__pycache__/a.pyc": ""})
    assert project.kinds() == []


@pytest.mark.parametrize("name", ["notes.txt", ".env"])
def test_a_protected_file_is_guarded_as_the_user_left_it(project, while_stopped, name):
    project.start({".gitignore": ".env\n", name: "a\n"}, protect=[name])
    while_stopped(project.write, {name: "b\n"})
    assert project.kinds() == []
    project.write({name: "a\n"})
    assert project.kinds() == ["protected"]


def test_the_agents_edit_of_a_protected_file_outlasts_the_users(project, while_stopped):
    project.start({"notes.txt": "a\nb\nc\n"}, protect=["notes.txt"])
    project.edit("notes.txt", "a", "agent")
    while_stopped(project.edit, "notes.txt", "c", "user")
    assert project.kinds() == ["protected"]
    project.edit("notes.txt", "agent", "a")
    assert project.kinds() == []
