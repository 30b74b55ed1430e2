"""A night unattended: waits, outages and a queue."""

import json

import pytest
from harness import error, forever, held, say, shell, subagent, tool, wait_until, write
from harness.goals import CHECK_SCRIPT, CHECKED, claim, goal_of, outcome

# Hosts that retry by themselves are asked not to take long over it.
OVERLOADED = error(529, "Overloaded", headers={"retry-after-ms": "1"})


def outage(is_over):
    while not is_over():
        yield OVERLOADED


@pytest.mark.needs("waits")
def test_a_wait_for_a_file_costs_no_request_and_wakes_once(host):
    host.project.commit(files=CHECK_SCRIPT)
    host.script(tool("wait", reason="The job runs.", seconds=3600, path="done"), say("Waiting."), claim())
    run = host.start_goal(f"{CHECKED} Await the job")
    host.wait_for_status("waiting", "agent")
    wait_until(lambda: goal_of(host)["usage"]["seconds"] > 3, "some time to pass")
    assert len(host.model.requests) == 2

    host.project.write("done", "")
    run.wait()
    assert outcome(host) == "complete"
    assert len(host.model.requests) == 4


def test_a_background_shell_that_never_ends_does_not_hold_the_goal(host):
    host.script(shell("sleep 600", background=True), say("The server is up."), claim())
    host.start_goal("--check true Start the server")

    host.wait_for_status("complete")


@pytest.mark.needs("background_subagents")
def test_a_running_subagent_is_waited_for(host):
    slow = held(say("Found it."))
    host.script(subagent([slow], background=True), say("Waiting for my helper."), claim())
    run = host.start_goal("--check true Find it")
    host.wait_for_status("waiting", "background")
    assert len(host.model.requests) == 2

    slow.release()
    run.wait()
    assert outcome(host) == "complete"
    assert goal_of(host)["usage"]["tokens"] == host.model.served().tokens


@pytest.mark.needs("retries")
def test_queued_goals_outlast_an_outage_each_inside_its_own_budget(host):
    host.cli("config", "--retry-delay", "1s").check()
    host.cli("set", "--check", "true", "--tokens", "5k", "First job").check()
    host.cli("queue", "--check", "test -e two", "Second job").check()
    host.cli("queue", "--check", "test -e three", "--tokens", "9k", "Third job").check()
    ids = [goal_of(host)["id"], *(goal["id"] for goal in host.status()["queue"])]
    host.script(
        [claim(), say("One done.")],
        outage(lambda: host.cli("log").stdout.count("waiting/retry") >= 2),
        [write("two", "2"), claim(), say("Two done.")],
        [write("three", "3"), claim(), say("Three done.")],
    )
    tui = host.tui()
    tui.goal("resume")

    def goals():
        return [host.status("--goal", goal_id)["goal"] for goal_id in ids]

    wait_until(lambda: goals()[-1]["wrap_up"] == "Three done.", "the last goal to end", timeout=180)
    assert [goal["status"] for goal in goals()] == ["complete"] * 3
    assert [goal["budget"]["tokens"] for goal in goals()] == [5000, 5000, 9000]
    assert [goal["usage"]["tokens"] for goal in goals()] == [300, 450, 450]


@pytest.mark.needs("retries")
def test_an_outage_that_never_ends_pauses_the_goal_and_notifies(host):
    notice = host.sandbox.root / "notice.json"
    host.cli(
        "config", "--retry-delay", "1s", "--retry-for", "3s", "--notify", f"cat > {notice}; exit 1"
    ).check()
    host.script(forever(OVERLOADED))
    host.tui().goal("Fix it")

    assert "Overloaded" in host.wait_for_status("paused", "error")["detail"]
    assert host.cli("log").stdout.count("waiting/retry") == 2
    assert (
        json.loads(wait_until(lambda: notice.exists() and notice.read_text(), "the notifier"))["reason"]
        == "error"
    )


def test_an_error_that_no_retry_cures_pauses_at_once(host):
    host.script(forever(error(401, "The key is invalid")))
    host.goal("Fix it")

    assert outcome(host) == "paused/error"
    assert "waiting" not in host.cli("log").stdout
