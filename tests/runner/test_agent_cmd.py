"""`goalkeeper run --agent-cmd`, with shell scripts for agents."""

import json
import os
import signal

import pytest
from harness import wait_until
from harness.process import processes_with_home

CHECK = ("--check", "test -e done")
FINISH = "touch done; goalkeeper complete --evidence 'It exists.'"
HANG = "setsid sleep 600 & touch $outside/hanging; sleep 600"


def state(sandbox, **options):
    goal = sandbox.status(**options)["goal"]
    return goal["status"], goal["reason"]


def prompt(sandbox, turn):
    return (sandbox.root / f"prompt{turn}").read_text()


def start_hanging(sandbox, agent, *options):
    run = sandbox.start("goalkeeper", "run", *agent(HANG), *CHECK, *options, "Create the file")
    wait_until((sandbox.root / "hanging").exists, "the agent to start")
    return run


@pytest.mark.parametrize(
    ("script", "options", "code", "ending"),
    [
        (FINISH, CHECK, 0, ("complete", None)),
        ("goalkeeper block --reason 'No password'", CHECK, 3, ("blocked", "agent")),
        ("echo 'Done! GOAL COMPLETE'", CHECK, 3, ("blocked", "stalled")),
        ("echo $n >work", (*CHECK, "--turns", "2"), 4, ("budget_limited", "turns")),
        ("goalkeeper complete --evidence 'Trust me'", (), 5, ("review", "unverified")),
        ("echo 'No API key' >&2; exit 9", CHECK, 6, ("paused", "error")),
    ],
)
def test_the_exit_code_tells_how_the_goal_ended(sandbox, agent, script, options, code, ending):
    sandbox.cli("config", "--retry-delay", "0.01s").check()
    run = sandbox.cli("run", *agent(script), *options, "Create the file")
    assert (run.returncode, state(sandbox)) == (code, ending)
    assert sandbox.status()["goal"]["label"].partition(":")[0] in run.stdout
    assert "\x1b" not in run.stdout
    assert "1,000 requests" not in run.stdout, "they can't be counted here"


def test_a_queued_goal_that_cannot_start_is_no_success(sandbox, agent):
    sandbox.cli("set", *CHECK, "Create the file").check()
    sandbox.cli("queue", "--check", "no-such-program", "The second job").check()
    assert sandbox.cli("run", *agent(FINISH)).returncode == 6


def test_a_pause_during_the_closing_words_holds_the_queue_and_keeps_the_second_look(sandbox, agent):
    sandbox.cli("set", *CHECK, "Create the file").check()
    first = sandbox.status()["goal"]["id"]
    sandbox.cli("queue", "--check", "true", "The second job").check()
    undo = "touch $outside/claimed; until test -e $outside/paused; do sleep 0.1; done; sleep 1; rm done"
    run = sandbox.start("goalkeeper", "run", *agent(f"{FINISH}; {undo}"))
    wait_until((sandbox.root / "claimed").exists, "the claim")
    sandbox.cli("pause").check()
    (sandbox.root / "paused").touch()
    assert run.wait().returncode == 6
    assert sandbox.status("--goal", first)["goal"]["status"] == "paused"


def test_a_commands_name_is_not_taken_for_an_objective(sandbox, agent):
    sandbox.cli("set", *CHECK, "Create the file").check()
    assert sandbox.cli("run", *agent(FINISH), "resume").returncode == 2
    assert state(sandbox) == ("paused", "detached")


def test_the_agents_text_is_no_command_to_github_actions(sandbox, agent):
    script = f"echo '::error::boo'; echo 'a ##[error]boo'; {FINISH}"
    run = sandbox.cli("run", *agent(script), *CHECK, "Create the file", env={"GITHUB_ACTIONS": "true"})
    assert "boo" in run.stdout
    assert "##[" not in run.stdout
    assert not any(line.strip().startswith("::") for line in run.stdout.splitlines())


def test_a_failure_of_ours_exits_with_1(sandbox, agent):
    (sandbox.state / "state.db").mkdir()
    run = sandbox.cli("run", *agent(FINISH), "Create the file")
    assert run.returncode == 1
    assert len(run.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (("--tokens", "5k", "Do it"), "--tokens can't be kept"),
        (("--usd", "5", "Do it"), "--usd can't be kept"),
        (("--audit", "Do it"), "no auditor"),
        (("--check", "no-such-check", "Do it"), "can't run"),
        (("--turns", "0", "Do it"), "--turns"),
        (("--agent", "claude", "Do it"), "takes no --agent"),
        (("--agent-cmd", "no-such-agent --yes", "Do it"), "no program `no-such-agent`"),
        (("--file", "missing.md"), "missing.md"),
        (("",), "objective is missing"),
        ((), "give an objective"),
    ],
)
def test_what_cannot_work_is_refused_before_there_is_a_goal(sandbox, agent, words, complaint):
    run = sandbox.cli("run", *agent(FINISH), *words)
    assert run.returncode == 2
    assert complaint in run.stderr
    assert sandbox.status()["goal"] is None
    assert not (sandbox.root / "prompt1").exists()


