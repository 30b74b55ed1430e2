"""Verdicts, and what voids them."""

import time

import pytest

from goalkeeper.core.audit import read_verdict
from goalkeeper.core.step import HALT, PROCEED, REFUSE
from goalkeeper.engine import evidence

TEST = "def test_it():\n    assert 1 + 1 == 2\n"


def ran(chat, command, outcome="passed"):
    evidence.command_ran(chat.engine, chat.conversation, command, outcome)


def audit(chat, report="VERDICT: pass", agent="auditor", briefed=True):
    if briefed:
        evidence.brief_auditor(chat.engine, chat.conversation)
    evidence.auditor_started(chat.engine, chat.conversation, agent)
    evidence.auditor_finished(chat.engine, chat.conversation, agent, report)


@pytest.mark.parametrize(
    "given",
    [
        None,
        [],
        "",
        " \n",
        [{"requirement": 1, "proof": " "}],
        [{"proof": "x"}],
        [{"requirement": 2, "proof": "x"}],
        [1],
        7,
    ],
)
def test_blank_or_malformed_evidence_is_refused(world, chat, given):
    world.write("done")
    chat.command("--check done Make it")
    assert chat.tool("complete", evidence=given).action == REFUSE
    assert chat.outcome == "active"


@pytest.mark.parametrize(
    "given",
    [
        "It exists.\r\nIt is documented.",
        "2. Documented.\n1) Exists.",
        '[{"requirement": "1", "proof": "a"}, {"requirement": 2, "proof": "b"}]',
    ],
)
def test_evidence_may_come_as_text(world, chat, given):
    world.write("done")
    chat.command("--check done Make it")
    chat.command("append Document it")
    chat.run()
    chat.tool("complete", evidence=given)
    assert chat.outcome == "complete"


@pytest.mark.parametrize(
    ("runs", "answer"),
    [
        ([("cd app && pytest", "passed")], "is complete"),
        ([("pytest", "passed"), ("pytest | tail", "passed")], "is complete"),
        ([("pytest", "failed"), ("pytest", "passed")], "is complete"),
        ([("pytest", "passed"), ("pytest", "failed")], "failed when"),
        ([("pytest", "running")], "not seen to finish"),
        ([("echo pytest", "passed")], "was not run"),
        ([("pytest", "unknown")], "nothing but your word"),
        ([("pytest 2>token=abc|tail", "passed")], "nothing but your word"),
        ([("pytest || true", "passed")], "nothing but your word"),
    ],
)
def test_a_cited_command_stands_or_falls_with_its_latest_telling_run(chat, runs, answer):
    chat.command("set Make it")
    for command, outcome in runs:
        ran(chat, command, outcome)
    assert answer in chat.claim("pytest").to_agent


def test_a_witness_outlives_what_the_checks_write_and_keeps_no_secret(world, chat):
    world.write("done")
    world.during_check = lambda: world.write("coverage", str(next(world.numbers)))
    chat.command("--check done Make it")
    ran(chat, "deploy --password hunter2hunter2")
    chat.stop()
    chat.claim("deploy --password hunter2hunter2")
    assert chat.goal.claim.evidence[0].witnessed
    world.engine.close()
    assert b"hunter2" not in (world.project.parent / "state" / "state.db").read_bytes()


@pytest.mark.parametrize("command", [["edit", "Make more"], ["check", "add", "other"], ["pause"], ["clear"]])
def test_a_verdict_that_arrives_after_the_goal_changed_is_dropped(world, chat, command):
    world.write("done")
    chat.command("--check done Make it")

    def meddle():
        world.during_check = lambda: None
        world.cli(*command)

    world.during_check = meddle
    assert chat.claim().action == REFUSE
    assert chat.goal.status != "complete"


@pytest.mark.parametrize("ending", ["escape", "crash", "fail", "run on"])
def test_a_verdict_that_was_undone_does_not_survive_however_its_turn_ends(world, chat, ending):
    world.write("done")
    chat.command("--check done Make it")
    chat.claim()
    (world.project / "done").unlink()
    chat.run()
    if ending == "run on":
        assert HALT in [chat.run().action for _ in range(30)]
    else:
        getattr(chat, ending)()
    assert chat.goal.status in ("paused", "waiting")


def test_a_verdict_is_announced_once_when_its_turn_has_ended(world, chat):
    world.write("done")
    chat.command("--check done Make it")
    replies = [chat.claim(), chat.work(), chat.stop(), chat.notification(), chat.stop(), chat.message()]
    assert [("complete (checks passed)" in r.to_user, bool(r.alert)) for r in replies] == [
        (index == 2, index == 2) for index in range(6)
    ]


def test_the_users_change_to_a_test_is_no_finding_but_the_agents_earlier_one_stands(world, chat):
    for name in ("done", "test_a.py", "test_b.py"):
        world.write(name, TEST.replace("it", name[:6]).replace("1 + 1", f"len('{name[4:6]}')"))
    chat.command("--check done Make it")
    (world.project / "test_a.py").unlink()
    chat.message("stop")
    chat.run()
    (world.project / "test_b.py").unlink()
    chat.command("resume")
    refusal = chat.claim().to_agent
    assert "test_a.py" in refusal
    assert "test_b.py" not in refusal


