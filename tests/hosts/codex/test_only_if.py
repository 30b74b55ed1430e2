"""The shell in front of Codex's hooks: it spares Python only where Python would do nothing."""

import json
import subprocess

import pytest

from goalkeeper.hosts.codex import plugin
from goalkeeper.hosts.codex.host import TOOL_PREFIX
from goalkeeper.hosts.codex.scratch import DRIVING, HALTED, PRESENT, Scratch

AWKWARD = {"command": 'echo "$HOME" `id` $(id) \\\nEND\n é', "filler": "x" * 200_000}


@pytest.fixture
def passed_on(monkeypatch):
    """What a hook would read, with `cat` in the place of Python."""
    monkeypatch.setattr(plugin, "command_line", lambda program: ["sh", "-c", "cat"])

    def run(event, tool_name):
        payload = json.dumps({"tool_name": tool_name, "tool_input": AWKWARD}, ensure_ascii=False)
        command = plugin.hooks()[event][0]["hooks"][0]["command"]
        done = subprocess.run(command, shell=True, input=payload.encode(), capture_output=True, check=True)
        return json.loads(done.stdout)["tool_input"] if done.stdout else None

    return run


@pytest.mark.parametrize("variable", ["GOALKEEPER_HOME", "XDG_STATE_HOME", "HOME"])
def test_python_starts_for_a_goal_or_for_our_tools(passed_on, tmp_path, monkeypatch, variable):
    for name in ("GOALKEEPER_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, "")
    monkeypatch.setenv(variable, str(tmp_path / "it's [a] földer"))
    Scratch("conversation").write(PRESENT, "yes")
    assert not passed_on("PostToolUse", "Bash")
    assert passed_on("PreToolUse", TOOL_PREFIX + "status") == AWKWARD

    Scratch("conversation").write(DRIVING, "yes")
    assert passed_on("PostToolUse", "Bash") == passed_on("PreToolUse", "create_goal") == AWKWARD
    assert not passed_on("PreToolUse", "Bash")

    Scratch("conversation", "subagent").write(HALTED, "!")
    assert passed_on("PreToolUse", "Bash") == AWKWARD


@pytest.mark.parametrize(
    "missing", ["sys.executable", f"{plugin.__name__}._START", f"{plugin.__name__}._ONLY_IF"]
)
def test_no_missing_file_makes_a_hook_block(tmp_path, monkeypatch, missing):
    monkeypatch.setattr(missing, str(tmp_path / "gone"))
    command = plugin.hooks()["Stop"][0]["hooks"][0]["command"]
    done = subprocess.run(command, shell=True, input=b"{}", capture_output=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_python_decides_where_the_shell_cannot_find_the_state(passed_on, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GOALKEEPER_HOME", "~/state")
    Scratch("conversation").write(DRIVING, "yes")
    assert passed_on("PostToolUse", "Bash") == AWKWARD
