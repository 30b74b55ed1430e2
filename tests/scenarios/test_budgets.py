"""Budgets hold inside a turn, and every request is counted once."""

import itertools

import pytest
from harness import Usage, say, shell, subagent, tool, write
from harness.goals import claim, goal_of, outcome

WRAP_UP = "Done: the parser. Left: the docs."


def endless_turn(wraps_up):
    def step(request, number):
        asked = "Start nothing new" in request.new_text
        return say(WRAP_UP) if asked and wraps_up else shell(f"echo {number} >> notes.txt")

    return (lambda request, number=number: step(request, number) for number in itertools.count())


def test_an_endless_turn_is_warned_and_wraps_up_inside_its_token_budget(host):
    host.model.usage = Usage(input=700, cache_write=200, cache_read=9000, output=100)
    host.script(endless_turn(wraps_up=True))
    host.goal("--tokens 12k Keep taking notes")

    goal = goal_of(host)
    assert outcome(host) == "budget_limited/tokens"
    assert goal["usage"]["tokens"] == host.model.served().tokens <= 12_000
    assert goal["wrap_up"] == WRAP_UP
    assert sum("Budget warning" in request.new_text for request in host.model.requests) == 1


@pytest.mark.needs("forced_stop")
def test_an_agent_that_ignores_the_wrap_up_is_cut_off(host):
    host.model.usage = Usage(input=900, output=100)
    host.script(endless_turn(wraps_up=False))
    host.goal("--tokens 4500 Keep taking notes")

    assert outcome(host) == "budget_limited/tokens"
    assert goal_of(host)["usage"]["tokens"] == host.model.served().tokens <= 6000


def test_the_last_turn_is_told_so_and_resume_needs_room(host):
    host.script(write("a", "1"), say("One."), write("b", "2"), say(WRAP_UP), claim())
    host.goal("--check true --turns 2 Write the files")

    assert (outcome(host), goal_of(host)["wrap_up"]) == ("budget_limited/turns", WRAP_UP)
    assert ["last turn" in request.new_text for request in host.model.requests] == [False, False, True, False]
    assert "No room" in host.cli("resume").stderr
    host.goal("resume --turns 3")
    assert outcome(host) == "complete"
    assert goal_of(host)["usage"]["tokens"] == host.model.served().tokens


def test_without_a_turn_budget_continuations_are_capped(host):
    host.cli("config", "--max-continuations", "2").check()
    host.script([write(f"{number}.txt", "work"), say("More to do.")] for number in range(9))
    host.goal("Write many files")

    assert outcome(host) == "budget_limited/continuations"
    assert goal_of(host)["usage"]["turns"] == 3


@pytest.mark.needs("forced_stop")
def test_without_a_spending_budget_requests_are_capped(host):
    host.cli("config", "--max-requests", "6").check()
    host.script(endless_turn(wraps_up=False))
    host.goal("Keep taking notes")

    assert outcome(host) == "budget_limited/requests"
    assert len(host.model.requests) <= 7


def test_a_time_budget_ends_a_turn(host):
    host.script(shell("sleep 4"), endless_turn(wraps_up=True))
    host.goal("--minutes 3s Keep taking notes")

    assert outcome(host) == "budget_limited/minutes"
    assert len(host.model.requests) <= 2


@pytest.mark.needs("subagents")
def test_a_subagent_is_counted_and_may_not_close_the_goal(host):
    helper = [
        shell("echo looking").using(input=4000, output=1),
        claim(),
        tool("block", reason="Bored."),
        "Done.",
    ]
    host.script(subagent(helper), claim())
    host.goal("--check true Look around")

    assert "Only the main agent" in host.model.requests_from("subagent")[2].new_text
    assert outcome(host) == "complete"
    assert goal_of(host)["usage"]["tokens"] == host.model.served().tokens
