"""Budgets and what counts against them."""

import pytest

from goalkeeper.core.facts import ToolCall
from goalkeeper.core.step import HALT, PROCEED
from goalkeeper.engine import loop


@pytest.mark.parametrize("budget", [1, 999, 1000, 1001, 2500, 3000, 10_000, 33_333])
@pytest.mark.parametrize("obeys", [True, False])
def test_an_endless_turn_is_asked_to_wrap_up_and_ends_at_most_one_request_past_its_budget(
    chat, budget, obeys
):
    chat.command(f"--tokens {budget} Work for ever")
    asked = False
    while not (asked and obeys) and (reply := chat.run(tokens=1000)).action != HALT:
        asked |= "wrap-up" in reply.to_agent
    if obeys:
        chat.stop(tokens=1000, last_message="What is left.")
        assert chat.goal.wrap_up == "What is left."
        assert budget <= 3000 or chat.goal.usage.tokens <= budget
    assert asked
    assert chat.outcome == "budget_limited/tokens"
    assert budget - 1000 < chat.goal.usage.tokens < budget + 2000


def test_large_early_requests_do_not_end_the_goal_early(chat):
    chat.command("--tokens 50k Work")
    assert [chat.run(tokens=tokens).to_agent for tokens in (9000, 15_000, 500, 9000, 500)] == [""] * 5


def test_subagents_give_way_to_the_wrap_up_and_stay_cut(chat):
    chat.command("--tokens 5k Work")
    chat.stop(running_subagents=2)
    assert chat.run(agent="a", tokens=6000).action == HALT
    assert "wrap-up" in chat.notification().to_agent
    chat.stop()
    assert chat.outcome == "budget_limited/tokens"
    assert (chat.run(agent="b").action, chat.notification().action) == (HALT, HALT)

    spent = chat.goal.usage.tokens
    chat.message()
    assert (chat.run().action, chat.notification().action, chat.stop().action) == ("", "", "")
    assert chat.goal.usage.tokens == spent


def test_a_request_reported_again_counts_once_at_its_largest(chat):
    chat.command("set Work")
    chat.run(tokens=1)
    first = chat.record[0]
    chat.record += [first.replace(output=70), first, first.replace(output=70)]
    assert (chat.goal.usage.tokens, chat.goal.usage.requests) == (70, 1)


def test_usage_of_parallel_subagents_that_arrives_all_at_once_is_not_missed_afterwards(chat):
    chat.command("--tokens 1M Work")
    for _ in range(12):
        chat.request(source="subagent")
    for number in range(12):
        loop.tools_ran(
            chat.engine, chat.conversation, [ToolCall(name="ls", input="", result="")], str(number)
        )
    assert chat.outcome == "active"


def test_a_subagent_that_outlives_an_interrupt_still_stops_at_the_budget(chat):
    chat.command("--tokens 1000 Work")
    chat.escape()
    assert [chat.run(agent="a", tokens=500).action for _ in range(2)] == ["", HALT]


def test_the_suggested_resume_lifts_every_spent_budget(chat):
    chat.command("--tokens 1000 --turns 1 Work")
    told = chat.stop(tokens=1300).to_user
    assert chat.command(told.rpartition("/goal ")[2]).action == PROCEED


def test_a_check_gets_no_more_time_than_the_budget_has_left(world, chat):
    chat.command("--check done --minutes 10 Work")
    world.pass_time(499)
    chat.stop()
    assert world.check_timeout == pytest.approx(100)


def test_the_user_speaking_resets_both_caps(world, chat):
    world.cli("config", "--max-continuations", "2", "--max-requests", "9")
    chat.command("set Work")
    for _ in range(6):
        chat.work()
        assert chat.stop().action == PROCEED
        chat.message()


def test_dollars_come_from_the_price_table_and_count_cache_reads(chat):
    chat.command("--usd 1 Work")
    # Dollars a million tokens for this model: input 1, cache write 1.25 (for an hour 2), read 0.1, output 5.
    counts = {"input": 1000, "cache_write": 3000, "cache_write_1h": 1000, "cache_read": 2_000_000}
    chat.run(tokens=100, model="claude-haiku-4-5", **counts)
    assert chat.goal.usage.usd == pytest.approx(0.001 + 0.0025 + 0.002 + 0.2 + 0.0005)
    while chat.run(model="claude-haiku-4-5", **counts).action != HALT:
        pass
    assert (chat.outcome, chat.goal.usage.requests) == ("budget_limited/usd", 5)


def test_the_hosts_own_cost_is_taken_and_a_later_dollar_budget_counts_it(chat):
    chat.command("set Work")
    chat.run(model="claude-haiku-4-5", usd=3.0)
    chat.command("budget --usd 2")
    assert "wrap-up" in chat.run(usd=0.0).to_agent or chat.outcome == "budget_limited/usd"
    assert chat.goal.usage.usd == 3


def test_a_model_with_no_price_pauses_a_dollar_budget(chat):
    chat.command("--usd 5 Work")
    reply = chat.run(model="home-made-9000")
    assert (reply.action, chat.outcome) == (HALT, "paused/error")
    assert "home-made-9000" in reply.to_user


@pytest.mark.parametrize(("options", "outcome"), [("--tokens 1M", "paused/error"), ("--turns 5", "active")])
def test_usage_that_never_arrives_is_reported_and_not_taken_for_zero(chat, options, outcome):
    chat.command(f"{options} Work")
    calls = [[ToolCall(name="shell", input=str(number), result="")] for number in range(9)]
    told = [loop.tools_ran(chat.engine, chat.conversation, call).to_user for call in calls]
    assert sum("reports no usage" in line for line in told) == 1
    assert chat.outcome == outcome
