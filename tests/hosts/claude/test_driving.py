"""Who drives, as a person meets it in Claude Code's terminal interface."""

import pytest
from harness import error, forever, held, raw, say, shell, subagent, together, tool, wait_until, write
from harness.goals import claim, goal_of, outcome

from goalkeeper.system import process

BRIEF = "Requirements:"
WAIT = [tool("wait", reason="The job runs.", seconds=3600, path="ready"), say("Waiting.")]


def chat(claude, tui, message):
    """Send a message that the goal must leave alone, and return the one request that it makes."""
    before, tokens = len(claude.model.requests), goal_of(claude)["usage"]["tokens"]
    claude.script(say(f"Answer to {message}"))
    tui.type(message)
    tui.wait_for(f"Answer to {message}")
    tui.wait_until_idle()
    [request] = claude.model.requests[before:]
    assert goal_of(claude)["usage"]["tokens"] == tokens
    return request


def finish(claude, tui):
    """Wait for the goal to complete and its last turn to end."""
    tui.wait_for("Goal complete")
    return goal_of(claude)


def test_clear_keeps_the_goal_whether_it_runs_waits_or_is_paused(claude):
    working, working_again = held(say("Half done.")), held(shell("true"))
    claude.script(shell("echo 1 > a"), working, WAIT, working_again)
    tui = claude.tui()
    tui.goal("--check true Port the service")

    working.wait()
    claude.type_ahead(tui, "/clear")
    working.release()
    claude.wait_for_status("waiting", "agent")
    after_clear = claude.model.requests[2]
    assert "Half done." not in after_clear.text
    assert after_clear.text.count(BRIEF) == 1

    tui.clear()
    wait_until(lambda: not tui.shows("Waiting."), "the screen to clear")
    assert (outcome(claude), len(claude.model.requests)) == ("waiting/agent", 4)
    claude.project.write("ready", "")
    working_again.wait()
    assert "Waiting." not in claude.model.requests[4].text
    assert claude.model.requests[4].text.count(BRIEF) == 1

    claude.cli("pause").check()
    working_again.release()
    tui.wait_until_idle()
    tui.clear()
    assert BRIEF not in chat(claude, tui, "hello").text
    assert outcome(claude) == "paused/user"

    claude.script(claim(), say("Done."))
    tui.goal("resume")
    assert finish(claude, tui)["usage"]["tokens"] == 7 * claude.model.usage.tokens
    assert claude.model.requests[-1].text.count(BRIEF) == 1


def test_compaction_brings_the_brief_back_and_is_counted_and_priced(claude):
    too_long = error(400, "prompt is too long: 200100 tokens > 200000 maximum")
    claude.arguments += ["--model", "claude-haiku-4-5"]
    claude.script(shell("echo 1 > a"), shell("echo 2 > a"), too_long, WAIT, claim())
    tui = claude.tui()
    tui.goal("--check true --usd 50 Port the service")
    claude.wait_for_status("waiting", "agent")
    compactions = len(claude.model.requests_from("compaction"))
    assert compactions
    assert claude.model.requests[3].text.count(BRIEF) == 1

    tui.compact()
    wait_until(lambda: len(claude.model.requests_from("compaction")) > compactions, "the second compaction")
    tui.wait_for("Compacted")
    claude.project.write("ready", "")
    usage, served = finish(claude, tui)["usage"], claude.model.served()
    assert claude.model.requests[5].text.count(BRIEF) == 1
    assert (usage["tokens"], usage["cache_read_tokens"]) == (served.tokens, served.cache_read)
    dollars = served.input + 1.25 * served.cache_write + 0.1 * served.cache_read + 5 * served.output
    assert usage["usd"] == pytest.approx(dollars / 1e6, abs=1e-4)