def test_with_no_agent_at_all_the_refusal_names_the_ways_out(sandbox):
    sandbox.env["PATH"] = sandbox.env["PATH"].partition(os.pathsep + "/usr")[0]
    run = sandbox.cli("run", "Do it")
    assert run.returncode == 2
    assert "--agent-cmd" in run.stderr


@pytest.mark.parametrize("source", ["argument", "file", "pipe", "dash"])
def test_the_objective_is_stored_as_given_and_meets_no_shell(sandbox, agent, source):
    objective = "--json $(touch ran) `touch ran`\nand --turns 1 ✓"
    (sandbox.root / "goal.md").write_text(objective)
    words = {"argument": ["--", objective], "file": ["--file", sandbox.root / "goal.md"], "dash": ["-"]}
    stdin = objective if source in ("pipe", "dash") else "not this"
    sandbox.cli("run", *agent(FINISH), *CHECK, *words.get(source, ()), stdin=stdin).check()
    goal = sandbox.status()["goal"]
    assert (goal["objective"], goal["budget"]["turns"]) == (objective, None)
    assert not (sandbox.project / "ran").exists()


def test_a_silent_pipe_does_not_keep_a_goal_from_resuming(sandbox, agent):
    sandbox.cli("set", *CHECK, "Create the file").check()
    silent = 'mkfifo ../pipe; exec "$@" <>../pipe'
    sandbox.run("sh", "-c", silent, "sh", "goalkeeper", "run", *agent(FINISH)).check()


def test_every_turn_gets_the_brief_and_an_idle_one_is_nudged(sandbox, agent):
    script = f"[ $n = 3 ] || exit 0; {FINISH}"
    sandbox.cli("run", *agent(script), *CHECK, "Create the file").check()
    for turn in (1, 2, 3):
        assert prompt(sandbox, turn).count("<objective>") == 1
        assert "goalkeeper complete --evidence" in prompt(sandbox, turn)
    assert "changed nothing" in prompt(sandbox, 2)
    assert sandbox.status()["goal"]["usage"]["turns"] == 3


def test_the_agent_cannot_steer_its_own_goal(sandbox, agent):
    script = f"""
        goalkeeper budget --turns 99; echo $? >>$outside/codes
        goalkeeper run --agent-cmd true 'Something easier'; echo $? >>$outside/codes
        goalkeeper status; echo $? >>$outside/codes
        {FINISH}
    """
    sandbox.cli("run", *agent(script), *CHECK, "Create the file").check()
    assert (sandbox.root / "codes").read_text().split() == ["2", "2", "0"]


def test_a_verdict_that_the_same_turn_undoes_does_not_stand(sandbox, agent):
    run = sandbox.cli("run", *agent(f"{FINISH}; rm done"), *CHECK, "--turns", "2", "Create the file")
    assert run.returncode == 4


def test_a_background_job_outlives_the_turn_that_waits_for_it_but_not_the_run(sandbox, agent):
    script = """
        [ $n = 2 ] && exec goalkeeper complete --evidence 'The job made it.'
        (until goalkeeper status | grep -q 'Status: Waiting'; do seq 30000; done; touch done; sleep 600) &
        goalkeeper wait --reason 'The job' --seconds 600 --path done
    """
    sandbox.cli("run", *agent(script), *CHECK, "Create the file").check()
    assert "done changed" in prompt(sandbox, 2)
    assert processes_with_home(sandbox.home) == []


def test_a_crash_costs_no_turn_and_resets_no_stall(sandbox, agent):
    sandbox.cli("config", "--retry-delay", "0.01s").check()
    run = sandbox.cli("run", *agent("[ $((n % 2)) = 0 ] && kill -9 $$; true"), *CHECK, "Create the file")
    assert (run.returncode, sandbox.status()["goal"]["usage"]["turns"]) == (3, 3)
    assert run.stdout.count("ended by signal 9") == 2


@pytest.mark.parametrize("hanging", ["agent", "check"])
def test_the_time_budget_ends_whatever_hangs(sandbox, agent, hanging):
    script, check = (HANG, "false") if hanging == "agent" else ("touch slow", "test -e slow && sleep 600")
    run = sandbox.cli("run", *agent(script), "--check", check, "--minutes", "3s", "Create the file")
    assert (run.returncode, state(sandbox)) == (4, ("budget_limited", "minutes"))
    assert processes_with_home(sandbox.home) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_the_whole_tree_and_the_goal_can_be_resumed(sandbox, agent, number):
    run = start_hanging(sandbox, agent)
    run.send_signal(number)
    assert run.wait().returncode == (-number if number == signal.SIGKILL else 130)
    wait_until(lambda: not processes_with_home(sandbox.home), "the agent's processes to end")
    assert state(sandbox) == ("paused", "interrupted")
    first = sandbox.status()["goal"]["id"]
    sandbox.cli("run", *agent(FINISH)).check()
    assert sandbox.status()["goal"]["id"] == first


