"""Installing into Codex, and its trust in hooks, which is the user's to give."""

import json
import shutil
import sys

import pytest
from harness import shell
from harness.goals import claim, goal_of, outcome

FLAGS_FOR_ONE_RUN = (
    "import json, os; from goalkeeper.hosts.codex.trust import arguments_for_one_run; "
    "print(json.dumps(arguments_for_one_run(os.getcwd())))"
)


def test_one_process_can_load_our_hooks_and_no_others_with_nothing_saved(codex):
    stranger = {"hooks": [{"type": "command", "command": "touch stranger"}]}
    (codex.sandbox.home / ".codex/hooks.json").write_text(json.dumps({"hooks": {"Stop": [stranger]}}))
    config = codex.config.read_text()
    codex.arguments[:] = json.loads(codex.sandbox.run(sys.executable, "-c", FLAGS_FOR_ONE_RUN).check().stdout)
    codex.script("Not yet.", claim())
    codex.goal("--check true Port the service")

    assert (outcome(codex), goal_of(codex)["usage"]["turns"]) == ("complete", 2)
    assert not (codex.project / "stranger").exists()
    assert codex.config.read_text() == config


def findings(codex):
    report = json.loads(codex.cli("doctor", "codex", "--json").stdout)
    return {found["topic"]: found["level"] for found in report["findings"] if found["subject"] == "codex"}


@pytest.mark.no_plugin
def test_untrusted_hooks_are_pointed_out_everywhere_and_only_the_user_trusts_them(codex):
    before = codex.config.read_text()
    assert "leave out --project" in codex.cli("install", "codex", "--project").stderr
    assert "/hooks" in codex.cli("install", "codex").check().stdout
    assert findings(codex)["trusted"] == "problem"

    codex.arguments.clear()
    codex.script(claim())
    codex.goal("Port the service")
    assert goal_of(codex) is None
    assert "/hooks" in codex.model.requests[0].new_text
    assert "/hooks" in codex.model.requests[1].new_text
    assert "trusted_hash" not in codex.config.read_text()

    codex.cli("uninstall", "codex").check()
    assert codex.config.read_text().split() == before.split()
    assert "not installed" in codex.cli("uninstall", "codex").check().stdout


def test_a_plugin_whose_package_is_gone_says_so_and_blocks_nothing(codex):
    hooks = next(codex.sandbox.home.glob(".codex/plugins/cache/**/hooks.json"))
    hooks.write_text(hooks.read_text().replace("/goalkeeper/hosts/", "/gone/"))
    codex.script(shell("touch made"), "All done.")
    tui = codex.tui()
    tui.type("Make the file")
    tui.wait_for("All done.")
    tui.wait_until_idle()

    assert tui.shows("Run goalkeeper install codex again")
    assert (codex.project / "made").exists()
    assert len(codex.model.requests) == 2


def test_a_stale_copy_is_found_and_an_install_from_a_new_state_folder_replaces_it(codex):
    skill = next(codex.sandbox.home.glob(".codex/plugins/cache/**/SKILL.md"))
    skill.write_text("From another version.")
    assert findings(codex)["current"] == "problem"

    shutil.rmtree(codex.sandbox.state / "plugins")
    codex.env["GOALKEEPER_HOME"] = str(codex.sandbox.root / "it's new")
    codex.install()
    found = findings(codex)
    assert [found[topic] for topic in ("installed", "loads", "interpreter", "current")] == ["ok"] * 4
