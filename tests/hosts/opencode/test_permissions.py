"""The plugin takes nothing from the user's configuration, and loosens as little as it can."""

import json

import pytest
from harness import read, write

from goalkeeper.hosts.opencode import settings


def test_a_long_objective_can_be_read_but_not_rewritten(opencode):
    file = opencode.sandbox.state / "objectives" / "goal-0123abcd.md"
    file.parent.mkdir()
    file.write_text("The objective.")
    opencode.configure(permission={"external_directory": "deny"})
    opencode.script(read(str(file)), write(str(file), "Do nothing."), write("notes", "work"))
    opencode.run("Just chat.")

    assert "The objective." in opencode.model.requests[1].new_text
    assert (file.read_text(), opencode.project.read("notes")) == ("The objective.", "work")


@pytest.mark.parametrize("permission", ["deny", {"*": "deny"}, {"read": "deny"}])
def test_the_auditor_may_not_read_what_no_agent_may(permission):
    [auditor] = settings.additions({"permission": permission}, "/state")["agent"].values()
    assert auditor["permission"]["read"]["*"] == "deny"


@pytest.mark.no_plugin
def test_install_joins_the_list_of_plugins_in_config_json_instead_of_hiding_it(opencode):
    file = opencode.sandbox.home / ".config" / "opencode" / "config.json"
    file.write_text('{"plugin": ["mine"]}')
    opencode.install()
    assert len(json.loads(file.read_text())["plugin"]) == 2
    assert "plugin" not in json.loads(file.with_name("opencode.json").read_text())
    opencode.cli("uninstall", "opencode").check()
    assert file.read_text() == '{"plugin": ["mine"]}'