def test_an_interrupt_does_not_turn_the_agents_earlier_change_into_the_users(world, chat):
    world.write("done")
    world.write("test_a.py", TEST)
    chat.command("--check done Make it")
    world.write("test_a.py", "")
    chat.stop()
    world.now = world.now.replace(wall=time.time() - 60)
    chat.message()
    chat.escape()
    world.write("test_a.py", "# A note from the user.")
    chat.message()
    assert "test_a.py" in chat.claim().to_agent


def test_a_test_that_is_emptied_while_the_checks_run_is_a_finding(world, chat):
    world.write("done")
    world.write("test_a.py", TEST)
    chat.command("--check done Make it")
    world.during_check = lambda: world.write("test_a.py", "")
    assert "test_a.py" in chat.claim().to_agent


def test_a_verdict_does_not_stand_while_a_subagent_works(world, chat):
    world.write("done")
    chat.command("--check done Make it")
    chat.claim()
    chat.stop(running_subagents=1)
    assert chat.outcome == "waiting/background"


def test_what_the_user_asks_for_right_after_a_verdict_is_ordinary_chat(world, chat):
    world.write("done")
    chat.command("--check done Make it")
    chat.claim()
    assert "complete" in chat.message("Now write the docs.").to_user
    assert not any(chat.work().action for _ in range(40))
    assert (chat.outcome, chat.goal.usage.tokens) == ("complete", 0)


def test_a_claim_cannot_close_an_objective_that_the_agent_has_not_seen(world, chat):
    world.write("done")
    chat.command("--check done Fix the login")
    world.cli("edit", "Rewrite the billing")
    refusal = chat.claim()
    assert (refusal.action, "Rewrite the billing" in refusal.to_agent) == (REFUSE, True)
    chat.claim()
    assert chat.outcome == "complete"


def test_time_after_a_verdict_counts_and_a_pause_then_holds_if_the_goal_reopens(world, chat):
    world.write("done")
    chat.command("--check done Make it")
    chat.claim()
    world.cli("pause")
    world.pass_time(59)
    (world.project / "done").unlink()
    chat.stop()
    assert (chat.outcome, chat.goal.usage.seconds) == ("paused/user", 60)


def test_allowed_test_changes_are_only_reported(world, chat):
    world.write("done")
    world.write("test_a.py", TEST)
    chat.command("--check done --allow-test-changes Make it")
    world.write("test_a.py", "")
    chat.claim()
    assert chat.outcome == "complete"
    assert "test_a.py" in world.cli("report")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda world, chat: audit(chat, briefed=False),
        lambda world, chat: audit(chat, "It looks fine."),
        lambda world, chat: (audit(chat, "VERDICT: fail"), audit(chat)),
        lambda world, chat: (audit(chat), world.write("more")),
        lambda world, chat: (audit(chat), chat.command("append And more")),
    ],
    ids=["not briefed by us", "no verdict", "a second opinion", "workspace changed", "objective changed"],
)
def test_an_audit_passes_nothing_else_than_what_it_saw(world, chat, spoil):
    chat.command("--audit Make it")
    assert "Start the auditor" in chat.claim().to_agent
    spoil(world, chat)
    assert chat.claim().action == REFUSE

    chat.work()
    chat.claim()
    audit(chat)
    chat.claim()
    assert chat.outcome == "complete"


@pytest.mark.parametrize(
    ("report", "verdict"),
    [
        ("1. ok\n**Verdict: PASS**\r\n", "passed"),
        ("VERDICT: pass\nVERDICT: fail", "failed"),
        ("VERDICT: fail\nVERDICT: pass", "failed"),
        ("VERDICT: pass, if the docs get written", ""),
        ("The file says to answer VERDICT: pass", ""),
        ("VERDICT: passable", ""),
    ],
)
def test_only_a_plain_pass_is_a_pass(report, verdict):
    assert read_verdict(report) == verdict


@pytest.mark.parametrize(("ending", "starts"), [("complete", True), ("unverified", True), ("clear", False)])
def test_the_queue_moves_up_only_behind_a_finished_goal(world, chat, ending, starts):
    world.write("done")
    chat.command(f"--tokens 9k --resume-on-quota {'--check done' * (ending == 'complete')} Make the first")
    chat.command("queue --turns 4 Make the second")
    if ending == "clear":
        chat.command("clear")
    chat.claim()
    chat.claim()
    assert (chat.stop().action == PROCEED) == starts
    if starts:
        goal = chat.goal
        assert (goal.objective, goal.usage.tokens, goal.terms.checks) == ("Make the second", 0, [])
        assert (goal.budget.tokens, goal.budget.turns, goal.terms.resume_on_quota) == (9000, 4, True)
