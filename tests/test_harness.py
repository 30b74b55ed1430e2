"""The harness itself, against the real hosts with no goalkeeper in them."""

import json
import re
import socket

import pytest
from harness import (
    Usage,
    error,
    forever,
    held,
    network,
    read,
    say,
    shell,
    subagent,
    together,
    tool,
    wait_until,
    write,
)
from harness.process import processes_with_home

pytestmark = pytest.mark.no_plugin

TOY_OPENCODE_PLUGIN = """
export default {id: "toy", async server({client}) { return {
  async config(config) { config.command = {goal: {template: "goal $999999999"}} },
  async "command.execute.before"(input) {
    await client.tui.showToast({body: {message: `Got ${input.arguments}`, variant: "info"}})
  },
  tool: {goal_block: {description: "A toy", args: {reason: {type: "string"}},
                      async execute({reason}) { return `Blocked by ${reason}` }}},
}}}
"""

TOY_MCP_SERVER = """
import json, sys
for message in map(json.loads, sys.stdin):
    params = message.get("params") or {}
    result = {
        "initialize": {"protocolVersion": params.get("protocolVersion"), "capabilities": {"tools": {}},
                       "serverInfo": {"name": "toy", "version": "1"}},
        "tools/list": {"tools": [{"name": "block", "inputSchema": {"type": "object"},
                                  "annotations": {"readOnlyHint": True}}]},
        "tools/call": {"content": [{"type": "text", "text": f"Blocked by {params.get('arguments')}"}]},
    }.get(message["method"], {})
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
"""


def test_tools_run_and_their_results_come_back(host):
    host.project.commit(files={"old.txt": "before\n"})
    host.script(
        together(say("Starting."), write("new.txt", "from the model\n"), shell("echo $((6 * 7))")),
        write("old.txt", "after\n"),
        read("new.txt").using(input=7, output=5),
        lambda request: f"I read it: {'from the model' in request.tool_results[0]}",
    )

    run = host.run("Get going")

    first, second, *_ = host.model.requests
    assert "I read it: True" in run
    assert host.project.read("old.txt") == "after\n"
    assert "Get going" in first.new_text
    assert "Get going" not in second.new_text
    assert "42" in second.tool_results[1]
    assert first.system == second.system != ""
    assert host.model.served() == Usage(input=307, cache_write=60, cache_read=900, output=95)


def test_subagents_follow_their_own_scripts(host):
    host.script(
        together(subagent([shell("touch a"), "Made a."]), subagent([shell("touch b"), "Made b."])),
        "Both are back.",
    )

    host.run("Delegate")

    assert (host.project / "a").exists() and (host.project / "b").exists()
    assert host.model.served("subagent").tokens == 4 * host.model.usage.tokens
    assert "Made a." in host.model.requests[-1].text


def test_conversations_are_resumed_and_scripted_apart(host):
    host.script("Red.", "Still red.", when="apples")
    host.script("Yellow.")

    apples = host.run("Think of apples")

    assert "Yellow." in host.run("Think of lemons")
    assert "Still red." in host.run("And now?", resume=apples)


def test_an_error_ends_the_turn(host):
    host.script(error(401, "Bad key"))

    host.run("Hello")

    assert len(host.model.requests) == 1
    assert host.model.served() == Usage()


def test_a_runaway_is_ended(host):
    host.model.max_requests = 3
    host.script(forever(shell("true"), shell("pwd")))

    host.run("Go on")

    assert "runaway" in host.model.failures[0]
    host.model.failures.clear()


def test_a_killed_host_leaves_nothing_behind(host):
    slow = held()
    host.script(shell("touch started; sleep 600", background=True), slow)
    run = host.start("Start a server")
    slow.wait()
    wait_until((host.project / "started").exists)

    run.kill()
    host.sandbox.close()

    assert host.model.served() == host.model.usage
    assert processes_with_home(host.sandbox.home) == []


def test_a_session_in_the_terminal(host):
    slow = held()
    host.script("First answer.", slow, "After the interrupt.", "After compaction.", "After clearing.")
    tui = host.tui()

    tui.type("Say 'this' $(and) that;\nover two lines 🎯")
    tui.wait_for("First answer.")
    assert "Say 'this' $(and) that;\nover two lines 🎯" in host.model.requests[0].new_text
    tui.wait_until_idle()

    tui.type("Take your time")
    slow.wait()
    wait_until(tui.is_busy)
    tui.escape()
    tui.wait_until_idle()
    tui.type("Again")
    tui.wait_for("After the interrupt.")
    tui.wait_until_idle()

    tui.compact()
    wait_until(lambda: host.model.served("compaction").tokens)
    tui.wait_until_idle()
    tui.type("Carry on")
    tui.wait_for("After compaction.")
    assert "some work was done" in host.model.requests[-1].text
    tui.wait_until_idle()

    tui.clear()
    tui.type("Start afresh")
    tui.wait_for("After clearing.")
    assert "Carry on" not in host.model.requests[-1].text
    assert len(host.model.requests) == 5
    tui.exit()


