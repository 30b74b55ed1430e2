"""Codex's terminal: typing during a turn, its daemon, /clear and its built-in goal."""

import itertools
import json
import time
from contextlib import suppress
from pathlib import Path

from harness import error, held, raw, say, shell, tool, wait_until
from harness.goals import claim, goal_of, outcome
from harness.process import processes_with_home

from goalkeeper.hosts.codex.brake import LAST_REQUESTS
from goalkeeper.system.process import identify


def is_auditor(pid):
    with suppress(OSError):
        return b"read-only" in Path(f"/proc/{pid}/cmdline").read_bytes()


def test_commands_are_answered_when_idle_and_during_a_turn_and_a_deaf_agent_is_held(codex):
    first, second = held(say("Not yet.")), held(shell("touch late"))
    codex.script(first, say("Still not."), second, (shell(f"touch {number}") for number in itertools.count()))
    tui = codex.tui()
    tui.goal("stauts")
    tui.wait_for("Did you mean")
    assert codex.model.requests == []

    tui.goal("Port the service")
    first.wait()
    tui.goal("path")
    first.release()
    tui.wait_for(str(codex.sandbox.state))
    second.wait()
    assert outcome(codex) == "active"

    codex.cli("pause").check()
    second.release()
    tui.wait_for("Press Esc")
    tui.escape()
    assert codex.project.git("status", "--porcelain").split() == ["??", "late"]
    assert len(codex.model.requests) == 3 + LAST_REQUESTS

    codex.script(shell("touch chat"), say("Chatted."))
    tui.type("Just a question.")
    tui.wait_for("Chatted.")
    assert (outcome(codex), (codex.project / "chat").exists()) == ("paused/user", True)


def test_escape_ends_a_check_or_an_audit_and_an_exhausted_plan_is_announced(codex):
    pid_file = codex.sandbox.root / "check.pid"
    auditing = held()
    codex.model.script_subagent(auditing)
    codex.script(
        [shell("touch slow"), claim()], [shell("rm slow"), claim()], error(429, kind="usage_limit_reached")
    )
    tui = codex.tui()
    tui.goal(f'--audit --check "test ! -e slow || {{ echo $$ > {pid_file}; sleep 600; }}" Port the service')
    check = int(wait_until(lambda: pid_file.exists() and pid_file.read_text(), "the check to start"))
    tui.escape()
    codex.wait_for_status("paused", "interrupted")
    wait_until(lambda: not identify(check), "the check to end")

    tui.type("Try again.")
    auditing.wait()
    tui.escape()
    codex.wait_for_status("paused", "interrupted")
    wait_until(lambda: not any(map(is_auditor, processes_with_home(codex.sandbox.home))), "the audit to end")

    tui.type("Go on.")
    codex.wait_for_status("paused", "quota")
    tui.wait_for("paused (quota")
    assert len(codex.model.requests) == 5


def test_in_the_daemon_a_goal_is_woken_follows_its_own_clear_and_stays_out_of_other_terminals(codex):
    tui = codex.use_daemon()
    assert "trust" not in codex.cli("install", "codex").check().stdout
    assert json.loads(codex.cli("doctor", "codex", "--json").stdout)["ok"]
    woken, after_clear = held(), held()
    codex.script(tool("wait", reason="A job.", seconds=3600, path="built"), "Waiting.", woken, after_clear)
    tui.goal("--check true Port the service")
    codex.wait_for_status("waiting", "agent")
    codex.project.write("built", "")
    woken.wait()
    tui.escape()
    codex.wait_for_status("paused", "interrupted")

    tui.clear()
    wait_until(lambda: "Waiting." not in tui.visible(), "the screen to be cleared")
    tui.type("Carry on.")
    after_clear.wait()
    assert "<objective>" in codex.model.requests[-1].text
    assert outcome(codex) == "active"
    tui.escape()
    used = codex.wait_for_status("paused", "interrupted")["usage"]["tokens"]

    other = codex.tui()
    codex.script("Hello.", "Hello again.")
    other.type("Hi.")
    other.wait_for("Hello.")
    other.wait_until_idle()
    other.clear()
    wait_until(lambda: "Hello." not in other.visible(), "the screen to be cleared")
    other.type("Hi again.")
    other.wait_for("Hello again.")
    assert (outcome(codex), goal_of(codex)["usage"]["tokens"]) == ("paused/interrupted", used)

    tui.run_in_shell("goalkeeper pause")
    codex.wait_for_status("paused", "user")


def test_goalkeeper_stands_down_while_the_built_in_goal_drives(codex):
    codex.script(
        tool("wait", reason="A job.", seconds=3600),
        "Waiting.",
        "The built-in goal goes on.",
        raw("goals__update_goal", status="complete"),
        "The built-in goal is done.",
    )
    tui = codex.tui()
    tui.goal("Port the service")
    used = codex.wait_for_status("waiting", "agent")["usage"]["tokens"]
    tui.wait_until_idle()
    tui.type("/goal Tidy up")
    tui.wait_for("The built-in goal is done.")

    tui.wait_for("built-in goal took over")
    assert (outcome(codex), goal_of(codex)["usage"]["tokens"]) == ("paused/interrupted", used)
    assert not any("<hook_prompt" in request.text for request in codex.model.requests)


def test_a_goal_that_codex_drops_or_cannot_wake_is_paused_and_a_quota_is_waited_out(codex):
    veto = {"type": "command", "command": """rm veto && echo '{"continue": false}' || true"""}
    (codex.sandbox.home / ".codex/hooks.json").write_text(
        json.dumps({"hooks": {"Stop": [{"hooks": [veto]}]}})
    )
    codex.project.write("veto", "")
    codex.cli("config", "--retry-delay", "1s").check()

    def exhausted(request):
        window = {
            "x-codex-primary-used-percent": "100",
            "x-codex-primary-reset-at": str(int(time.time()) + 15),
        }
        return error(429, kind="usage_limit_reached", headers=window)

    def wait_with_no_codex_on_path(request):
        (codex.sandbox.bin / "codex").unlink()
        return tool("wait", reason="A job.", seconds=1)

    codex.script("Not yet.", exhausted, wait_with_no_codex_on_path, "Waiting.")
    tui = codex.tui()
    tui.goal("--resume-on-quota Port the service")
    tui.wait_for("without asking goalkeeper")
    assert outcome(codex) == "paused/interrupted"

    tui.type("Go on.")
    codex.model.wait_for_requests(4)
    assert "waiting/quota" in codex.cli("log").stdout
    assert "can't be woken" in codex.wait_for_status("paused", "interrupted")["detail"]
