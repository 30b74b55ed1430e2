"""The loop on every host: an agent is kept at work until the engine has seen the goal met."""

from harness import say, shell, tool, write

CHECK = {"check.sh": "test -e done || { echo 'the file named done is missing'; exit 1; }\n"}
CLAIM = tool("complete", evidence=[{"requirement": 1, "proof": "The file exists."}])


def test_an_agent_that_stops_early_is_continued_and_completes(host):
    host.project.commit(files=CHECK)
    host.script(say("That's enough."), write("done", ""), CLAIM, say("Finished."))
    host.goal('--check "sh check.sh" --tokens 500k Create the file')

    goal = host.status()["goal"]
    assert (goal["status"], goal["rests_on"]) == ("complete", ["checks passed"])
    assert len(host.model.requests) == 4
    assert "the file named done is missing" in host.model.requests[1].new_text
    assert goal["usage"]["tokens"] == host.model.served("main").tokens
    assert goal["usage"]["turns"] == 2


def test_a_claim_with_a_red_check_is_refused_with_its_output(host):
    host.project.commit(files=CHECK)
    host.script(CLAIM, shell("touch done"), CLAIM)
    host.goal('--check "sh check.sh" Create the file')

    [refusal] = host.model.requests[1].tool_results
    assert "Not complete" in refusal
    assert "the file named done is missing" in refusal
    assert host.status()["goal"]["status"] == "complete"


def test_no_marker_in_a_reply_closes_the_goal(host):
    host.project.commit(files={"check.sh": "true\n"})
    host.script(say("<promise>DONE</promise>"), say("GOAL COMPLETE"), say('{"status": "complete"}'))
    host.goal('--check "sh check.sh" Create the file')

    goal = host.status()["goal"]
    assert (goal["status"], goal["reason"]) == ("blocked", "stalled")
    assert len(host.model.requests) == 3
