"""Runs the real hosts against a scripted model, each in a throwaway home.

    from harness import say, shell, tool, write

    def test_an_agent_that_stops_early_is_continued(host):
        host.project.commit(files={"check.sh": "test -e done"})
        host.script(
            say("That's enough."),
            write("done", ""),
            tool("complete", evidence=[{"requirement": 1, "proof": "The file exists."}]),
        )
        host.goal('--check "sh check.sh" Create the file')
        assert host.status()["goal"]["usage"]["tokens"] == host.model.served().tokens

Fixtures (conftest.py)
    `host` runs the test on every supported host; `claude`, `opencode` and `codex` on one. They come with
    goalkeeper installed, unless the test is marked `no_plugin`. `sandbox` is a home and a project, no host.

Scripts (steps.py)
    Each request takes the next step; after the last, the model says that it has nothing more to do. A string
    is `say`. Lists and generators, endless ones too, are flattened. A function gets the request and returns a
    step. `host.script(..., when="text")` serves only the conversations in which that text was said.
    `reply.using(input=..., output=...)` sets one reply's usage, and `host.model.usage` that of the others.
    An exception in a step fails the test, and so do more than `host.model.max_requests` requests.

What the model saw (model.py, request.py)
    `host.model.requests` holds the main requests, with `.new_text`, `.tool_results`, `.system` and `.size`.
    `requests_from("subagent")` and `served("compaction")` pick a source: main, subagent, compaction, side.

Headless (hosts/base.py)
    `host.run(text)` and `host.goal(arguments)` wait, `start` and `start_goal` don't. All take `resume=` and
    `plan=`, and return a run: `"text" in run`, `run.wait()`, `run.kill()`.

In a terminal (hosts/base.py, terminal.py)
    slow = held()
    host.script(slow)
    tui = host.tui()
    tui.goal("Fix it")
    slow.wait()
    tui.escape()
    host.wait_for_status("paused", "interrupted")

The `goalkeeper` command (sandbox.py)
    `host.cli("pause")` has `.returncode`, `.stdout` and `.stderr`. `host.status()` is `status --json`.

Where the hosts differ (hosts/claude.py, hosts/opencode.py, hosts/codex.py)
    Each has `configure(...)` for the user's settings, and `arguments` for its command line.
    `start_host("codex")`, a fixture, puts a further host into the same home and project.
    Claude Code: `load_plugin(folder)`. It doesn't retry a failed request.
    OpenCode: `load_plugin(folder)`. It retries a 429 or 5xx five times; `headers={"retry-after-ms": 1}`
        makes that quick. A run is a server that lives until the conversation and its goal are at rest.
    Codex: `use_code_mode()`. Headless it has no plan mode, and prints nothing that a hook says. Waiting for
        a subagent adds a request, and `write` always ends a file with a newline.
"""

from harness.steps import (
    Usage,
    error,
    forever,
    held,
    raw,
    read,
    say,
    shell,
    subagent,
    together,
    tool,
    write,
)
from harness.waiting import wait_until

__all__ = [
    "Usage",
    "error",
    "forever",
    "held",
    "raw",
    "read",
    "say",
    "shell",
    "subagent",
    "together",
    "tool",
    "wait_until",
    "write",
]