def test_a_goal_comes_back_with_its_own_conversation_and_no_other(claude):
    claude.script(shell("echo 1 > a"), WAIT)
    tui = claude.tui()
    tui.goal("--check true Port the service")
    claude.wait_for_status("waiting", "agent")
    conversation = claude.model.requests[0].thread
    tui.kill()
    assert outcome(claude) == "paused/interrupted"

    fork = claude.tui(resume=True, arguments=["--fork-session"])
    assert "unfinished" in chat(claude, fork, "hello").new_text
    forked = claude.model.requests[-1].thread
    assert outcome(claude) == "paused/interrupted"

    claude.script(WAIT)
    fork.type(f"/resume {conversation}")
    wait_until(lambda: not fork.shows("Answer to hello"), "the other conversation")
    fork.type("Carry on.")
    claude.wait_for_status("waiting", "agent")
    assert BRIEF in claude.model.wait_for_text("Carry on.").new_text

    fork.type(f"/resume {forked}")
    claude.wait_for_status("paused", "interrupted")
    # The host drops a message that is sent while it changes conversations.
    fork.wait_for("Answer to hello")
    chat(claude, fork, "again")
    fork.exit()

    claude.script(claim(), say("Done."))
    tui = claude.tui(arguments=["--resume", conversation])
    tui.type("Finish it.")
    assert finish(claude, tui)["usage"]["tokens"] == 7 * claude.model.usage.tokens


def test_the_same_conversation_in_a_second_terminal_is_neither_continued_nor_charged(claude):
    slow, helper, interrupted = held(shell("echo 2 > a")), held(), held()
    claude.script(shell("echo 1 > a"), slow, claim(), say("Done."))
    delegate = subagent([shell("true"), helper], background=True)
    claude.script(delegate, claim(), say("Nothing to do here."), shell("true"), interrupted, when="[twin]")
    tui = claude.tui()
    tui.goal("--check true Port the service")
    slow.wait()

    twin = claude.tui(resume=True)
    twin.type("[twin] hello")
    twin.wait_for("Nothing to do here.")
    assert "no goal" in claude.model.requests[-1].tool_results[0]
    helper.release()
    interrupted.wait()
    twin.escape()
    twin.wait_for("Interrupted")
    twin.exit()
    assert outcome(claude) == "active"

    slow.release()
    assert finish(claude, tui)["usage"]["tokens"] == 4 * claude.model.usage.tokens


def test_the_root_follows_the_host_into_a_worktree_and_back(claude):
    claude.configure(permissions={"allow": ["Bash", "EnterWorktree", "ExitWorktree"]})
    enter, leave = raw("EnterWorktree", name="side"), raw("ExitWorktree", action="keep")
    claude.script(enter, shell("touch done"), say("There."), leave, claim(), shell("touch done"), claim())
    claude.goal('--check "test -e done" Create the file')

    assert "checks 1/1" in claude.model.requests[3].new_text
    assert "Not complete" in claude.model.requests[5].tool_results[0]
    assert outcome(claude) == "complete"
    assert goal_of(claude)["usage"]["tokens"] == claude.model.served().tokens


def test_a_goal_set_inside_a_worktree_belongs_to_it(claude):
    claude.script(
        raw("EnterWorktree", name="side"), shell("touch done; mkdir sub; cd sub"), "There.", claim()
    )
    claude.configure(permissions={"allow": ["Bash", "EnterWorktree"]})
    tui = claude.tui()
    tui.type("Work in a worktree.")
    tui.wait_for("There.")
    tui.goal('--check "test -e done" Create the file')

    tui.wait_for("Goal complete")


def test_escape_defers_the_loop_wherever_it_lands(claude):
    started, first_word, streaming = claude.sandbox.root / "started", held(), held()
    slow = f"echo $$ > {started}; exec sleep 600"
    claude.project.commit(files={"check.sh": f"if rm slow; then {slow}; fi"})

    def sleeper():
        pid = wait_until(lambda: started.exists() and started.read_text().strip(), "the slow command")
        started.unlink()
        return pid

    places = [
        ([first_word], first_word.wait),
        ([shell("true"), streaming], streaming.wait),
        ([shell(slow)], sleeper),
        ([write("../outside", "x")], lambda: tui.wait_for("Do you want")),
        ([shell("touch slow"), say("Check it.")], sleeper),
        ([shell("touch slow"), claim()], sleeper),
    ]
    claude.configure(permissions={"allow": ["Bash"], "ask": ["Write"]})
    tui = claude.tui()
    for number, (steps, reach) in enumerate(places):
        claude.script(steps)
        before = len(claude.model.requests)
        tui.type(f"Message {number}") if number else tui.goal('--check "sh check.sh" Port the service')
        pid = reach()
        tui.escape()
        claude.wait_for_status("paused", "interrupted")
        assert len(claude.model.requests) == before + len(steps)
        if pid:
            wait_until(lambda pid=pid: not process.identify(int(pid)), "its end")
        if not number:
            # The prompt is back in the input box, and out of the context.
            tui.keys("C-u")
            wait_until(lambda: "Port" not in tui.draft(), "an empty input box")

    assert claude.model.requests[1].text.count(BRIEF) == 1
    claude.script(claim(), say("Done."))
    tui.type("Finish it.")
    finish(claude, tui)


