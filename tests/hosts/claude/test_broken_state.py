"""A state file that can't be used never traps the conversation, and is never overwritten."""

from harness import held, say, shell
from harness.goals import claim

RUBBISH = b"This is no database.\n" * 300


def test_a_state_file_that_goes_bad_during_the_loop_is_named_once_and_left_alone(claude):
    slow, state = held(shell("true")), claude.sandbox.state / "state.db"
    claude.script(slow, claim(), say("I could not claim it."), say("Still here."))
    tui = claude.tui()
    tui.goal("--check true Port the service")
    slow.wait()
    # In one step, since a file that is empty for a moment passes for a new one.
    rubbish = state.with_name("rubbish")
    rubbish.write_bytes(RUBBISH)
    rubbish.replace(state)
    slow.release()
    tui.wait_for("I could not claim it.")
    tui.type("Hello?")
    tui.wait_for("Still here.")
    tui.wait_until_idle()

    assert tui.screen().count("says: goalkeeper: The state file") == 1
    assert "corrupt" in claude.model.requests[2].tool_results[0]
    assert len(claude.model.requests) == 4
    assert state.read_bytes() == RUBBISH


def test_a_goal_that_cannot_be_saved_is_refused_with_the_cause(claude):
    # Permissions don't stop root, but a file where a folder should be stops anyone.
    claude.env["GOALKEEPER_HOME"] = str(claude.project.write("file", "") / "state")
    refused = claude.goal("Port the service")
    assert "Can't write the state file" in refused
    assert "Not a directory" in refused
    assert not claude.model.requests

    claude.script(shell("true"), say("Still here."))
    assert "Still here." in claude.run("Hello?")
