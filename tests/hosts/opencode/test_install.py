"""Installing is a guest in the user's configuration."""

import json
import shutil
import sys

import pytest
from harness import say, shell
from harness.goals import claim, outcome

from goalkeeper.core.errors import GoalkeeperError
from goalkeeper.hosts.opencode import install, jsonc

OURS = 'C:\\Zoë\'s "state"/opencode'
CONFIGS = [
    "{}\n",
    '{"model": "a/b"}',
    '{\n  // "plugin": []\n  "plugin": [\n    "a", // first\n    ["b", {"x": [1]}],\n  ],\n}\n',
    '\ufeff{\r\n\t"agent": {"plugin": ["x"]}, /* ] } */\r\n\t"url": "http://a//b,]"\r\n}',
    '{"plugin": [/* none yet */]}',
    '{ // mine\n  "model": "a/b" }',
    '{"plugin": [ // mine\n  "a"]}',
    "{\n  // nothing yet\n}",
]


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "opencode").mkdir()
    return tmp_path / "opencode"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("text", CONFIGS)
def test_adding_changes_only_the_plugins_and_removing_gives_every_byte_back(text):
    before, added = jsonc.load(text), jsonc.add_plugin(text, OURS)

    assert jsonc.load(added) == {**before, "plugin": [OURS, *before.get("plugin", [])]}
    assert jsonc.add_plugin(added, OURS) == added
    assert jsonc.remove_plugin(added, OURS) == text


@pytest.mark.parametrize(
    "plugins", ['"a", "us"', '"a", "us", "b"', '"a", // mine\n "us"', '"us",\n"us",\n"a"']
)
def test_the_plugin_is_removed_wherever_the_user_moved_it(plugins):
    text = f'{{"x": 1, "plugin": [{plugins}]}}'
    rest = jsonc.remove_plugin(text, "us")

    assert jsonc.load(rest) == {
        "x": 1,
        "plugin": [name for name in jsonc.load(text)["plugin"] if name != "us"],
    }
    assert ("// mine" in rest) == ("// mine" in text)


def test_install_twice_and_uninstall_leave_the_users_files_as_they_were(config, goalkeeper_home, tmp_path):
    linked = tmp_path / "dotfiles.json"
    linked.write_text(CONFIGS[2])
    linked.chmod(0o600)
    (config / "opencode.json").symlink_to(linked)
    (config / "opencode.jsonc").write_text('{"model": "a/b"}')
    before = contents(config)

    for _ in range(2):
        install.install(str(goalkeeper_home), None)
    assert len(jsonc.load(linked.read_text())["plugin"]) == 3, "a second list would replace the user's"
    assert len(jsonc.load((config / "tui.json").read_text())["plugin"]) == 1
    assert linked.stat().st_mode & 0o777 == 0o600
    install.uninstall(str(goalkeeper_home), None)
    assert contents(config) == before


@pytest.mark.parametrize("broken", ['{"plugin": ', '{"plugin": "a"}', "[]"])
def test_a_file_that_cannot_be_read_is_named_and_nothing_changes(config, goalkeeper_home, broken):
    (config / "tui.json").write_text(broken)
    with pytest.raises(GoalkeeperError, match=r"tui\.json"):
        install.install(str(goalkeeper_home), None)
    assert contents(config) == {"tui.json": broken.encode()}


@pytest.mark.no_plugin
def test_a_project_install_loads_once_beside_a_global_one_and_doctor_follows_it(opencode):
    def levels():
        findings = json.loads(opencode.cli("doctor", "opencode", "--json").stdout)["findings"]
        return {found["topic"]: found["level"] for found in findings if found["subject"] == "opencode"}

    opencode.cli("install", "opencode", "--project").check()
    assert {
        "installed": "ok",
        "loads": "ok",
        "interpreter": "ok",
        "current": "ok",
    }.items() <= levels().items()
    opencode.cli("install", "opencode", env={"GOALKEEPER_HOME": str(opencode.sandbox.root / "other")}).check()
    opencode.script(claim())
    opencode.goal("--check true Port the service")
    assert (outcome(opencode), len(opencode.model.requests)) == ("complete", 2)
    assert len(json.loads(opencode.cli("list", "--json").stdout)) == 1

    shutil.rmtree(opencode.sandbox.state / "plugins")
    assert levels()["loads"] == "problem"
    opencode.cli("uninstall", "opencode", "--project").check()
    assert not any("plugin" in file.read_text() for file in opencode.project.path.glob(".opencode/*.json"))
    assert levels()["installed"] != "ok"


def test_with_its_python_gone_the_plugin_says_so_and_chat_goes_on(opencode):
    stub = opencode.sandbox.state / "plugins" / "opencode" / "server.js"
    stub.write_text(stub.read_text().replace(sys.executable, "/gone/python"))
    opencode.script(shell("true"), say("Hello."))
    server = opencode.serve()
    session = server.post("/session")["id"]

    server.post(f"/session/{session}/command", {"command": "goal", "arguments": "Port the service"})
    server.wait_for_toast("goalkeeper doctor")
    assert not opencode.model.all_requests
    server.say(session, "Hello?")
    opencode.model.wait_for_requests(2)
