"""A broken machine gives one clear line, traps no conversation and loses nothing."""

import ctypes
import json
import os
import resource
import shutil
import sqlite3
from contextlib import closing

import pytest
from harness.hooks import TOKENS_A_REPLY

PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


def told(call, **options):
    """The one line for the user, from a hook that otherwise lets the conversation be."""
    output = json.loads(call.run(**options))
    assert call.returncode == 0
    assert output.keys() <= {"systemMessage", "terminalSequence"}
    assert "\n" not in output["systemMessage"]
    return output["systemMessage"]


def goes_on(hooks):
    return "Goal still open" in hooks.stop().run()


def checkpointed(hooks):
    hooks.terminal("status").run()
    return hooks.state / "state.db"


def newer_schema(file):
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda file: file.write_bytes(b"not a database" * 500), "corrupt"),
        (
            lambda file: file.write_bytes(file.read_bytes()[:4096] + b"\xff" * (file.stat().st_size - 4096)),
            "corrupt",
        ),
        (lambda file: file.write_bytes(file.read_bytes()[:6000]), "corrupt"),
        (lambda file: file.write_bytes(b""), "corrupt"),
        (newer_schema, "newer goalkeeper"),
    ],
    ids=["garbage", "damaged pages", "cut short", "emptied", "newer schema"],
)
def test_a_state_file_that_we_cannot_read_is_named_and_left_as_it_is(hooks, damage, cause):
    file = checkpointed(hooks)
    damage(file)
    damaged = file.read_bytes()

    assert cause in told(hooks.tool_call())
    assert not json.loads(hooks.tool_call().run() or "{}")
    assert cause in hooks.command("Another goal").run()
    status = hooks.terminal("status")
    assert (status.run(), status.returncode, status.errors.count("\n")) == ("", 1, 1)
    assert file.read_bytes() == damaged


def test_moving_a_corrupt_file_away_starts_afresh_whatever_its_log_holds(hooks):
    assert (hooks.state / "state.db-wal").stat().st_size
    (hooks.state / "state.db").rename(hooks.state / "damaged.db")
    assert "<objective>" in hooks.command("Another goal").run()
    assert len(json.loads(hooks.terminal("list", "--json").run())) == 1


def full_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))


def obey_permissions():
    """Root ignores them while it has this capability."""
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE)


def test_a_full_disk_loses_nothing(hooks):
    checkpointed(hooks)
    assert "Can't write the state file" in told(hooks.stop(), preexec_fn=full_disk)
    assert goes_on(hooks)
    assert hooks.goal()["usage"]["tokens"] == 3 * TOKENS_A_REPLY


def test_a_read_only_home_can_still_be_read(hooks):
    file = checkpointed(hooks)
    file.chmod(0o400)
    hooks.state.chmod(0o500)
    assert "Can't write the state file" in told(hooks.stop(), preexec_fn=obey_permissions)
    assert "Port the service" in hooks.terminal("status").run(preexec_fn=obey_permissions)
    hooks.state.chmod(0o700)
    file.chmod(0o600)
    assert goes_on(hooks)


@pytest.mark.parametrize("how", ["truncated", "replaced", "deleted"])
def test_a_rewritten_transcript_counts_nothing_twice_and_misses_nothing_new(hooks, how):
    for _ in range(3):
        hooks.tool_call().run()
    lines = hooks.log.read_text().splitlines(keepends=True)
    if how != "truncated":
        hooks.log.rename(hooks.log.with_suffix(".old"))
    hooks.log.write_text("".join({"truncated": lines[:1], "replaced": lines, "deleted": []}[how]))
    assert goes_on(hooks)
    assert hooks.goal()["usage"]["tokens"] == 5 * TOKENS_A_REPLY


def test_work_in_a_folder_that_an_outer_repository_ignores_is_seen(hooks):
    (hooks.project / ".gitignore").write_text("scratch/\n")
    (folder := hooks.project / "scratch" / "app").mkdir(parents=True)
    hooks.env["CLAUDE_PROJECT_DIR"] = str(folder)
    hooks.command("clear").run()
    hooks.command("--check ls Build the app").run()
    (folder / "main.py").write_text("work")
    assert "changed main.py" in hooks.stop().run()


def test_a_deleted_project_pauses_the_goal_until_it_is_back(hooks):
    away = hooks.project.rename(hooks.project.with_name("away"))
    assert "is gone" in told(hooks.stop())
    away.rename(hooks.project)
    assert hooks.goal()["reason"] == "error"
    hooks.event("UserPromptSubmit", prompt="It is back.").run()
    assert goes_on(hooks)


def test_git_going_missing_is_no_stall(hooks, tmp_path):
    (tmp_path / "bin").mkdir()
    for program in ("sh", "cat"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    assert "git can't be started" in told(hooks.stop(), env=hooks.env | {"PATH": str(tmp_path / "bin")})
    assert hooks.goal()["reason"] == "error"


def test_a_huge_file_is_just_work_and_a_workspace_past_the_limit_gets_a_clear_answer(hooks):
    def download(name, size):
        with (hooks.project / name).open("wb") as file:
            file.truncate(size)

    download("huge.bin", 600 << 20)
    assert goes_on(hooks)
    assert "huge.bin" in hooks.terminal("log").run()

    for number in range(6):
        download(f"shard-{number}.bin", 1 << 30)
    assert "shard-" in told(hooks.stop())
    assert hooks.goal()["reason"] == "error"


def test_a_locked_index_a_rebase_and_odd_files_are_just_work(hooks):
    hooks.commit()
    hooks.git("checkout", "-b", "other", "HEAD~")
    (hooks.project / "code.py").write_text("value = 3\n")
    hooks.commit()
    assert "CONFLICT" in hooks.git("rebase", "@{-1}")
    (hooks.project / ".git" / "index.lock").touch()
    os.mkfifo(hooks.project / "pipe")
    (hooks.project / "loop").symlink_to("loop")
    for name in (b"\xff\xfe", b"new\nline", b"\x1b[31m-dash", "é 🎉".encode()):
        (hooks.project / os.fsdecode(name)).write_text("work")
        assert goes_on(hooks)
    assert "no progress" not in hooks.terminal("log").run()
    assert "\x1b" not in hooks.terminal("report").run()


@pytest.mark.parametrize(
    "payload", ["", "[]", "{", '{"hook_event_name": "Stop"}', '{"hook_event_name": "New"}']
)
def test_a_payload_that_makes_no_sense_blocks_nothing(hooks, payload):
    call = hooks.event("Stop")
    call.stdin = payload
    assert json.loads(call.run() or "{}").keys() <= {"systemMessage"}
    assert call.returncode == 0
    assert goes_on(hooks)
