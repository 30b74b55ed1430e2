"""What `doctor` does with any host, and with the state. Each host's own findings are tested with it."""

import json

import pytest

from goalkeeper.hosts import health


def findings(sandbox, *arguments, **options):
    done = sandbox.cli("doctor", "--json", *arguments, **options)
    answer = json.loads(done.stdout)
    assert done.returncode == (0 if answer["ok"] else 1)
    assert all(finding["fix"] for finding in answer["findings"] if finding["level"] != "ok")
    return {(finding["subject"], finding["topic"]): finding["level"] for finding in answer["findings"]}


def test_one_working_host_is_enough(claude):
    found = findings(claude.sandbox)
    assert (found["claude", "installed"], found["codex", "found"]) == ("ok", "warning")
    assert "No problems found" in claude.cli("doctor").check().stdout
    assert findings(claude.sandbox, "codex")["codex", "found"] == "problem"


@pytest.mark.no_plugin
def test_a_host_without_the_plugin_is_the_problem_when_no_other_has_it(claude):
    problems = [place for place, level in findings(claude.sandbox).items() if level == "problem"]
    assert problems == [("claude", "installed")]
    assert "Fix: Run `goalkeeper install claude`" in claude.cli("doctor").stdout


@pytest.mark.parametrize("intact_bytes", [0, 4096], ids=["no database", "damaged inside"])
def test_a_corrupt_state_file_is_reported_and_left_alone(sandbox, intact_bytes):
    sandbox.cli("set", "Create the file").check()
    assert findings(sandbox)["state", "file"] == "ok"
    state = sandbox.state / "state.db"
    spoiled = state.read_bytes()[:intact_bytes].ljust(state.stat().st_size, b"x")
    state.write_bytes(spoiled)

    assert findings(sandbox)["state", "file"] == "problem"
    assert state.read_bytes() == spoiled


def test_a_state_folder_that_cant_be_made_is_a_problem(sandbox):
    home = sandbox.project.write("file", "") / "state"
    assert findings(sandbox, env={"GOALKEEPER_HOME": str(home)})["state", "file"] == "problem"


def test_an_exposed_file_and_a_fresh_failure_are_warnings(sandbox):
    sandbox.cli("set", "Create the file").check()
    (sandbox.state / "state.db").chmod(0o644)
    (sandbox.state / "goalkeeper.log").write_text("Traceback")
    found = findings(sandbox)
    assert found["state", "private"] == found["state", "log"] == "warning"


@pytest.mark.parametrize(
    ("script", "level", "words"),
    [
        ("echo 'agent 2.9.0 (beta)'", "ok", "(tested)"),
        ("echo 2.11.0", "ok", "newer"),
        ("echo 2.8.99", "warning", "older"),
        ("echo unknown", "warning", "can't tell"),
        ("exit 3", "problem", "failed"),
    ],
)
def test_versions_are_compared_by_number(tmp_path, script, level, words):
    program = tmp_path / "agent"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    finding = health.version(str(program), tested="2.10.0", oldest="2.9.0")
    assert finding.level == level
    assert words in finding.detail
