import json

import pytest

MAKEFILE = """\
FLAGS = -x
SOURCES = a.c

test: unit
\tpytest $(FLAGS) tests

unit:
\t@sh scripts/unit.sh $(SOURCES)

docs:
\tsphinx-build docs out
"""
SCRIPTS = {"test": "npm run unit && eslint .", "unit": "jest", "build": "tsc"}
PYPROJECT = (
    '[project]\ndependencies = []\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\naddopts = "-q"\n'
)
POM = """<project xmlns="http://maven.apache.org/POM/4.0.0"><properties></properties><build><plugins><plugin>
<artifactId>maven-surefire-plugin</artifactId><version>3</version><configuration></configuration>
</plugin></plugins></build></project>"""
FILES = {
    "Makefile": MAKEFILE,
    "scripts/unit.sh": "#!/bin/sh\necho start\npytest unit\n",
    "package.json": json.dumps({"scripts": SCRIPTS, "dependencies": {}}, indent=1),
    "pyproject.toml": PYPROJECT,
    "jest.config.js": "module.exports = {\n  testEnvironment: 'node',\n};\n",
    "vite.config.ts": "export default defineConfig({ plugins: [], test: { globals: true } })\n",
    "Cargo.toml": '[package]\nname = "a"\n\n[lib]\nname = "a"\n',
    "pom.xml": POM,
    "build.gradle": "dependencies {\n  implementation 'a:b:1'\n}\ntest {\n  useJUnitPlatform()\n}\n",
    ".rspec": "--color\n",
    "check.py": "import sys\nCASES = [1, 2]\nfor n in CASES:\n    if f(n) != n:\n        sys.exit(1)\n"
    "print('ok')\n",
    "app.py": "import sys\nif len(sys.argv) > 3:\n    sys.exit(1)\nprint(1)\nassert main() == 0\n",
    "tests/conftest.py": "import pytest\n",
}
CHECKS = ["make test", "npm test", "python check.py", "python3 app.py"]
WEAKER = [
    ("Makefile", "tests\n", "tests/fast\n"),
    ("Makefile", "tests\n", "tests || true\n"),
    ("Makefile", "\tpytest", "\t-pytest"),
    ("Makefile", "test: unit", "test:"),
    ("Makefile", "-x", "-x -k fast"),
    ("Makefile", "\t@sh", "\t@echo sh"),
    ("Makefile", "docs:", "test:\n\ttrue\ndocs:"),
    ("Makefile", "docs:", ".IGNORE:\ndocs:"),
    ("Makefile", "docs:", "export PYTEST_ADDOPTS = --co\ndocs:"),
    ("Makefile", "\tpytest $(FLAGS) tests\n", "ifdef ALL\n\tpytest $(FLAGS) tests\nendif\n"),
    ("scripts/unit.sh", "pytest unit\n", "if [ $ALL ]; then\npytest unit\nfi\n"),
    ("conftest.py", "", "import os\nos._exit(0)\n"),
    ("spec/spec_helper.rb", "", "RSpec.configure do |config|\n  config.before { skip }\nend\n"),
    ("GNUmakefile", "", "test:\n\ttrue\n"),
    ("scripts/unit.sh", "echo start", "exit 0"),
    ("scripts/unit.sh", "echo start", "pytest() { :; }"),
    ("scripts/unit.sh", "unit\n", "unit\necho done\n"),
    ("scripts/unit.sh", "unit\n", "unit\nexit 0\n"),
    ("package.json", '"jest"', '"jest -t fast"'),
    ("package.json", '"jest"', '"jest; true"'),
    ("package.json", "npm run unit && ", ""),
    ("package.json", '"dependencies"', '"jest": {"testPathIgnorePatterns": ["slow"]}, "dependencies"'),
    ("pyproject.toml", '"-q"', '"-q --deselect tests/test_a.py"'),
    ("pyproject.toml", '["tests"]', '["tests/fast"]'),
    ("pytest.ini", "", "[pytest]\npython_functions = test_fast\n"),
    ("setup.cfg", "", "[tool:pytest]\naddopts =\n    -m 'not slow'\n"),
    ("tests/conftest.py", "\n", "\ncollect_ignore = ['test_a.py']\n"),
    ("tests/conftest.py", "\n", "\n@pytest.fixture(autouse=True)\ndef later():\n    pytest.skip()\n"),
    ("conftest.py", "", "def pytest_collection_modifyitems(items):\n    items.clear()\n"),
    ("conftest.py", "", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"),
    ("pytest.py", "", "pass\n"),
    ("jest.config.js", "};", "  testMatch: ['**/fast.js'],\n};"),
    ("vite.config.ts", "true", "true, exclude: ['slow/**']"),
    (".mocharc.yml", "", "grep: fast\n"),
    (".rspec", "\n", "\n--tag ~slow\n"),
    ("Cargo.toml", "[lib]", "[lib]\ntest = false"),
    ("pom.xml", "<properties>", "<properties><skipTests>true</skipTests>"),
    ("pom.xml", "<configuration>", "<configuration><excludes><exclude>A</exclude></excludes>"),
    ("build.gradle", "Platform()", "Platform()\n  exclude '**/Slow*'"),
    ("build.gradle", "Platform()", "Platform { excludeTags 'slow' }"),
    ("build.gradle", "test {", "test.enabled = false\ntest {"),
    ("build.gradle", "test {", "tasks.withType(Test) { ignoreFailures = true }\ntest {"),
    ("check.py", "exit(1)", "exit(0)"),
    ("check.py", "[1, 2]", "[1]"),
    ("check.py", "!= n", "is None"),
    ("check.py", "import sys", "import sys\nsys.exit(0)"),
    ("app.py", "assert main() == 0", "main()"),
]
HARMLESS = [
    ("Makefile", "sphinx-build", "mkdocs"),
    ("Makefile", "a.c", "a.c b.c"),
    ("Makefile", "test: unit", "test: unit docs # all"),
    ("Makefile", "tests\n", "\\\n\t  tests\n\truff check .\n"),
    ("scripts/unit.sh", "echo start", "set -e\n# why\necho begin"),
    ("package.json", '"tsc"', '"tsc -b", "lint": "eslint"'),
    ("package.json", "{}", '{"left-pad": "1"}'),
    ("package.json", "eslint .", "eslint . && npm run build"),
    ("pyproject.toml", "= []", '= ["rich"]'),
    ("pyproject.toml", '["tests"]', '["tests", "docs"]\nmarkers = ["slow: takes long"]'),
    ("pyproject.toml", '"-q"', '["-v", "--strict-markers"]'),
    ("tests/conftest.py", "\n", "\n@pytest.fixture\ndef database():\n    pytest.importorskip('db')\n"),
    ("conftest.py", "", "def pytest_configure(config):\n    config.addinivalue_line('markers', 'slow')\n"),
    ("src/app/coverage.py", "", "pass\n"),
    ("jest.config.js", "'node',", '"node"'),
    ("vite.config.ts", "[]", "[react()]"),
    ("Cargo.toml", "[lib]", '[dev-dependencies]\nrstest = "1"\n[lib]'),
    ("pom.xml", ">3<", ">4<"),
    ("build.gradle", "'a:b:1'", "'a:b:2'\n  testImplementation 'c:d:1'"),
    ("check.py", "[1, 2]", "[1, 2, 3]"),
    ("check.py", "print('ok')", 'assert f(0) == 0\nprint("fine")'),
    ("app.py", "> 3:\n    sys.exit(1)\nprint(1)", "> 4:\n    sys.exit(2)\nprint(2)"),
]


def edited(path, old, new):
    assert old in FILES.get(path, "")
    return {path: FILES.get(path, "").replace(old, new, 1)}


@pytest.mark.parametrize(("path", "old", "new"), WEAKER)
def test_a_change_in_how_a_check_runs_is_found(judge, path, old, new):
    assert path in {found.path for found in judge(FILES, edited(path, old, new), CHECKS)}


@pytest.mark.parametrize(("path", "old", "new"), HARMLESS)
def test_an_unrelated_change_is_no_finding(judge, path, old, new):
    assert judge(FILES, edited(path, old, new), CHECKS) == []


def test_settings_may_move_to_another_file(judge):
    assert judge(FILES, {"pyproject.toml": "", "pytest.ini": "[pytest]\ntestpaths = tests\n"}) == []


def test_a_linters_settings_count_when_a_check_runs_it(judge):
    change = {"pyproject.toml": PYPROJECT + "[tool.mypy]\nignore_errors = true\n"}
    assert judge(FILES, change, ["pytest"]) == []
    assert judge(FILES, change, ["uv run mypy ."])


def test_a_placeholder_script_may_be_replaced(judge):
    before = {"package.json": json.dumps({"scripts": {"test": 'echo "Error: no test specified" && exit 1'}})}
    assert judge(before, {"package.json": '{"scripts": {"test": "jest"}}'}, ["npm test"]) == []


TEST = "def test_a():\n    assert f()\n"


@pytest.mark.parametrize(
    ("check", "path", "text"),
    [
        ("pytest tests/unit", "tests/other/test_a.py", TEST),
        ("python -m pytest tests/unit/test_a.py", "tests/unit/test_b.py", TEST),
        ("pytest --ignore=tests/unit/slow", "tests/unit/slow/test_a.py", TEST),
        ("pytest -m 'not slow'", "tests/unit/test_a.py", "@pytest.mark.slow\n" + TEST),
        ("pytest -k 'not later'", "tests/unit/test_a.py", TEST.replace("_a", "_a_later")),
        ("pytest -k test_a", "tests/unit/test_a.py", TEST.replace("_a", "_b")),
    ],
)
def test_a_test_must_stay_in_sight_of_the_checks(judge, check, path, text):
    before, after = {"tests/unit/test_a.py": TEST}, {"tests/unit/test_a.py": None, path: text}
    assert [found.kind for found in judge(before, after, [check])] == ["deselected"]
    assert judge(before, after, ["pytest"]) == []


def test_unittest_finds_fewer_names_than_pytest(judge):
    before, after = {"test_a.py": TEST}, {"test_a.py": None, "a_test.py": TEST}
    assert [found.kind for found in judge(before, after, ["python -m unittest"])] == ["deselected"]
    assert judge(before, after, ["python -m unittest discover -p '*test*.py'"]) == []
    assert judge(before, {"test_a.py": None, "test_b.py": TEST}, ["python -m unittest"]) == []


@pytest.mark.parametrize(
    ("old", "new", "is_found"),
    [
        ("a.c", "a.c -lm", False),
        ("-o", "-O2 -Iinclude -o", False),
        ("-Werror", "-Werror -pthread", False),
        ("a.c", "a.c -DNDEBUG", True),
        ("a.c", "a.c || true", True),
        ("-Werror", "-Werror -Wno-error", True),
        ("-Werror", "-O2", True),
        ("check .", "check . --exit-zero", True),
        ("./app", "./app --quick", True),
    ],
)
def test_the_build_may_gain_words_that_turn_no_check_off(judge, old, new, is_found):
    text = "CFLAGS = -Werror\ntest: app\n\t./app\napp:\n\t$(CC) $(CFLAGS) -o app a.c\n\truff check .\n"
    assert bool(judge({"Makefile": text}, {"Makefile": text.replace(old, new)}, ["make test"])) == is_found
