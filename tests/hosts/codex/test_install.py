"""Installing into Codex, and its trust in hooks, which is the user's to give."""

import json
import sys

import pytest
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
