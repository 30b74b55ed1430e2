"""A loop that goes nowhere is stopped, and real work never is."""

import pytest
from harness import forever, say, shell, tool, write
from harness.goals import CHECK_SCRIPT, CHECKED, claim, goal_of, outcome


def turns(*commands):
    return [[shell(command), say("Working on it.")] for command in commands]


@pytest.mark.parametrize(
    "commands",
    [["ls"], ["echo a > flip", "echo b > flip"], ["git commit --allow-empty -m work; date +%N"]],
    ids=["harmless", "flip", "empty-commits"],
)
def test_turns_that_reach_nothing_new_are_stopped(host, commands):
    host.script(forever(*turns(*commands)))
    # This check leaves a new file each time, which is no progress of the agent's.
    host.goal('--check "date +%N > last-run; false" Improve things')

    assert outcome(host) == "blocked/stalled"
    assert goal_of(host)["usage"]["turns"] <= 8


@pytest.mark.parametrize("git", [True, False], ids=["git", "no-git"])
def test_real_work_is_never_stopped(host, git):
    host.project = host.sandbox.new_project("work", git=git)
    host.cli("config", "--stall-limit", "1").check()
    commit = "echo more >> notes; git add -A; git commit -m work; true"
    host.script(turns("echo 1 > notes", "echo 2 > notes", "echo more >> notes", commit, commit), claim())
    host.goal("--check true Take notes")

    assert outcome(host) == "complete"


def test_a_new_plan_each_turn_with_the_same_red_check_is_stopped(host):
    host.project.commit(files=CHECK_SCRIPT)
    host.script([write(f"plan-{number}.md", "A plan."), say("Planned.")] for number in range(30))
    host.goal(f"{CHECKED} Create the file")

    goal = goal_of(host)
    assert (outcome(host), goal["usage"]["turns"]) == ("blocked/stalled", 10)
    assert "sh check.sh" in goal["detail"]
    assert "plan-9.md" in goal["detail"]
    assert "Change approach" in host.model.requests[6].new_text


@pytest.mark.needs("forced_stop")
def test_a_cycle_of_two_calls_inside_one_turn_is_stopped(host):
    host.script(forever(shell("echo ping"), shell("echo pong")))
    host.goal("Improve things")

    assert outcome(host) == "blocked/stalled"
    assert "echo ping" in goal_of(host)["detail"]
    assert "echo pong" in goal_of(host)["detail"]
    assert len(host.model.requests) == 30
    assert "You have repeated" in host.model.requests[10].new_text


def test_a_blocker_counts_on_the_third_turn_in_a_row(host):
    host.script(forever(tool("block", reason="I need the API key."), say("Stuck.")))
    host.goal("Deploy the service")

    goal = goal_of(host)
    assert (outcome(host), goal["detail"]) == ("blocked/agent", "I need the API key.")
    assert goal["usage"]["turns"] == 3
