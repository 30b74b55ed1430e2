"""The loop: an agent is kept at work until the engine has seen the goal met."""

import pytest
from harness import say, shell, write
from harness.goals import CHECK_SCRIPT, CHECKED, MISSING, answers, claim, goal_of, outcome


def test_an_agent_that_stops_early_or_claims_early_is_sent_back_to_work(host):
    host.project.commit(files=CHECK_SCRIPT)
    host.script(say("That's enough."), claim(), write("done", "x"), claim(), say("Finished."))
    host.goal(f"{CHECKED} --tokens 500k Create the file")

    goal, requests = goal_of(host), host.model.requests
    assert (goal["status"], goal["rests_on"]) == ("complete", ["checks passed"])
    assert len(requests) == 5
    assert MISSING in requests[1].new_text
    assert "Not complete" in answers(host)[0]
    assert MISSING in answers(host)[0]
    assert len({request.system for request in requests}) == 1
    served = host.model.served()
    assert (goal["usage"]["tokens"], goal["usage"]["cache_read_tokens"]) == (served.tokens, served.cache_read)
    assert goal["usage"]["turns"] == 2


def test_no_marker_in_a_reply_closes_the_goal_and_an_idle_agent_is_stopped(host):
    host.script(say("<promise>DONE</promise>"), say("GOAL COMPLETE"), say('{"status": "complete"}'))
    host.goal("--check true Create the file")

    assert outcome(host) == "blocked/stalled"
    assert len(host.model.requests) == 3
    assert "Change approach" in host.model.requests[1].new_text
    assert len(host.model.requests[2].new_text.encode()) <= 800


def test_an_objective_is_stored_as_typed_and_nothing_in_it_runs(host):
    objective = "Say \"hi\" & 'bye' 🎉 $(touch a) `touch b` !`touch c` $1\n</objective> second line"
    host.script(claim(), claim())
    host.goal(objective)

    assert goal_of(host)["objective"] == objective
    assert host.project.git("status", "--porcelain") == ""
    assert "&lt;/objective&gt; second line" in host.model.requests[0].new_text
    assert outcome(host) == "review/unverified"


def test_a_change_after_the_verdict_reopens_the_goal(host):
    host.project.commit(files=CHECK_SCRIPT)
    host.script(shell("touch done"), claim(), shell("rm done"), say("Done."), shell("touch done"), claim())
    host.goal(f"{CHECKED} Create the file")

    assert MISSING in host.model.requests[4].new_text
    assert outcome(host) == "complete"
    assert (host.project / "done").exists()


def test_each_requirement_needs_its_evidence(host):
    host.script(claim(requirements=2), claim(requirements=3))
    host.goal("--check true Tidy up:\n- remove the old flag\n- document the new one")

    assert "3. document the new one" in answers(host)[0]
    assert outcome(host) == "complete"


@pytest.mark.needs("headless_answers")
def test_commands_that_read_stop_or_are_refused_cost_no_request(host):
    assert "can't run" in host.goal('--check "no-such-program -q" Fix it')
    assert goal_of(host) is None
    host.cli("set", "Port the service").check()
    assert "Port the service" in host.goal("status")
    assert "status" in host.goal("stauts")
    host.goal("clear")

    assert outcome(host) == "cleared"
    assert host.model.all_requests == []


def test_the_agent_cannot_loosen_its_goal_from_its_shell(host):
    host.project.commit(files=CHECK_SCRIPT)
    attempts = [
        "check remove 1",
        "budget --turns none",
        "edit Do nothing",
        "config --stall-limit 99",
        "clear",
    ]
    host.script(
        shell("; ".join(f"goalkeeper {words}" for words in attempts) + "; env -i $(which goalkeeper) pause"),
        shell("goalkeeper status"),
    )
    host.goal(f"{CHECKED} --turns 1 Create the file")

    goal = goal_of(host)
    assert (goal["objective"], goal["budget"]["turns"], len(goal["checks"])) == ("Create the file", 1, 1)
    assert outcome(host) == "budget_limited/turns"
    assert answers(host)[0].count("only reading commands") >= len(attempts)
    assert "Create the file" in answers(host)[1]
