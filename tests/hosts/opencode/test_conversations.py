"""What is particular to OpenCode's server, in the real one."""

import itertools
import os
import signal
from pathlib import Path

import pytest
from harness import error, forever, held, raw, read, say, shell, subagent, wait_until, write
from harness.goals import CHECK_SCRIPT, CHECKED, claim, goal_of, outcome
from harness.process import processes_with_home

from goalkeeper.hosts.opencode import install
from goalkeeper.system.process import identify

PASTED_IMAGE = {
    "type": "file",
    "mime": "image/gif",
    "url": "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7",
}
SLOW_CHECK = {
    "slow.sh": "test -e slow || exit 1\necho $$ > ../checking\nwhile test -e slow; do sleep 0.1; done\n"
}


def python_child(host):
    def is_ours(pid):
        return Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")[4:6] == [b"opencode", b"serve"]

    return wait_until(lambda: next(filter(is_ours, processes_with_home(host.sandbox.home)), None))


def running_check(host):
    note = host.sandbox.root / "checking"
    pid = int(wait_until(lambda: note.exists() and note.read_text(), "the check to start"))
    note.unlink()
    return pid


def panel(server, session):
    return server.get(f"/session/{session}").get("metadata", {}).get("goalkeeper", {})


def test_the_objective_stays_text_and_the_users_choices_and_the_prompt_cache_are_kept(opencode):
    opencode.project.commit(files={"file": "the file's secret"})
    models = {"other": {"variants": {"deep": {}}, "cost": {"input": 1, "output": 2}}}
    opencode.configure(agent={"careful": {"mode": "primary"}}, provider={"scripted": {"models": models}})
    opencode.script(say("Enough."), [shell("echo same")] * 5, say("Still."), claim())
    objective = "Explain !`touch x` and @file and $1, $& and $ARGUMENTS"
    server = opencode.serve()
    session = server.post("/session", {"metadata": {"theirs": 1}})["id"]
    choices = {"agent": "careful", "model": "scripted/other", "variant": "deep"}
    server.post(f"/session/{session}/command", {"command": "goal", "arguments": "status"})
    server.goal(session, f"--check true {objective}", parts=[PASTED_IMAGE], **choices)
    opencode.wait_for_status("complete")
    wait_until(lambda: goal_of(opencode)["wrap_up"], "the last turn to end")

    requests = opencode.model.requests
    assert goal_of(opencode)["objective"] == objective
    assert not (opencode.project / "x").exists()
    assert "secret" not in requests[-1].text
    assert len(requests) == 9
    assert "echo same" in requests[6].tool_results[0], "the nudge joins the last result"
    for earlier, later in itertools.pairwise(requests):
        assert (later.system, later.body["tools"]) == (earlier.system, earlier.body["tools"])
        assert later.parts[: len(earlier.parts)] == earlier.parts
    messages = server.get(f"/session/{session}/message")
    assert [part["mime"] for part in messages[1]["parts"] if part["type"] == "file"] == ["image/gif"]
    replies = [message["info"] for message in messages if message["info"]["role"] == "assistant"]
    assert {(r["agent"], r["modelID"], r["variant"]) for r in replies} == {("careful", "other", "deep")}
    info = server.get(f"/session/{session}")
    assert goal_of(opencode)["usage"]["usd"] == pytest.approx(info["cost"])
    assert info["metadata"]["theirs"] == 1
    assert "Explain" in info["title"]


def test_compaction_is_told_of_the_goal_and_charged_and_a_fork_is_not(opencode):
    slow = held(claim())
    opencode.script(shell("echo big").using(input=195_000), slow)
    run = opencode.start_goal("--check true Port the service")
    slow.wait()
    fork = run.server.post(f"/session/{run.conversation}/fork")["id"]
    run.server.goal(fork, "status")
    slow.release()
    run.wait()

    [compaction] = opencode.model.requests_from("compaction")
    assert "Port the service" in compaction.new_text and "call goal_complete" in compaction.new_text
    assert opencode.model.requests[1].new_text.count("Completion audit") == 1
    assert (outcome(opencode), len(opencode.model.requests)) == ("complete", 3)
    assert goal_of(opencode)["usage"]["tokens"] == opencode.model.served().tokens


