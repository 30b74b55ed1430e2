"""What a person sees in OpenCode's terminal interface."""

import re

from harness import held, say, wait_until, write
from harness.goals import CHECK_SCRIPT, CHECKED, claim, outcome
from harness.hosts.opencode import OpenCodeTui

SIDEBAR_COLUMNS = 42


def sidebar(tui):
    return " ".join(" ".join(line[160 - SIDEBAR_COLUMNS :] for line in tui.visible().splitlines()).split())


def wait_for_panel(tui, pattern):
    __tracebackhide__ = True
    return wait_until(lambda: re.search(pattern, sidebar(tui)), f"{pattern!r} in the sidebar")


def test_the_panel_follows_a_goal_from_its_start_to_its_end(opencode):
    opencode.project.commit(files=CHECK_SCRIPT)
    first, second = held(), held(write("done", ""))
    opencode.script(say("Looking around."), first, second, claim(), say("Finished."))
    tui = opencode.tui()
    tui.goal(f"{CHECKED} --tokens 300k --minutes 30 Create the <b>file</b>")
    first.wait()

    wait_for_panel(tui, r"Goal Create the <b>file</b> Active .*░+ 150 of 300k tokens .*✗ sh check.sh")
    seconds = wait_for_panel(tui, r"(\w+) of 30m")[1]
    wait_for_panel(tui, rf" (?!{seconds})\w+ of 30m")

    tui.keys("C-p")
    tui.wait_for("Commands")
    tui.write("Goal")
    wait_until(lambda: "Switch model" not in tui.visible(), "the palette to be narrowed down")
    tui.keys("Enter")
    tui.wait_for("Next: /goal pause")
    assert tui.shows("turn 1 no progress")
    tui.keys("Escape")
    wait_until(lambda: not tui.shows("Next: /goal pause"), "the dialog to close")

    tui.escape()
    wait_for_panel(tui, r"Paused \(interrupted: next message resumes\)")
    tui.type("Go on.")
    second.wait()
    wait_for_panel(tui, "Active")
    opencode.cli("budget", "--tokens", "400k").check()
    wait_for_panel(tui, "of 400k tokens")

    second.release()
    wait_for_panel(tui, r"Complete \(checks passed\)")
    wait_until(lambda: "Goal Create" not in sidebar(tui) and "✓" not in sidebar(tui), "the panel to clear")


def test_a_narrow_attached_terminal_shows_the_short_form_and_a_toast_for_the_halt(opencode):
    slow = held(say("Nothing to do."))
    opencode.script(slow)
    run = opencode.start_goal("Port the service")
    slow.wait()
    elsewhere = {"GOALKEEPER_HOME": str(opencode.sandbox.root / "nothing")}
    command = ("opencode", "attach", run.server.url, "--session", run.conversation)
    tui = opencode.sandbox.terminal(*command, env=elsewhere, kind=OpenCodeTui, columns=100)
    tui.wait_for("Goal active ·")

    slow.release()
    tui.wait_for("Goal blocked (stalled)")
    tui.wait_for("Goal blocked ·")
    assert outcome(opencode) == "blocked/stalled"
