"""`goalkeeper run` on the real hosts, with nothing installed unless a test says so."""

import json
import os
import signal
from contextlib import suppress

import pytest
from harness import error, forever, held, say, shell, tool, wait_until, write
from harness.process import processes_with_home

from goalkeeper.store.store import Store
from goalkeeper.system.process import pid_of

pytestmark = pytest.mark.no_plugin

CHECK = ("--check", "test -e done")
CLAIM = tool("complete", evidence=[{"requirement": 1, "proof": "The file exists."}])
FINISH = [write("done", ""), CLAIM, say("All done.")]
# OpenCode retries by itself first, five times.
OUTAGE = {"claude": 1, "opencode": 6, "codex": 1}
CONFIGURATION = (".claude/settings.json", ".config/opencode/opencode.json", ".codex/config.toml")


def start(host, *words):
    return host.sandbox.start("goalkeeper", "run", "--agent", host.name, *words)


def run(host, *words):
    return start(host, *words).wait()


def goal_of(host):
    return host.status()["goal"]


def ending(host, process):
    goal = goal_of(host)
    return process.returncode, goal["status"], goal["reason"]


def driver_of(host):
    driver = Store(os.fspath(host.sandbox.state)).goal(goal_of(host)["id"]).driver
    assert driver.host == host.name
    return driver


def kill_host(host):
    os.kill(pid_of(driver_of(host).process), signal.SIGKILL)


def configuration(host):
    files = [host.sandbox.home / name for name in CONFIGURATION]
    return {file: file.read_bytes() for file in files if file.exists()}


def test_a_goal_and_its_queue_complete_through_a_wait_an_outage_and_a_kill(host):
    host.cli("config", "--retry-delay", "0.2s").check()
    if host.name == "opencode":
        host.configure(**{"$schema": "https://opencode.ai/config.json"})  # or it adds that by itself
    before, stuck = configuration(host), held()
    host.script(
        say("That's enough."),
        tool("wait", reason="A moment", seconds=1),
        say("Waiting."),
        [error(500, headers={"retry-after-ms": 1})] * OUTAGE[host.name],
        shell("echo before the crash"),
        stuck,
        FINISH,
        write("more", ""),
        CLAIM,
        say("That too."),
    )
    process = host.sandbox.start("goalkeeper", "run", "--json", *CHECK, "Create the file")
    stuck.wait()
    host.cli("queue", "--check", "test -e more", "Create another").check()
    kill_host(host)

    events = [json.loads(line) for line in process.wait().check().stdout.splitlines()]
    goals = [*events[-1]["earlier"], events[-1]["goal"]]
    assert [goal["rests_on"] for goal in goals] == [["checks passed"]] * 2
    assert sum(goal["usage"]["tokens"] for goal in goals) == host.model.served().tokens
    statuses = [e["data"] for e in events if e["event"] == "ledger" and e["kind"] == "status"]
    assert [s["reason"] for s in statuses if s["status"] == "waiting"] == ["agent", "retry", "retry"]
    assert "paused" not in [s["status"] for s in statuses]
    doings = [(e["kind"], e["text"]) for e in events if e["event"] == "agent"]
    assert ("said", "All done.") in doings
    assert any(kind == "tool" and "echo before the crash" in text for kind, text in doings)
    assert len({request.thread for request in host.model.requests}) == 1
    assert configuration(host) == before
    assert host.project.git("status", "--porcelain").split() == ["??", "done", "??", "more"]
    assert processes_with_home(host.sandbox.home) == []


@pytest.mark.timeout(600)
def test_each_way_of_stopping_has_its_exit_code_and_can_be_resumed(host):
    assert run(host, "--agent-arg=--no-such-flag", "Create the file").returncode == 2
    assert host.model.requests == []

    host.script(forever(say("I'd rather not.")))
    assert ending(host, run(host, "Create the file")) == (3, "blocked", "stalled")

    host.script(error(401))
    assert ending(host, run(host)) == (6, "paused", "error")

    host.script(shell(f"echo {n}").using(input=1000) for n in range(100))
    assert ending(host, run(host, "--tokens", "6000")) == (4, "budget_limited", "tokens")
    assert goal_of(host)["usage"]["tokens"] == host.model.served().tokens <= 7000

    host.script(shell("touch started; sleep 600"), forever(held()))
    interrupted = start(host, "--tokens", "none")
    wait_until((host.project / "started").exists, "the agent's command")
    interrupted.send_signal(signal.SIGINT)
    assert ending(host, interrupted.wait()) == (130, "paused", "interrupted")
    assert processes_with_home(host.sandbox.home) == []

    host.script(CLAIM, CLAIM, say("Take my word."))
    assert ending(host, run(host)) == (5, "review", "unverified")

    (host.sandbox.state / "state.db").write_text("This is no database. " * 100)
    assert run(host).returncode == 1


