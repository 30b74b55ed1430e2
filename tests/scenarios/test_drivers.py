"""Who drives: one conversation at a time, and the user outranks the loop."""

import itertools

import pytest
from harness import held, say, shell, wait_until, write
from harness.goals import CHECK_SCRIPT, CHECKED, claim, goal_of, outcome


def test_another_conversation_is_neither_continued_nor_charged_nor_given_the_goal(host):
    slow = held(claim())
    host.script(slow, when="Port the service")
    host.script(say("Four.").using(input=50_000), when="two and two")
    driver = host.start_goal("--check true Port the service")
    slow.wait()

    host.run("What is two and two?")
    host.goal("resume")
    assert len(host.model.requests) == 2
    assert "Port the service" not in host.model.requests[1].text

    slow.release()
    driver.wait()
    assert outcome(host) == "complete"
    assert goal_of(host)["usage"]["tokens"] == host.model.served().tokens - 50_000


def test_after_a_crash_a_new_conversation_takes_over_only_when_asked(host):
    host.project.commit(files=CHECK_SCRIPT)
    slow = held()
    host.script(
        write("notes", "A start."), say("More to do."), slow, say("Hello."), write("done", "x"), claim()
    )
    crashed = host.start_goal(f"{CHECKED} Create the file")
    slow.wait()
    wait_until(lambda: goal_of(host)["usage"]["tokens"] == 300, "the usage to be recorded")
    crashed.kill()
    before = host.wait_for_status("paused", "interrupted")

    host.run("Hello?")
    assert "unfinished goal" in host.model.requests[-1].text
    assert (outcome(host), goal_of(host)["usage"]) == ("paused/interrupted", before["usage"])

    host.goal("resume")
    assert "turn 1 changed notes" in host.model.requests[4].new_text
    assert outcome(host) == "complete"
    assert goal_of(host)["usage"]["tokens"] == 750


@pytest.mark.needs("forced_stop", "resume")
def test_a_pause_from_a_terminal_lands_at_the_next_tool_call_and_chat_is_then_left_alone(host):
    slow = held(shell("echo first"))
    host.script(slow, (shell(f"echo {number}") for number in itertools.count()))
    run = host.start_goal("Count for ever")
    slow.wait()
    host.cli("pause").check()
    slow.release()
    run.wait()
    assert (outcome(host), len(host.model.requests)) == ("paused/user", 1)

    before = goal_of(host)["usage"]
    host.script(shell("echo one"), shell("echo two"), say("Chatted."))
    assert "Chatted." in host.run("Just a question.", resume=run)
    assert (outcome(host), goal_of(host)["usage"]) == ("paused/user", before)


def test_checks_run_at_the_root_wherever_the_agent_goes(host):
    host.project.commit(files={**CHECK_SCRIPT, "sub/file": ""})
    host.script(shell("cd sub && touch ../done"), claim())
    host.goal(f"{CHECKED} Create the file")

    assert outcome(host) == "complete"


def test_plan_mode_is_never_continued(host):
    host.script(say("Here is my plan."))
    tui = host.tui(plan=True)
    tui.goal("Port the service")

    assert "plan mode" in host.wait_for_status("paused", "interrupted")["detail"]
    assert len(host.model.requests) == 1


def test_escape_defers_the_loop_until_the_next_message(host):
    slow = held()
    host.script(slow, say("Going on."), claim())
    tui = host.tui()
    tui.goal("--check true Port the service")
    slow.wait()
    tui.escape()
    host.wait_for_status("paused", "interrupted")
    assert len(host.model.requests) == 1

    tui.type("Use the new client.")
    host.wait_for_status("complete")