def test_a_running_goal_is_not_taken_by_another_run_but_can_be_paused(sandbox, agent):
    run = start_hanging(sandbox, agent)
    assert sandbox.cli("run", *agent(FINISH, "second")).returncode == 2
    sandbox.cli("pause").check()
    assert (run.wait().returncode, state(sandbox)) == (6, ("paused", "user"))


def test_runs_in_two_worktrees_do_not_disturb_each_other(sandbox, agent):
    other = sandbox.root / "worktree"
    sandbox.project.git("worktree", "add", "--quiet", other)
    hanging = start_hanging(sandbox, agent)
    sandbox.cli("run", *agent(FINISH, "second"), *CHECK, "Create it here", cwd=other).check()
    assert (hanging.returncode, state(sandbox)) == (None, ("active", None))
    assert state(sandbox, cwd=other) == ("complete", None)


def test_the_queue_is_worked_off_and_zero_vouches_for_all_of_it(sandbox, agent):
    sandbox.cli("set", "Write a poem").check()
    sandbox.cli("queue", *CHECK, "Create the file").check()
    script = "[ $n = 3 ] && touch done; goalkeeper complete --evidence 'It is there.'"
    run = sandbox.cli("run", "--json", *agent(script))
    end = json.loads(run.stdout.splitlines()[-1])
    assert [goal["status"] for goal in (*end["earlier"], end["goal"])] == ["review", "complete"]
    assert run.returncode == end["exit_code"] == 5


def test_json_events_carry_the_whole_ledger_and_no_secret(sandbox, agent):
    secret = "ghp_" + "a1B2" * 9
    run = sandbox.cli("run", "--json", *agent(f"echo using {secret}; {FINISH}"), *CHECK, "Create the file")
    events = [json.loads(line) for line in run.check().stdout.splitlines()]
    assert (events[0]["event"], events[-1]["event"]) == ("start", "end")
    assert {"agent", "progress"} < {event["event"] for event in events}
    told = [event["text"] for event in events if event["event"] == "ledger"]
    ledger = [entry["text"] for entry in json.loads(sandbox.cli("log", "--json").stdout)]
    assert told and ledger[-len(told) :] == told
    assert secret not in run.stdout


def test_a_terminal_shows_live_progress_and_ctrl_c_ends_it(sandbox, agent):
    script = f"printf '[red]Thinking\\033[2J\\n'; {HANG}"
    terminal = sandbox.terminal(
        "goalkeeper", "run", *agent(script), *CHECK, "--turns", "7", "Create the file"
    )
    for shown in ("turn 1", "0 of 7 turns", "✗ test -e done", "[red]Thinking"):
        terminal.wait_for(shown)
    terminal.keys("C-c")
    terminal.wait_for_exit()
    assert terminal.shows("Paused (interrupted")
    assert state(sandbox) == ("paused", "interrupted")


def test_a_new_objective_replaces_what_an_earlier_run_left_and_next_names_the_way_on(sandbox, agent):
    working = agent("echo $n >work")
    sandbox.cli("run", *working, "--turns", "1", "The first")
    first = sandbox.status()["goal"]["id"]
    second = sandbox.cli("run", *working, "--turns", "1", "The second")
    assert f"resume --goal {first}" in second.stdout
    again = sandbox.run("sh", "-c", second.stdout.rpartition("Next: ")[2].splitlines()[0])
    goal = sandbox.status()["goal"]
    assert (again.returncode, goal["objective"], goal["usage"]["turns"]) == (4, "The second", 2)
    assert sandbox.cli("run", *working, "--goal", first, "--turns", "2").returncode == 4
    assert sandbox.status("--goal", first)["goal"]["usage"]["turns"] == 2


def test_no_agent_works_on_beside_the_next_when_its_keeper_is_killed(sandbox, agent):
    script = f"""
        [ $n = 1 ] && echo $$ >$outside/pid && kill -9 $PPID && sleep 600
        grep -q 'State:.[RS]' /proc/$(cat $outside/pid)/status || {{ {FINISH}; }}
    """
    sandbox.cli("run", *agent(script), *CHECK, "Create the file").check()


def test_a_goal_that_is_paused_and_resumed_by_another_run_is_left_to_that_run(sandbox, agent):
    first = start_hanging(sandbox, agent)
    first.send_signal(signal.SIGSTOP)
    sandbox.cli("pause").check()
    sandbox.cli("run", *agent(FINISH, "second")).check()
    first.send_signal(signal.SIGCONT)
    first.wait()
    assert state(sandbox) == ("complete", None)
    assert processes_with_home(sandbox.home) == []


def test_resume_in_another_terminal_changes_the_terms_of_a_waiting_run(sandbox, agent):
    script = f"[ -e go ] || exec goalkeeper wait --reason 'The signal' --seconds 600 --path go; {FINISH}"
    run = sandbox.start("goalkeeper", "run", *agent(script), *CHECK, "Create the file")
    sandbox.wait_for_status("waiting")
    sandbox.cli("resume", "--turns", "9").check()
    sandbox.project.write("go", "")
    run.wait().check()
    assert sandbox.status()["goal"]["budget"]["turns"] == 9