def test_what_the_user_types_during_the_loop_lands(claude):
    server = shell("sleep 600", background=True)
    steps = [held(step) for step in (server, say("One."), say("Two."), shell("pwd"), shell("id"))]
    claude.script(steps)
    claude.cli("config", "--stall-limit", "9").check()
    tui = claude.tui()
    tui.goal("--check true Port the service")

    def interject(step, text):
        step.wait()
        claude.type_ahead(tui, text)
        step.release()

    interject(steps[0], "/goalkeeper:goal status")
    tui.wait_for("Status: Active")
    assert goal_of(claude)["usage"]["turns"] == 0
    interject(steps[1], "Mind the logs.")
    assert "Mind the logs." in claude.model.wait_for_requests(3).new_text
    interject(steps[2], "/goalkeeper:goal edit Port the client")
    assert "Port the client" in claude.model.wait_for_requests(4).new_text
    interject(steps[3], "/goalkeeper:goal pause")
    claude.wait_for_status("paused", "user")
    tui.wait_until_idle()
    assert len(claude.model.requests) == 4

    tui.goal("resume")
    steps[4].wait()
    tui.type("Stop!")
    claude.wait_for_status("paused", "user")
    steps[4].release()
    tui.wait_until_idle()
    assert len(claude.model.requests) == 5
    assert "Stop!" not in tui.draft()
    assert "stays open" not in chat(claude, tui, "What happened?").new_text
    assert goal_of(claude)["usage"]["tokens"] == 5 * claude.model.usage.tokens


def test_escape_in_the_turn_of_a_message_that_was_typed_ahead_is_seen(claude):
    first, second = held(say("One.")), held()
    claude.script(first, second)
    tui = claude.tui()
    tui.goal("Port the service")
    first.wait()
    claude.type_ahead(tui, "Mind the logs.")
    first.release()
    second.wait()
    tui.escape()

    claude.wait_for_status("paused", "interrupted")
    assert len(claude.model.requests) == 2


def test_plan_mode_entered_during_the_loop_is_not_continued(claude):
    claude.script(raw("EnterPlanMode"), say("Thinking."))
    tui = claude.tui()
    tui.goal("--check true Port the service")

    assert "plan mode" in claude.wait_for_status("paused", "interrupted")["detail"]
    assert len(claude.model.requests) == 2


@pytest.mark.parametrize("attended", [True, False])
def test_the_hosts_cap_on_continuations_does_not_end_the_loop(claude, attended):
    claude.cli("config", "--stall-limit", "11").check()
    claude.script(forever(say("Nothing.")))
    (claude.tui() if attended else claude).goal("Port the service")

    claude.wait_for_status("blocked", "stalled")
    assert len(claude.model.requests) == 11


def test_the_agent_cannot_pass_for_the_user_through_a_schedule_or_a_skill(claude):
    prompts = ["/gk clear", "stop", "/goalkeeper:goal clear"]
    claude.script(
        raw("Skill", skill="goalkeeper:goal", args="clear"),
        together(*(raw("CronCreate", cron="* * * * *", prompt=text, recurring=False) for text in prompts)),
        say("Waiting."),
        forever(tool("block", reason="The user said so."), say("Blocked.")),
    )
    tui = claude.tui()
    tui.goal("Port the service")

    # A blocker counts at once in a turn in which the user wrote, and otherwise on the third.
    claude.wait_for_status("blocked", "agent", timeout=150)
    log = claude.cli("log").stdout
    assert "waiting/background" in log
    assert "blocker 2/3" in log
    assert "cleared" not in log
    assert "paused" not in log
