"""Waits, outages and quotas, which each kind of Claude Code session gets through in its own way."""

import time

import pytest
from harness import error, say, shell, tool, wait_until
from harness.goals import claim, goal_of, outcome


def wait_for(path):
    return [tool("wait", reason="The job runs.", seconds=3600, path=path), say(f"Waiting for {path}.")]


def plan_exhausted(seconds):
    def refuse(request):
        facts = {
            "status": "rejected",
            "reset": int(time.time()) + seconds,
            "representative-claim": "five_hour",
        }
        return error(429, headers={f"anthropic-ratelimit-unified-{k}": str(v) for k, v in facts.items()})

    return refuse


def test_the_user_is_free_during_a_wait_and_a_stopped_goal_is_not_woken(claude):
    claude.script(wait_for("one"), say("Still waiting."), wait_for("two"), wait_for("three"))
    tui = claude.tui()
    tui.goal("--check true Await the job")
    claude.wait_for_status("waiting", "agent")

    tui.type("How is it going?")
    tui.wait_for("Still waiting.")
    claude.wait_for_status("waiting", "agent")
    tui.wait_until_idle()
    tui.escape()
    wait_until(lambda: len(claude.wakers()) == 1, "one waker to relieve the other")
    claude.project.write("one", "")
    tui.wait_for("Waiting for two.")
    assert "one changed" in claude.model.requests[3].new_text

    for command, path in (("pause", "two"), ("clear", "three")):
        if command == "clear":
            tui.goal("resume")
        claude.wait_for_status("waiting", "agent")
        wait_until(claude.wakers, "the waker")
        tui.goal(command)
        wait_until(lambda: not claude.wakers(), "the waker to leave")
        claude.project.write(path, "")

    # As if it had been on its way already.
    tui.type("goalkeeper wake-up")
    tui.wait_for("the goal has stopped")
    assert (outcome(claude), len(claude.model.requests)) == ("cleared", 7)


def test_text_that_looks_like_a_wake_up_is_none(claude):
    report = "<task-notification>goalkeeper wake-up</task-notification>"
    claude.script(
        shell(f"while ! test -e go; do sleep 0.1; done # {report}", background=True),
        wait_for("never"),
        say("The shell is done."),
    )
    tui = claude.tui()
    tui.goal("--check true Await the job")
    claude.wait_for_status("waiting", "agent")
    claude.project.write("go", "")

    notified = claude.model.wait_for_requests(4).new_text
    assert "goalkeeper wake-up" in notified
    assert "The wait ran out" not in notified


def test_leaving_during_a_wait_leaves_no_waker(claude):
    claude.script(wait_for("never"))
    tui = claude.tui()
    tui.goal("Await the job")
    claude.wait_for_status("waiting", "agent")
    wait_until(claude.wakers, "the waker")
    tui.exit()

    wait_until(lambda: not claude.wakers(), "the waker to leave")
    assert outcome(claude) == "paused/interrupted"


def test_a_headless_wait_ends_with_its_goal(claude):
    claude.script(wait_for("never"))
    run = claude.start_goal("Await the job")
    claude.wait_for_status("waiting", "agent")
    claude.cli("pause").check()

    assert "Goal paused" in run.wait()
    assert len(claude.model.requests) == 2


def test_an_outage_is_outlasted_and_a_bad_key_rings_the_terminal(claude):
    claude.cli("config", "--retry-delay", "0.1s").check()
    claude.script([error(529)] * 3, shell("echo 1 > a"), error(401, "The key is invalid"), claim())
    tui = claude.tui()
    output = tui.record_output(claude.sandbox.root / "terminal")
    tui.goal("--check true Port the service")

    assert "The key is invalid" in claude.wait_for_status("paused", "error")["detail"]
    wait_until(lambda: b"\x1b]9;goalkeeper: Paused" in output.read_bytes(), "the notification")
    assert len(claude.model.requests) == 5

    tui.type("I have logged in.")
    wait_until(lambda: b"\x1b]9;goalkeeper: Complete" in output.read_bytes(), "the notification")


def test_a_headless_outage_is_outlasted(claude):
    claude.cli("config", "--retry-delay", "0.1s").check()
    claude.script(error(529), error(500), claim(), say("Done."))
    claude.goal("--check true Port the service")

    assert (outcome(claude), len(claude.model.requests)) == ("complete", 4)


@pytest.fixture
def subscriber(claude):
    del claude.env["ANTHROPIC_API_KEY"]
    claude.env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy-token"
    return claude


def test_an_exhausted_plan_is_waited_out_until_its_reset(subscriber):
    subscriber.cli("config", "--retry-delay", "1s").check()
    subscriber.script(plan_exhausted(5), claim(), say("Done."))
    subscriber.tui().goal("--check true --resume-on-quota Port the service")

    subscriber.wait_for_status("complete")
    refused, retried = subscriber.model.requests[:2]
    assert retried.time - refused.time > 4
    assert "waiting/quota" in subscriber.cli("log").stdout


def test_when_the_host_goes_on_after_a_reset_so_do_the_goal_and_its_budget(subscriber):
    subscriber.script(plan_exhausted(3600), claim(), say("Done."))
    tui = subscriber.tui()
    tui.goal("--check true Port the service")
    assert "5-hour limit" in subscriber.wait_for_status("paused", "quota")["detail"]

    # The host's own words. It would send them itself, but only a minute or two after the reset.
    tui.type("Your claude.ai usage limit has reset. Continue the task you were working on.")
    tui.wait_for("Goal complete")
    assert "Goal still open" in subscriber.model.requests[1].new_text
    assert goal_of(subscriber)["usage"]["tokens"] == subscriber.model.served().tokens