def test_the_time_budget_ends_a_host_that_hangs(host):
    stuck = held()
    host.script(stuck)
    process = start(host, "Create the file")
    stuck.wait()
    host.cli("budget", "--minutes", f"{goal_of(host)['usage']['seconds'] + 2:.0f}s").check()
    assert ending(host, process.wait()) == (4, "budget_limited", "minutes")
    assert processes_with_home(host.sandbox.home) == []


def test_a_restart_resets_no_counter_and_an_installed_plugin_runs_once(host):
    host.install()
    stuck = held()
    host.script(say("No."), say("Still no."), stuck, forever(say("Never.")))
    process = start(host, "Create the file")
    stuck.wait()
    kill_host(host)
    assert ending(host, process.wait()) == (3, "blocked", "stalled")
    assert (len(host.model.requests), goal_of(host)["usage"]["turns"]) == (4, 3)
    assert host.model.requests[0].text.count("<objective>") == 1


def test_a_conversation_that_cannot_be_loaded_gives_way_to_a_new_one(claude):
    def lose_the_transcript(request):
        log = driver_of(claude).log
        kill_host(claude)
        with suppress(FileNotFoundError):
            os.remove(log)
        return say("Too late.")

    claude.script(lose_the_transcript, FINISH)
    run(claude, *CHECK, "Create the file").check()
    assert len({request.thread for request in claude.model.requests}) == 2


def forbid_edits(host):
    """Returns the --agent-arg that allows them again."""
    if host.name == "claude":
        (host.sandbox.home / ".claude" / "settings.json").write_text("{}")
        return "--agent-arg=--permission-mode=acceptEdits"
    if host.name == "opencode":
        host.configure(permission={"edit": "ask"})
        return "--agent-arg=--auto"
    config = host.sandbox.home / ".codex" / "config.toml"
    config.write_text(f'sandbox_mode = "read-only"\n{config.read_text()}')
    return "--agent-arg=--sandbox=workspace-write"


def test_denied_tools_are_reported_with_the_flag_that_allows_them(host):
    flag = forbid_edits(host)
    host.script(write("done", ""), forever(say("I may not write.")))
    denied = run(host, *CHECK, "Create the file")
    assert denied.returncode == 3
    assert flag in denied.stdout
    assert not (host.project / "done").exists()

    host.script(FINISH)
    assert flag not in run(host, flag).check().stdout


def test_hooks_that_will_not_run_are_refused_before_any_request(host):
    if host.name == "claude":
        host.configure(disableAllHooks=True)
    elif host.name == "opencode":
        host.env["OPENCODE_PURE"] = "1"
    else:
        host.configure("[features]\nhooks = false")
    refused = run(host, "Create the file")
    assert (refused.returncode, host.model.all_requests) == (2, [])
    assert "goalkeeper's" in refused.stderr


def test_one_goal_passes_through_all_three_hosts(start_host):
    hosts = [start_host(name) for name in ("claude", "opencode", "codex")]
    for turn, host in enumerate(hosts, 1):
        host.script(write(host.name, "was here\n"), FINISH if turn == 3 else say("Over to you."))
        objective = [*CHECK, "Create the file"] if turn == 1 else []
        assert run(host, "--turns", str(turn), *objective).returncode == (0 if turn == 3 else 4)

    assert "changed claude" in hosts[1].model.requests[0].text
    ledger = json.loads(host.cli("log", "--json").stdout)
    turns = [entry["data"] for entry in ledger if entry["kind"] == "turn"]
    assert [turn["files"][0] for turn in turns] == [host.name for host in hosts]
    assert goal_of(host)["usage"]["tokens"] == sum(host.model.served().tokens for host in hosts)
