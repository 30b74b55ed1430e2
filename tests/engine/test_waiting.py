"""Waits, outages, quota and the clock."""

import pytest

from goalkeeper.core.step import HALT, PROCEED, REFUSE
from goalkeeper.engine import conversations, waking

HOUR = 3600


def start_waiting(chat, seconds=600, options=""):
    chat.command(f"--check done {options} Await the job")
    chat.tool("wait", reason="The job runs.", seconds=seconds, path="done")
    assert chat.stop().action == ""


def test_a_wait_wakes_once_when_its_file_appears(world, chat):
    start_waiting(chat)
    assert (chat.outcome, chat.poll()) == ("waiting/agent", None)
    world.write("done")
    assert "done changed" in chat.poll().to_agent
    assert chat.poll() is None


def test_a_wake_up_that_the_host_loses_is_sent_again(world, chat):
    start_waiting(chat)
    world.write("done")
    assert waking.wake_due(chat.engine, chat.conversation)
    assert chat.poll() is None
    assert chat.sleep_until_woken().action == PROCEED


def test_a_wait_is_an_hour_at_most_even_if_the_clock_is_set_back(world, chat):
    start_waiting(chat, seconds=10**9)
    world.now = world.now.replace(wall=world.now.wall - 24 * HOUR)
    world.pass_time(HOUR)
    assert chat.poll().action == PROCEED


@pytest.mark.parametrize("seconds", [0, -1, "soon", None, float("nan"), True])
def test_a_wait_needs_a_length(chat, seconds):
    chat.command("set Await the job")
    assert chat.tool("wait", reason="The job runs.", seconds=seconds).action == REFUSE


@pytest.mark.parametrize("command", ["pause", "clear", "set Something else"])
def test_a_wake_up_on_its_way_does_nothing_once_the_goal_is_paused_cleared_or_replaced(world, chat, command):
    start_waiting(chat)
    world.pass_time(600)
    assert waking.wake_due(chat.engine, chat.conversation)
    chat.command(command)
    reply = waking.woken(chat.engine, chat.conversation, ours=True)
    assert reply.action != PROCEED
    assert not reply.to_agent


def test_a_question_during_a_wait_leaves_the_wait_standing(chat):
    start_waiting(chat)
    chat.message()
    assert (chat.stop().action, chat.outcome) == ("", "waiting/agent")


def test_new_work_during_a_wait_ends_it(chat):
    start_waiting(chat)
    chat.message("Don't wait. Do the docs.")
    chat.work()
    assert chat.stop().action == PROCEED


def test_six_hours_of_waiting_that_move_nothing_block_the_goal(chat):
    chat.command("set Await the job")
    for _ in range(7):
        assert chat.outcome == "active"
        chat.tool("wait", reason="The job runs.", seconds=HOUR - 60)
        chat.stop()
        reply = chat.sleep_until_woken()
    assert (reply.action, chat.outcome) == (HALT, "blocked/stalled")


def test_a_time_budget_cuts_a_wait_short(chat):
    start_waiting(chat, seconds=HOUR, options="--minutes 10")
    assert "wrap-up" in chat.sleep_until_woken().to_agent
    chat.stop()
    assert chat.outcome == "budget_limited/minutes"
    assert chat.goal.usage.seconds < 605


def test_only_a_wake_up_that_the_agent_scheduled_is_waited_for(world, chat):
    chat.command("set Await the job")
    assert chat.stop(next_wake_up=world.now.wall + 60).action == PROCEED


def test_retries_double_up_to_a_quarter_hour_and_end_after_six_hours(world, chat):
    chat.command("--turns 2 Fix it")
    delays = []
    while chat.fail() and chat.outcome == "waiting/retry":
        delays.append(chat.goal.wake.at.wall - world.now.wall)
        assert chat.sleep_until_woken().action == PROCEED
    assert delays[:7] == [30, 60, 120, 240, 480, 900, 900]
    assert 6 * HOUR <= sum(delays) < 6 * HOUR + 900
    assert (chat.outcome, chat.goal.usage.turns) == ("paused/error", 0)
    chat.message()
    assert chat.outcome == "active"


def test_a_reply_ends_an_outage(world, chat):
    chat.command("set Fix it")
    for _ in range(3):
        chat.fail()
        assert chat.goal.wake.at.wall - world.now.wall == 30
        chat.sleep_until_woken()
        chat.work()


def test_an_exhausted_plan_pauses_until_the_host_resumes(chat):
    chat.command("set Fix it")
    assert chat.fail("quota").alert
    assert chat.outcome == "paused/quota"
    conversations.host_resumed(chat.engine, chat.conversation)
    assert chat.outcome == "active"


def test_minutes_leave_out_quota_waits_sleep_and_time_after_an_interrupt(world, chat):
    chat.command("--resume-on-quota --minutes 5 Fix it")
    world.pass_time(10)
    chat.fail("quota", resets_at=world.now.wall + 5 * HOUR)
    world.pass_time(4 * HOUR)
    assert (chat.outcome, chat.poll()) == ("waiting/quota", None)
    assert chat.sleep_until_woken().action == PROCEED
    world.pass_time(8 * HOUR, asleep=True)
    chat.work()
    world.pass_time(20)
    chat.escape()
    world.pass_time(HOUR)
    chat.message()
    assert (chat.outcome, chat.goal.usage.seconds) == ("active", pytest.approx(31))


def test_a_crash_stops_the_clock_at_the_last_event(world, chat):
    chat.command("set Fix it")
    chat.work()
    chat.crash()
    world.pass_time(HOUR)
    assert (chat.outcome, chat.goal.usage.seconds) == ("paused/interrupted", 1)
