"""Stalls, and the real work that must not be taken for one."""

from goalkeeper.core.step import HALT, PROCEED, REFUSE


def test_turns_that_only_look_around_get_a_nudge_halfway_and_are_then_stopped(chat):
    chat.command("set Fix it")
    prompts = [chat.run() and chat.stop().to_agent for _ in range(6)]
    assert ["Change approach" in prompt for prompt in prompts] == [False, False, True, True, True, False]
    assert chat.outcome == "blocked/stalled"
    assert chat.command("resume").action == chat.stop().action == PROCEED


def test_what_a_check_writes_is_no_progress_even_in_a_file_that_the_agent_edits(world, chat):
    world.during_check = lambda: world.write("report", str(next(world.numbers)))
    chat.command("--check done Fix it")
    for turn in range(8):
        assert chat.outcome == "active"
        world.write("flip", str(turn % 2))
        chat.run()
        chat.stop()
    assert chat.outcome == "blocked/stalled"

    chat.command("resume")
    for turn in range(8):
        world.write("report", f"real work {turn}")
        world.failure = f"{turn} to go"
        assert chat.stop().action == PROCEED


def test_an_edit_outside_the_root_moves(chat):
    chat.command("set Fix my dotfiles")
    for _ in range(8):
        chat.run(edited="/somewhere/else")
        assert chat.stop().action == PROCEED


def test_what_the_user_changes_during_a_pause_is_no_progress(world, chat):
    world.cli("config", "--stall-limit", "1")
    chat.command("set Fix it")
    chat.stop()
    world.write("mine")
    chat.command("resume")
    chat.stop()
    assert chat.outcome == "blocked/stalled"


def test_answering_the_user_is_no_stall(chat):
    chat.command("set Fix it")
    for _ in range(5):
        chat.message()
        assert chat.stop().action == PROCEED


def test_a_result_that_differs_only_in_timing_is_a_repeat_and_its_secret_is_masked(chat):
    chat.command("set Fix it")
    replies = [chat.run("API_TOKEN=hunter2hunter2 pytest", f"1 failed in 0.{n}s") for n in range(15)]
    assert [number for number, reply in enumerate(replies, 1) if "You have repeated" in reply.to_agent] == [5]
    assert [reply.action for reply in replies[-2:]] == ["", HALT]
    assert "pytest" in chat.goal.detail
    assert "hunter2" not in repr(chat.goal)


def test_a_quiet_command_that_keeps_changing_the_workspace_is_no_repeat(world, chat):
    chat.command("set Migrate everything")
    for number in range(40):
        world.write("schema", str(number))
        assert chat.run("./migrate-next").action == ""


def test_a_cycle_in_which_only_one_call_changes_the_workspace_is_no_repeat(world, chat):
    chat.command("set Migrate everything")
    for number in range(40):
        world.write("schema", str(number))
        assert chat.run("./migrate-next").action == chat.run("pytest").action == ""


def test_a_refused_claim_in_each_turn_does_not_hide_that_the_failures_shrink(world, chat):
    chat.command("--check done Fix it")
    for left in range(20, 0, -1):
        world.failure = f"{left} failed"
        chat.work()
        chat.claim()
        assert chat.stop().action == PROCEED


def test_a_slow_checks_old_output_is_not_given_as_current(world, chat):
    world.check_seconds = 61
    chat.command("--check done Fix it")
    chat.work()
    prompt = chat.stop().to_agent
    assert "when last run" in prompt
    assert world.failure not in prompt


def test_parallel_subagents_do_not_hide_or_fake_a_repeat(chat):
    chat.command("set Fix it")
    assert all(chat.run("cat README", agent=f"helper {n}").action == "" for n in range(20))
    for _ in range(15):
        chat.run(agent="busy")
        reply = chat.run("ls", agent="stuck")
    assert (reply.action, chat.outcome) == (HALT, "blocked/stalled")


def test_blockers_must_come_in_a_row_unless_the_user_just_wrote(chat):
    chat.command("set Deploy it")
    for reports in (True, True, False, True, True):
        if reports:
            assert [chat.tool("block", reason="No key.").action for _ in range(3)] == [REFUSE] * 3
        chat.work()
        chat.stop()
    chat.command("resume")
    chat.message("There is no key.")
    chat.tool("block", reason="No key.")
    assert chat.outcome == "blocked/agent"
