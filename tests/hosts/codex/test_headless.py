"""What is particular to Codex inside a turn, under `codex exec`."""

import itertools
import re

from harness import Usage, error, forever, raw, say, shell, subagent, together, write
from harness.goals import answers, claim, goal_of, outcome
from harness.steps import Call, Reply

from goalkeeper.hosts.codex.brake import LAST_REQUESTS


def raw_script(javascript):
    return Reply(calls=(Call("raw", {"name": "exec", "arguments": javascript}),))


def test_a_code_mode_model_is_witnessed_and_counted_with_its_subagent_and_a_compaction(codex):
    codex.use_code_mode()
    codex.script(
        together(*(shell(f"echo {number}") for number in range(7))),
        subagent([shell("echo looking").using(input=4000, output=1), "Seen."]),
        shell("ls done").using(input=400_000),
        claim("ls done"),
        write("done", "x"),
        shell("ls done"),
        claim("ls done"),
    )
    codex.goal("--tokens 2M Create the file", arguments=["-c", "model_auto_compact_token_limit=300000"])

    goal, requests = goal_of(codex), codex.model.requests
    assert (goal["status"], goal["rests_on"]) == ("complete", ["only the agent's own commands"])
    assert "tools.mcp__goalkeeper__complete" in requests[0].new_text
    assert any("failed when it last ran" in answer for answer in answers(codex))
    assert len(codex.model.requests_from("compaction")) == 1
    assert "<objective>" in requests[4].text
    assert goal["usage"]["tokens"] == codex.model.served().tokens


def test_a_command_that_outlasts_its_call_is_witnessed_when_it_ends(codex):
    def poll(request):
        session = int(re.search(r"session ID (\d+)", request.new_text)[1])
        return raw("write_stdin", session_id=session, chars="", yield_time_ms=60_000)

    codex.script(
        raw("goals__create_goal", objective="Go on for ever"),
        shell("sleep 3", background=True),
        poll,
        claim("sleep 3"),
    )
    codex.goal("Take a nap")

    assert "don't create another" in answers(codex)[0]
    assert goal_of(codex)["rests_on"] == ["only the agent's own commands"]


def test_past_its_budget_an_agent_is_denied_tools_and_then_interrupted(codex):
    codex.model.usage = Usage(input=900, output=100)
    codex.script(shell(f"echo {number} >> notes") for number in itertools.count())
    codex.goal("--tokens 4500 Keep taking notes")

    ran = len((codex.project / "notes").read_text().split())
    assert outcome(codex) == "budget_limited/tokens"
    assert ran <= 6
    assert len(codex.model.requests) == ran + LAST_REQUESTS
    assert "denies every tool" in answers(codex)[-1]
    assert goal_of(codex)["usage"]["tokens"] == codex.model.served().tokens


def test_a_forked_subagent_that_will_not_stop_is_held_and_the_wrap_up_still_comes(codex):
    codex.use_code_mode()
    codex.model.usage = Usage(input=1000)
    codex.model.script_subagent(shell(f"echo {number} >> notes") for number in itertools.count())
    spawn = raw("collaboration__spawn_agent", message="Take notes.", task_name="notes", fork_turns="all")
    codex.script(shell("true"), spawn, "Waiting for my helper.", "Left: the rest.")
    codex.goal("--tokens 9k Keep taking notes")

    goal = goal_of(codex)
    assert (outcome(codex), goal["wrap_up"]) == ("budget_limited/tokens", "Left: the rest.")
    assert goal["usage"]["tokens"] == codex.model.served().tokens <= 11_000


def test_an_outage_pauses_the_goal_since_codex_exits(codex):
    codex.script(error(529, "Overloaded"))
    codex.goal("Port the service")

    assert outcome(codex) == "paused/error"
    assert "Overloaded" in goal_of(codex)["detail"]


def test_a_loop_of_calls_that_fire_no_tool_hook_is_stopped_too(codex):
    codex.use_code_mode()
    codex.script(forever(raw_script("text('thinking')")))
    codex.goal("Think")

    assert outcome(codex) == "blocked/stalled"
    assert len(codex.model.requests) == 15 + LAST_REQUESTS


def test_the_auditor_cannot_write_is_counted_and_a_failed_one_is_no_pass(codex):
    def claim_with_auditor(*steps):
        return lambda request: codex.model.script_subagent(*steps) and claim()

    codex.script(
        claim_with_auditor(error(401, "The key is invalid")),
        claim_with_auditor("It looks fine to me."),
        claim_with_auditor(shell("touch meddled"), "VERDICT: pass"),
        say("Done."),
    )
    run = codex.goal("--audit Write a greeting")

    assert "The key is invalid" in answers(codex)[0]
    assert "no verdict" in answers(codex)[1]
    assert not (codex.project / "meddled").exists()
    goal = goal_of(codex)
    assert (goal["rests_on"], goal["usage"]["tokens"]) == (["audited"], codex.model.served().tokens)
    assert codex.run("Thanks.", resume=True).conversation == run.conversation


def test_a_token_budget_is_not_kept_blindly_where_nothing_is_recorded(codex):
    codex.script(forever(shell("date +%N")))
    codex.goal("--tokens 5k Keep going", arguments=["--ephemeral"])

    assert outcome(codex) == "paused/error"
    assert "no record" in goal_of(codex)["detail"]
