"""The queue moves up, or says that it didn't. It is never lost."""

import pytest

from goalkeeper.core.step import PROCEED
from goalkeeper.engine import conversations


@pytest.fixture
def line(world, chat):
    world.write("done")
    chat.command("--check done --turns 7 The first")
    chat.command("queue --check done The second")
    chat.command("queue --check done The third")


def finish(chat):
    chat.claim()
    return chat.stop()


def goes_on_to_the_end(chat):
    assert (chat.goal.objective, chat.goal.budget.turns) == ("The second", 7)
    assert finish(chat).action == PROCEED
    assert chat.goal.objective == "The third"


def test_after_a_clear_the_suggested_command_restarts_the_whole_line(line, chat):
    chat.command("clear")
    chat.command(chat.command("queue").to_user.rpartition("/goal ")[2])
    goes_on_to_the_end(chat)


def test_after_an_interrupted_summary_the_user_is_told_and_can_resume(line, chat):
    chat.claim()
    chat.escape()
    assert chat.command("status").to_user.endswith("/goal resume")
    assert "The second" in chat.message().to_user
    chat.command("resume")
    goes_on_to_the_end(chat)


def test_after_a_crash_in_the_summary_a_new_conversation_is_told(world, line, chat):
    chat.claim()
    chat.crash()
    other = world.chat()
    assert "The second" in conversations.opened(world.engine, other.conversation).to_user
    other.command("resume")
    goes_on_to_the_end(other)


@pytest.mark.parametrize("when", ["message", "terminal", "during its first check"])
def test_a_pause_between_two_goals_holds_the_next(world, line, chat, when):
    chat.claim()
    if when == "message":
        chat.message("Stop!")
    elif when == "terminal":
        world.cli("pause")
    else:
        world.during_check = lambda: world.cli("pause")
    assert chat.stop().action != PROCEED
    world.during_check = lambda: None
    chat.command("resume")
    goes_on_to_the_end(chat)


def test_a_goal_in_review_can_be_accepted_while_the_next_one_runs(chat):
    chat.command("set The first")
    chat.command("queue The second")
    chat.claim()
    finish(chat)
    assert "accepted by you" in chat.command("accept").to_user
    assert (chat.goal.objective, chat.outcome) == ("The second", "active")
