"""The mod in the real Claude Code: the band, `/gk` and clean answers. And the loop without it."""

import json
import re
import shutil
from pathlib import Path

import pytest
from harness import held, say, shell, tool, wait_until, write
from harness.hosts.base import NODE_MODULES

from goalkeeper.hosts.claude.install import OLDEST

SOURCE = Path(__file__).parents[3] / "src"
CLAIM = tool("complete", evidence=[{"requirement": 1, "proof": "The file exists."}])
MARKUP = "Keep **stars**, `ticks`, <b>tags</b>, [a](b) and $(touch ran)"


def band(tui):
    """What is drawn from the band's first line down to the input box."""
    found = re.search(r"^◎.*?(?=^─{20})", tui.visible(), re.MULTILINE | re.DOTALL)
    return found[0] if found else ""


def wait_for_band(tui, *texts):
    wait_until(lambda: all(text in band(tui) for text in texts), f"{texts} in the band")


def test_the_band_follows_the_goal_and_gk_answers_during_a_turn(claude):
    thinking = held(shell("echo more >> notes"))
    claude.script(shell("echo some >> notes"), thinking, write("done", ""), CLAIM, say("Finished."))
    tui = claude.tui(columns=120)
    tui.type("/gk")
    tui.wait_for("No goal in this project yet")
    assert band(tui) == ""

    tui.type(f'/gk --check "test -e done" --tokens 2k {MARKUP}')
    thinking.wait()
    wait_for_band(tui, "Active", MARKUP, "of 2k tokens", "━", "✗ test -e done")
    assert MARKUP.replace("<b>", "&lt;b&gt;")[:30] in claude.model.requests[0].new_text
    before = band(tui)
    wait_until(lambda: band(tui) not in (before, ""), "the time to tick")
    claude.cli("budget", "--turns", "7").check()
    wait_for_band(tui, "of 7 turns")

    tui.type("/gk pause")
    wait_for_band(tui, "Paused (by you)", "/gk resume")
    tui.wait_for("Paused (by you). Next: /gk resume")  # the toast
    tui.wait_for("Goal paused (by you)")
    assert tui.is_busy()
    thinking.release()
    tui.wait_until_idle()
    assert len(claude.model.requests) == 2

    tui.goal("status")
    tui.wait_for(f"{MARKUP} Status: Paused")
    tui.type("/gk resume")
    wait_for_band(tui, "Complete (checks passed)", "✓ test -e done")
    tui.wait_for("Goal complete")
    tui.wait_until_idle()
    assert not tui.shows("blocked by hook")
    assert not (claude.project / "ran").exists()
    assert "Status: Paused" not in claude.model.requests[-1].text

    tui.type("Thanks")
    wait_until(lambda: not band(tui), "the band to go")


def test_a_goal_set_during_a_turn_starts_after_it_and_escape_ends_its_first_check(claude):
    chat = held()
    claude.script(chat, write("done", ""), CLAIM, say("Finished."))
    tui = claude.tui()
    tui.type("Hello")
    chat.wait()
    tui.type('/gk --check "test -e done" Create the file')
    tui.wait_for("Queued")
    assert claude.status()["goal"] is None
    chat.release()
    goal = claude.wait_for_status("complete")
    tui.wait_for("Goal complete")
    tui.wait_until_idle()
    assert claude.status()["goal"]["usage"]["requests"] == 3

    for number, command in enumerate(("/goalkeeper:goal", "/gk")):
        marker = claude.project / f"check{number}"
        tui.type(f'{command} --check "echo $$ > {marker.name}; exec sleep 600" Never starts')
        pid = wait_until(lambda: marker.exists() and marker.read_text().strip())  # noqa: B023
        tui.escape()
        wait_until(lambda: not Path("/proc", pid).exists(), "the check to end")  # noqa: B023
        tui.wait_until_idle()
        tui.keys("C-u")
    assert claude.status()["goal"]["id"] == goal["id"]


def test_a_corrupt_state_file_is_named_in_the_band_and_in_the_answer(claude):
    tui = claude.tui()
    tui.goal("--turns 1 Fix it")
    wait_for_band(tui, "Budget limited")
    (damaged := claude.sandbox.root / "damaged").write_text("junk")
    state = damaged.replace(claude.sandbox.state / "state.db")
    wait_for_band(tui, "is corrupt")
    tui.type("/gk resume")
    tui.wait_for("⎿ The state file")
    assert state.read_text() == "junk"


@pytest.mark.parametrize("command", ["/goalkeeper:goal", "/gk"])
def test_each_command_is_answered_cleanly_and_carried_out_once(claude, command):
    runs = claude.sandbox.root / "runs"
    refused = claude.run(f'{command} --check "echo >> {runs}; no-such-program" Fix it')
    assert "can't run" in refused
    assert "blocked by hook" not in refused
    assert (runs.read_text(), claude.model.requests) == ("\n", [])

    claude.script(lambda _: runs.write_text(runs.read_text() + "asked\n") and "Nothing to do.")
    claude.run(f'{command} --check "echo >> {runs}; false" --turns 1 Fix it  ')
    assert runs.read_text().startswith("\n\nasked\n")
    assert claude.model.requests[0].new_text.count("Completion audit") == 1

    appended = claude.run(f"{command} append And this")
    assert "blocked by hook" not in appended
    assert claude.status()["goal"]["objective"].count("And this") == 1
    assert len(claude.model.requests) == 1


def test_a_first_check_may_outlast_the_time_that_a_mods_hook_gets(claude):
    claude.script(CLAIM)
    runs = claude.sandbox.root / "runs"
    claude.goal(f'--check "echo >> {runs}; test $(wc -l < {runs}) -gt 1 || sleep 45" Wait for it')
    assert claude.status()["goal"]["checks"][0]["at_start"] == "passed"
    assert runs.read_text() == "\n\n"  # at the start, and for the claim
    assert claude.status()["goal"]["status"] == "complete"


def leave_out_the_mod(claude):
    plugin = shutil.copytree(SOURCE, claude.sandbox.root / "plugin")
    file = plugin / "goalkeeper/hosts/claude/plugin/hooks.json"
    file.write_text(json.dumps({"hooks": json.loads(file.read_text())["hooks"]}))
    claude.load_plugin(plugin)


def go_back_to_the_oldest(claude):
    [oldest] = NODE_MODULES.glob("claude-oldest-*/claude")
    (claude.sandbox.bin / "claude").unlink()
    (claude.sandbox.bin / "claude").symlink_to(oldest)
    assert OLDEST in claude.sandbox.run("claude", "--version").stdout
    claude.install()


@pytest.mark.no_plugin
@pytest.mark.parametrize("set_up", [leave_out_the_mod, go_back_to_the_oldest])
def test_the_loop_is_whole_without_the_mod(claude, set_up):
    set_up(claude)
    claude.script(say("That's enough."), CLAIM, write("done", ""), CLAIM, say("Finished."))
    claude.goal('--check "test -e done" Create the file')
    goal = claude.status()["goal"]
    assert (goal["status"], goal["usage"]["tokens"]) == ("complete", claude.model.served().tokens)

    thinking = held(shell("echo more >> notes"))
    claude.script(thinking, say("Never asked for."))
    tui = claude.tui()
    tui.goal("Write notes")
    thinking.wait()
    tui.goal("pause")
    thinking.release()
    claude.wait_for_status("paused", "user")
    tui.wait_for("blocked by hook")
    assert (len(claude.model.requests), band(tui)) == (6, "")