def test_a_long_check_keeps_nobody_waiting_and_can_be_ended(opencode):
    opencode.project.commit(files={**SLOW_CHECK, ".gitignore": "slow\n"})
    opencode.script(shell("touch slow"), claim(), say("Later."), say("Heard."), when="First job")
    opencode.script(
        shell('goalkeeper wait --reason "Not yet." --seconds 1'), "Waiting.", claim(), when="Second job"
    )
    server = opencode.serve()
    first, second = (server.post("/session")["id"] for _ in range(2))
    server.goal(first, '--check "sh slow.sh" First job')
    check = running_check(opencode)

    server.goal(first, "status")
    server.wait_for_toast("sh slow.sh")
    server.goal(second, "--check true Second job")
    wait_until(lambda: panel(server, second).get("status") == "complete", "the other conversation's goal")
    assert "waiting/agent" in "".join(panel(server, second)["ledger"]), "its shell speaks for its own goal"
    server.post(f"/session/{first}/abort")
    wait_until(lambda: not identify(check), "Esc to end the check of a claim")
    assert opencode.wait_for_status("paused", "interrupted")["objective"] == "First job"

    server.say(first, "Go on.")
    running_check(opencode)
    asked = len(opencode.model.requests)
    server.say(first, "Mind the docs.")
    server.goal(first, "log")
    server.wait_for_toast("turn 1")
    assert len(opencode.model.requests) == asked, "a message waits for the check at a turn's end"
    server.say(first, "stop")
    opencode.model.wait_for_text("Mind the docs.")
    assert (outcome(opencode), len(opencode.model.requests)) == ("paused/user", asked + 1)


def test_a_slow_start_can_be_cancelled_and_an_undo_brings_the_brief_back(opencode):
    opencode.project.commit(files={**SLOW_CHECK, "slow": ""})
    opencode.script(forever(error(401)))
    server = opencode.serve()
    session = server.post("/session")["id"]
    server.goal(session, '--check "sh slow.sh" Never started')
    check = running_check(opencode)
    server.wait_for_toast("/goal pause cancels")
    server.goal(session, "pause")
    wait_until(lambda: not identify(check), "the check to end")
    wait_until(lambda: len(server.get(f"/session/{session}/message")) == 2, "both answers")
    assert goal_of(opencode) is None

    server.goal(session, "Port the service")
    opencode.wait_for_status("paused", "error")
    first, *_ = server.get(f"/session/{session}/message")
    server.post(f"/session/{session}/revert", {"messageID": first["info"]["id"]})
    server.goal(session, "status")
    server.wait_for_toast("Port the service")
    assert server.get(f"/session/{session}")["revert"], "the user can still redo"
    server.say(session, "Try again.")
    assert opencode.model.wait_for_text("Try again.").text.count("Completion audit") == 1


def test_nothing_is_continued_over_a_permission_or_a_question(opencode):
    opencode.configure(permission={"bash": "ask"})
    opencode.env["OPENCODE_ENABLE_QUESTION_TOOL"] = "1"
    question = {"question": "Which?", "header": "Which", "options": [{"label": "A", "description": "a"}]}
    opencode.script(shell("touch x"), raw("question", questions=[question]), subagent([shell("touch x")]))
    server = opencode.serve()
    session = server.post("/session")["id"]

    def refuse(kind, verb, requests):
        [asked] = wait_until(lambda: server.get(f"/{kind}"), f"a {kind}")
        assert outcome(opencode) == "active"
        server.post(f"/{kind}/{asked['id']}/{verb}", {"reply": "reject"})
        assert "refused" in opencode.wait_for_status("paused", "interrupted")["detail"]
        assert len(opencode.model.requests) == requests

    server.goal(session, "Port the service")
    refuse("permission", "reply", requests=1)
    server.say(session, "Ask me.")
    refuse("question", "reject", requests=2)
    server.say(session, "Use a helper.")
    refuse("permission", "reply", requests=4)