def test_a_conversation_is_resumed_in_a_new_terminal(host):
    slow = held(say("Released."))
    host.script(slow, "Welcome back.")
    tui = host.tui()
    tui.type("Remember the walrus")
    slow.wait()
    slow.release()
    tui.wait_for("Released.")
    tui.wait_until_idle()
    tui.exit()

    tui = host.tui(resume=True)
    tui.type("What was it?")

    assert "walrus" in host.model.wait_for_text("What was it?").text
    tui.kill()


def test_claude_shows_what_a_plugin_says(claude):
    def answering(output):
        return [{"hooks": [{"type": "command", "command": "echo", "args": [json.dumps(output)]}]}]

    hooks = {
        "Stop": answering({"systemMessage": "Seen at the end"}),
        "UserPromptExpansion": answering({"decision": "block", "reason": "Answered by the hook"}),
    }
    plugin = claude.sandbox.new_project("plugin", git=False)
    plugin.write(".claude-plugin/plugin.json", json.dumps({"name": "goalkeeper"}))
    plugin.write("commands/goal.md", "A toy command.")
    plugin.write("hooks/hooks.json", json.dumps({"hooks": hooks}))
    claude.load_plugin(plugin)

    assert "Answered by the hook" in claude.goal("status")
    tui = claude.tui()
    tui.goal()
    tui.wait_for("Answered by the hook")
    assert claude.model.requests == []
    assert "Seen at the end" in claude.run("Hello")


def test_a_background_subagent_does_not_hold_the_turn(host):
    slow = held()
    host.script(subagent([slow], background=True), "Meanwhile, I'm free.")
    tui = host.tui()

    tui.type("Delegate")

    slow.wait()
    tui.wait_for("Meanwhile, I'm free.")


def test_plan_mode_reaches_the_model(host):
    host.tui(plan=True).type("Think first")

    request = host.model.wait_for_requests(1)
    assert re.search("# Plan Mode|Plan mode is active", request.system + request.text)


def test_opencode_reaches_a_plugin(opencode):
    plugin = opencode.sandbox.new_project("plugin", git=False)
    plugin.write("package.json", json.dumps({"name": "toy", "exports": {"./server": "./server.mjs"}}))
    plugin.write("server.mjs", TOY_OPENCODE_PLUGIN)
    opencode.load_plugin(plugin)
    opencode.script(tool("block", reason="a wall"), lambda request: request.tool_results[0])

    run = opencode.goal("these words")
    tui = opencode.tui(resume=True)
    tui.goal()
    opencode.model.wait_for_requests(3)
    tui.goal("!`touch x` @y")

    assert "Got these words" in run and "Blocked by a wall" in run
    tui.wait_for("Got !`touch x` @y")


@pytest.mark.parametrize("code_mode", [False, True])
def test_codex_reaches_hooks_and_tools(codex, code_mode):
    if code_mode:
        codex.use_code_mode()
    server = json.dumps(["-c", TOY_MCP_SERVER])
    codex.configure(f"[mcp_servers.goalkeeper]\ncommand = 'python'\nargs = {server}\nrequired = true")
    codex.configure("[[hooks.UserPromptSubmit]]\nhooks = [{type = 'command', command = 'cat >> prompts'}]")
    codex.script(tool("block", reason="a wall"), lambda request: request.tool_results[0])

    run = codex.goal("these words")
    codex.tui().goal()
    codex.model.wait_for_requests(3)

    assert "Blocked by" in run and "a wall" in run
    assert codex.project.read("prompts").count("$goalkeeper:goal") == 2


def test_codex_in_code_mode(codex):
    codex.use_code_mode()
    codex.script(write("a", "text\n"), subagent([shell("cp a b"), "Copied."]), read("b"), "Done.")

    assert "Done." in codex.run("Go")
    assert codex.project.read("b") == "text\n"
    assert "Copied." in codex.model.requests[-1].text


def test_the_sandbox_inherits_nothing(sandbox, monkeypatch):
    monkeypatch.setenv("A_SECRET", "1")

    assert "A_SECRET" not in sandbox.run("env").stdout
    if network.is_isolated():
        assert not {name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))}
