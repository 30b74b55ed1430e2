"""The table of runners' configuration, and which changes in it count."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from goalkeeper.core.facts import Finding
from goalkeeper.workspace.guard.change import Change, decode, finding, place_of, shorten
from goalkeeper.workspace.guard.formats import settings_in
from goalkeeper.workspace.guard.recipes import Reach


class Source(NamedTuple):
    runner: str
    # A pattern for the file's name.
    files: str
    # The start of the keys that are this runner's. What it matches is cut off.
    section: str = ""
    # The file counts only when a check runs this program.
    needs: str = ""


_JS = r"\.[cm]?[jt]s(on)?"
_COVERAGE = r"(tool\.coverage\.|coverage:)?(run|report)\.(?=fail_under|omit)"
_TSC = r"compilerOptions\.(?=strict|no[A-Z]|checkJs)|(?=include|exclude|files)"
_RAKE = r".*?(TestTask|RakeTask|task : (test|spec|default)\b)[^.]*\.( new[^.]*\.)?"
_CARGO = (
    r"(?=(lib|bin|test)\.(test|doctest|harness|required-features)$|package\.autotests|features\.default$"
    r"|workspace\.(members|default-members|exclude)$|profile\.test\.(debug-assertions|overflow))"
)
_MAVEN = (
    r"project\.(.*\.(?=maven-(surefire|failsafe)-plugin\.(.*\.)?(configuration|phase))"
    r"|(.*\.)?properties\.(?=skip\w*Tests?|skipITs|maven\.test\.|test$|groups|excludedGroups)"
    r"|(?=modules|build\.testSourceDirectory))"
)
_GRADLE = r"(.*?\.)??(?=tasks\b[^.]*(\. [^.]*)?\b[tT]est\b|test\b|gradle\.startParameter)"
SOURCES = (
    Source("pytest", r"\.?pytest\.(ini|toml)|tox\.ini", r"pytest\."),
    Source("pytest", r"setup\.cfg", r"tool:pytest\."),
    Source("pytest", r"pyproject\.toml", r"tool\.pytest\.(ini_options\.)?"),
    Source("tox", r"tox\.(ini|toml)", r"(?=testenv|env_run_base|tox\.env_?list)", "tox"),
    Source("tox", r"pyproject\.toml", r"tool\.tox\.", "tox"),
    Source("coverage", r"\.coveragerc|setup\.cfg|tox\.ini|pyproject\.toml", _COVERAGE, "cov"),
    Source("mypy", r"\.?mypy\.ini|setup\.cfg|pyproject\.toml", r"(tool\.)?mypy\.?", "mypy"),
    Source("ruff", r"\.?ruff\.toml", "", "ruff"),
    Source("ruff", r"pyproject\.toml", r"tool\.ruff\.", "ruff"),
    Source("flake8", r"\.flake8|setup\.cfg|tox\.ini", r"flake8\.", "flake8"),
    Source("jest", rf"jest\.config{_JS}"),
    Source("jest", r"package\.json", r"jest\."),
    Source("vitest", rf"vite(st)?\.config{_JS}", r"test\."),
    Source("vitest", rf"vitest\.(workspace|projects){_JS}"),
    Source("mocha", r"\.mocharc\.\w+|mocha\.opts"),
    Source("mocha", r"package\.json", r"mocha\."),
    Source("ava", rf"ava\.config{_JS}"),
    Source("ava", r"package\.json", r"ava\."),
    Source("jasmine", r"jasmine\.(json|m?js)"),
    Source("playwright", rf"playwright\.config{_JS}", r"(?=(projects\.)?(test|grep))"),
    Source("npm", r"\.npmrc", r"(?=script-shell|node-options)"),
    Source("tsc", r"tsconfig\.json", _TSC, "tsc"),
    Source("eslint", rf"\.eslintrc(\.\w+)?|\.eslintignore|eslint\.config{_JS}", "", "eslint"),
    Source("rspec", r"\.rspec(-local)?"),
    Source("rake", r"Rakefile", _RAKE, "rake"),
    Source("cargo", r"Cargo\.toml", _CARGO),
    Source("cargo", r"\.cargo/config(\.toml)?", r"(?=target\..*runner|alias\.)"),
    Source("nextest", r"nextest\.toml", r"(?=.*default-filter)"),
    Source("maven", r"pom\.xml", _MAVEN),
    Source("maven", r"\.mvn/maven\.config", r"(?=.*(?i:test|groups|fail|^fn))"),
    Source("gradle", r"build\.gradle(\.kts)?", _GRADLE),
    Source("junit", r"junit-platform\.properties|testng\.xml"),
)
_ANY_SOURCE = re.compile("(^|/)({})$".format("|".join(source.files for source in SOURCES)))

# These are matched against keys, or against an option among a runner's default options.
_HARMLESS = re.compile(
    r"(?i)(^|\.)-*("
    # What is printed and stored.
    r"markers|log_\w+|junit_\w+|console_output_style|cache\w*|v+|q+|r[a-z]|tb|colou?rs?|verbose|silent"
    r"|durations|showlocals|format|reporters?|displayName|\$schema|testLogging|reports|description|warning"
    r"|collectCoverage|coverage(Directory|Reporters|Provider)|coverage\.(reporter|provider)|cov(-report)?"
    # What a new test may need in order to run, and what only makes a run stricter.
    r"|minversion|required_plugins|pythonpath|asyncio_\w+|deps|useJUnitPlatform|\w*timeout\w*|slow"
    r"|xfail_strict|strict[-_](markers|config|xfail)|recursive"
    # How the work is spread.
    r"|watch|isolate|n|numprocesses|maxWorkers|forkCount|threadCount|parallel|maxHeapSize|maxParallelForks"
    r")($|[. =])"
)
EXCLUDING = re.compile(r"(?i)ignore|exclu|norecurse|omit|deselect|skip")
INCLUDING = re.compile(
    r"(?i)(^|\.)(testpaths|python_(files|classes|functions)|test(Match|Regex|Dir)|roots|projects|includes?|spec(_\w+)?"
    r"|extension|files|(default-)?members|modules?|default|env_?list|select|pattern|test_files)$"
)
# Lists that start out empty, so that a first entry narrows nothing.
_STARTS_EMPTY = re.compile(r"(^|\.)(members|modules?|default|select)$")
_FILTERING = re.compile(
    r"(?i)^-[km]\b|--co\b|collect-only|--lf|last-failed|grep|tag|pattern|filter|groups|example|\btest$|enabled"
)
_OPTION_KEYS = ("addopts",)


class Setting(NamedTuple):
    runner: str
    key: str
    value: str


def is_configuration(path: str) -> bool:
    return bool(_ANY_SOURCE.search(path))


def settings_of(path: str, content: bytes | None, programs: str = "") -> list[Setting]:
    """What a file tells the runners. `programs` is the text of all commands that the checks run."""
    sources = [
        source
        for source in SOURCES
        if re.search(rf"(^|/)({source.files})$", path) and source.needs in programs
    ]
    found = []
    for key, value in settings_in(path, decode(content)) if sources else ():
        for source in sources:
            if section := re.match(source.section, key[:500]):
                name = key[section.end() :]
                found += [Setting(source.runner, name, part) for part in _parts(source.runner, name, value)]
    return found


def _parts(runner: str, key: str, value: str) -> list[str]:
    """A value as the list that it stands for, so that a move from INI to TOML changes nothing."""
    if runner != "pytest" or key in ("markers", "filterwarnings"):
        return [" ".join(value.split())]
    try:
        words = shlex.split(value[:10_000])
    except ValueError:
        words = value.split()
    if key not in _OPTION_KEYS:
        return words
    options: list[str] = []
    for word in words:
        if word.startswith("-") or not options:
            options.append(word.replace("=", " ", 1))
        else:
            options[-1] += f" {word}"
    return options


def changed_settings(reach: Reach, change: Change) -> Iterator[Finding]:
    programs = " ".join(word for _, words in reach.commands for word in words)
    folders = defaultdict(list)
    for path in sorted(filter(is_configuration, change.paths)):
        folders[re.sub(r"(^|/)(\.cargo|\.mvn|\.config)$", "", posixpath.dirname(path))].append(path)
    for folder, paths in folders.items():
        was = {
            setting: path for path in paths for setting in settings_of(path, change.before(path), programs)
        }
        now = {setting: path for path in paths for setting in settings_of(path, change.after(path), programs)}
        # Where there were no tests, there are none to leave out. Where all is gone, the tests show it.
        is_gone = folder and all(change.after(path) is None for path in paths)
        if was.keys() == now.keys() or is_gone or not (change.held_tests(folder) or _lints(was | now)):
            continue
        keys_before, keys_after = {setting[:2] for setting in was}, {setting[:2] for setting in now}
        for setting in [setting for setting in now if setting not in was][:50]:
            widens = INCLUDING.search(setting.key) and not setting.value.startswith("!")
            if not (widens and (setting[:2] in keys_before or _STARTS_EMPTY.search(setting.key))):
                yield from _report(change, setting, now[setting], is_new=True)
        for setting in [setting for setting in was if setting not in now][:50]:
            is_lifted = INCLUDING.search(setting.key) and setting[:2] not in keys_after
            if _STARTS_EMPTY.search(setting.key) or not (is_lifted or _is_exclusion(setting)):
                yield from _report(change, setting, was[setting], is_new=False)


def _lints(settings: dict[Setting, str]) -> bool:
    return any(source.needs and source.runner == setting.runner for source in SOURCES for setting in settings)


def _is_exclusion(setting: Setting) -> bool:
    return bool(EXCLUDING.search(setting.value if setting.key in _OPTION_KEYS else setting.key)) or (
        setting.key in _OPTION_KEYS and bool(_FILTERING.search(setting.value))
    )


def _report(change: Change, setting: Setting, path: str, is_new: bool) -> Iterator[Finding]:
    runner, key, value = setting
    subject = value if key in _OPTION_KEYS else key
    is_default = (runner, value) in (("cargo", "true"), ("maven", "false"))
    is_selection = _is_exclusion(setting) or INCLUDING.search(key) or _FILTERING.search(subject)
    if (_HARMLESS.search(subject) and "Tags" not in key) or is_default:
        return
    needles = (re.split(r"[. ]", key)[-1], re.split(r"\s", value)[0])
    before, after = change.texts(path)
    old = place_of(path, before, *needles) if needles[0] in before else None
    new = place_of(path, after, *needles) if needles[0] in after else None
    summary = (
        f"{runner}'s {shorten(key) or 'configuration'} {'now has' if is_new else 'lost'} `{shorten(value)}`"
    )
    if old and new and old.text() == new.text():
        old, new = (None, new) if is_new else (old, None)
    yield finding(
        "deselected" if is_selection else "runner", summary, path, setting[:2], (is_new, value), old, new
    )