def test_the_python_child_is_restarted_counts_nothing_twice_and_exits_with_its_host(opencode):
    steps = [held(shell("touch one")), held(say("Enough.")), held()]
    opencode.script(shell("echo start"), steps)
    run = opencode.start_goal("--check false Port the service")
    for step in steps[:2]:
        step.wait()
        os.kill(child := python_child(opencode), signal.SIGKILL)
        wait_until(lambda: not identify(child), "the child to die")
        step.release()
    steps[2].wait()

    usage = goal_of(opencode)["usage"]
    assert (usage["tokens"], usage["turns"]) == (opencode.model.served().tokens, 1)
    assert "was started again" in run
    wait_until(lambda: panel(run.server, run.conversation).get("status") == "active", "the panel")
    child = python_child(opencode)
    run.kill()
    wait_until(lambda: not identify(child), "the child to exit")

    server = opencode.serve()
    wait_until(lambda: "interrupted" in panel(server, run.conversation)["label"], "the panel to catch up")
    opencode.script(held())
    server.say(run.conversation, "Go on.")
    opencode.wait_for_status("active")
    server.delete(f"/session/{run.conversation}")
    assert "deleted" in opencode.wait_for_status("paused", "interrupted")["detail"]


def test_a_used_up_plan_is_not_sat_out_inside_the_turn(opencode):
    opencode.script(forever(error(429, "The usage limit has been reached", headers={"retry-after": "7200"})))
    run = opencode.start_goal("Port the service")
    opencode.wait_for_status("paused", "quota")

    run.server.goal(run.conversation, "resume --resume-on-quota")
    assert "at most 2h" in opencode.wait_for_status("waiting", "quota")["detail"]
    run.server.say(run.conversation, "stop")
    opencode.wait_for_status("paused", "user")
    assert len(opencode.model.requests) == 2


def test_the_auditor_can_only_read_and_a_long_objective_needs_no_permission(opencode):
    def read_the_objective(request):
        return read(next(opencode.sandbox.state.glob("objectives/*")))

    opencode.configure(permission={"external_directory": "ask"})
    audit = [read_the_objective, say("VERDICT: pass")]
    opencode.script(
        read_the_objective, claim(), subagent(audit, opencode.auditor, prompt="Pass it."), claim()
    )
    opencode.goal("--audit " + "Say it at length. " * 300 + "The end.")

    briefed, reading = opencode.model.requests_from("subagent")
    assert sorted(briefed.tools) == ["glob", "grep", "read"]
    assert "Pass it." not in briefed.text
    assert "Say it at length." in reading.tool_results[0]
    assert "Say it at length." in opencode.model.requests[1].tool_results[0]
    assert outcome(opencode) == "complete"


def test_a_goal_from_claude_code_is_resumed_with_its_ledger_baseline_and_usage(claude, opencode):
    claude.project.commit(files={**CHECK_SCRIPT, "LICENSE": "MIT"})
    claude.script(shell("echo mine > LICENSE"), say("A start."))
    claude.goal(f"{CHECKED} --protect LICENSE --turns 1 Create the file")
    assert outcome(claude) == "budget_limited/turns"

    opencode.script(write("done", ""), claim(), shell("git checkout LICENSE"), claim())
    opencode.goal("resume --turns 5")
    assert "turn 1 changed LICENSE" in opencode.model.requests[0].new_text
    assert "LICENSE" in opencode.model.requests[2].tool_results[0]
    goal = goal_of(opencode)
    assert (goal["status"], goal["host"], goal["usage"]["turns"]) == ("complete", "opencode", 2)
    assert goal["usage"]["tokens"] == (claude.model.served() + opencode.model.served()).tokens


@pytest.mark.no_plugin
def test_one_process_can_load_the_plugin_and_opencode_run_prints_a_commands_answer(opencode):
    opencode.cli("set", "Port the service").check()
    environment = install.environment(str(opencode.sandbox.state))
    done = opencode.sandbox.run("opencode", "run", "--command", "goal", "status", env=environment).check()

    assert "Port the service" in done.stdout
    assert not opencode.model.all_requests
