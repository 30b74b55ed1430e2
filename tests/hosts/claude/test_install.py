"""The two ways into the real Claude Code: `goalkeeper install`, and the repository as a marketplace."""

import json
import os
import shutil
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest
from harness import say, shell, tool, write

from goalkeeper.hosts.claude.install import TESTED

pytestmark = pytest.mark.no_plugin

ROOT = Path(__file__).parents[3]
PLUGIN_FILES = Path("goalkeeper/hosts/claude/plugin")
PLUGIN = "goalkeeper@goalkeeper"
AWKWARD = "Zoë's café"


def copy_repository(sandbox):
    """The product as it stands, in a repository of its own."""
    repository = sandbox.new_project(f"{AWKWARD}/goalkeeper.git")
    for name in ("src", ".claude-plugin"):
        shutil.copytree(ROOT / name, repository / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, repository / name)
    repository.commit()
    return repository


def plugin_command(claude, *arguments):
    return claude.sandbox.run("claude", "plugin", *arguments).check().stdout


def places(claude):
    listed = json.loads(plugin_command(claude, "list", "--json"))
    return sorted(plugin.get("projectPath", "user") for plugin in listed if plugin["id"] == PLUGIN)


def doctor(claude):
    findings = json.loads(claude.cli("doctor", "claude", "--json").stdout)["findings"]
    return {each["topic"]: each for each in findings if each["subject"] == "claude" and each["level"] != "ok"}


def traces(claude):
    """Whatever in the home, the state folder or the project has our name in its own or in its text."""
    found = []
    for folder in (claude.sandbox.home, claude.sandbox.state, claude.project.path):
        for path in folder.rglob("*"):
            name = path.relative_to(folder)
            if "goalkeeper" in str(name) or (path.is_file() and b"goalkeeper" in path.read_bytes()):
                found.append(name)
    # The host keeps its own statistics and their backups.
    return [name for name in found if not name.name.startswith(".claude.json")]


def do_the_main_job(claude):
    (claude.project / "done").unlink(missing_ok=True)
    claim = tool("complete", evidence=[{"requirement": 1, "proof": "The file exists."}])
    claude.script(say("That's enough."), shell("touch done"), claim, say("Finished."))
    assert "Goal complete (checks passed)" in claude.goal('--check "test -e done" Create the file')


def test_uninstall_leaves_the_settings_as_they_were_and_nothing_behind(claude):
    dotfile, link = claude.sandbox.home / "dotfile", claude.sandbox.home / ".claude" / "settings.json"
    dotfile.write_bytes(before := '{\r\n\t"zebra": "é", "model": "opus",\r\n\t"enabledPlugins": {}}'.encode())
    link.unlink()
    link.symlink_to(dotfile)
    assert "not installed" in claude.cli("uninstall", "claude").check().stdout

    claude.install()
    plugin_command(claude, "disable", PLUGIN)
    assert "plugin enable" in doctor(claude)["loads"]["fix"]
    claude.install()
    assert (places(claude), doctor(claude)) == (["user"], {})
    plugin_command(claude, "validate", "--strict", claude.sandbox.state / "plugins" / "claude")

    claude.cli("uninstall", "claude").check()
    assert "not installed" in claude.cli("uninstall", "claude").check().stdout
    assert (dotfile.read_bytes(), link.is_symlink()) == (before, True)
    assert (traces(claude), list(claude.sandbox.state.iterdir())) == ([], [])
    assert list(doctor(claude)) == ["installed"]


def test_installs_for_the_user_and_for_projects_come_and_go_side_by_side(claude):
    first, settings = claude.project, claude.sandbox.home / ".claude" / "settings.json"
    before = json.loads(settings.read_text())
    claude.project = second = claude.sandbox.new_project(AWKWARD)
    for project in (first, second):
        claude.cli("install", "claude", "--project", cwd=project).check()
        assert project.git("status", "--porcelain") == ""
    assert json.loads(settings.read_text()) == before
    claude.install()
    claude.configure(model="opus")

    assert str(first.path) in claude.cli("uninstall", "claude").check().stdout
    assert json.loads(settings.read_text()) == before | {"model": "opus"}
    claude.cli("uninstall", "claude", "--project", cwd=first).check()
    assert places(claude) == [str(second.path)]
    do_the_main_job(claude)
    claude.run("Hello", cwd=first)
    assert not any("goalkeeper" in name for name in map(str, claude.model.requests[-1].tools))

    claude.configure(disableAllHooks=True)
    assert str(settings) in doctor(claude)["trusted"]["fix"]
    claude.cli("uninstall", "claude", "--project").check()
    assert not (first / ".claude").exists()
    assert not (second / ".claude").exists()
    assert not (claude.sandbox.state / "plugins").exists()
    assert json.loads(settings.read_text()) == before | {"model": "opus", "disableAllHooks": True}


def test_an_install_in_a_worktree_is_undone_in_the_whole_repository(claude):
    claude.project.git("worktree", "add", "--quiet", worktree := claude.sandbox.root / "worktree")
    claude.cli("install", "claude", "--project", cwd=worktree).check()
    claude.run("Hello")  # The host now lists the main worktree too.
    claude.cli("uninstall", "claude", "--project", cwd=worktree).check()
    assert (places(claude), list(claude.sandbox.state.iterdir())) == ([], [])
    assert not (claude.project / ".claude").exists()


def test_an_install_that_cannot_be_done_well_changes_nothing(claude):
    local = claude.project.write(".claude/settings.local.json", "{}")
    claude.project.commit()
    refused = claude.cli("install", "claude", "--project")
    assert (refused.returncode, local.read_text()) == (2, "{}")
    assert "tracked by git" in refused.stderr

    settings = claude.sandbox.home / ".claude" / "settings.json"
    before = settings.read_bytes()
    # A host that adds the marketplace, and then fails.
    host = (claude.sandbox.bin / "claude").rename(claude.sandbox.bin / "real")
    (claude.sandbox.bin / "claude").write_text(f'#!/bin/sh\n[ "$2" != install ] && exec {host} "$@"\n')
    (claude.sandbox.bin / "claude").chmod(0o755)
    assert "plugin install" in claude.cli("install", "claude").stderr
    assert settings.read_bytes() == before

    settings.write_text("{half")
    failed = claude.cli("install", "claude")
    assert (failed.returncode, settings.read_text(), traces(claude)) == (1, "{half", [Path("goalkeeper.log")])
    assert str(settings) in failed.stderr


def test_a_built_wheel_does_the_job_and_an_upgrade_from_git_reaches_the_plugin(claude):
    sandbox, repository = claude.sandbox, copy_repository(claude.sandbox)
    venv, dist = sandbox.root / AWKWARD / "venv", sandbox.root / "dist"
    python = [sys.executable, "-m"]
    sandbox.run(*python, "build", "--wheel", "--no-isolation", "--outdir", dist, repository).check()
    sandbox.run(*python, "venv", "--without-pip", venv).check()
    pip = [*python, "pip", "--python", venv / "bin" / "python", "install", "--no-index", "--no-deps"]
    sandbox.run(*pip, *dist.glob("*.whl")).check()
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    (sandbox.bin / "goalkeeper").symlink_to(venv / "bin" / "goalkeeper")
    claude.env["GOALKEEPER_HOME"] = str(state := sandbox.root / AWKWARD / "state")

    claude.install()
    installed = state / "plugins" / "claude" / "plugin" / PLUGIN_FILES
    assert str(packages) in (installed / "runtime").read_text()
    do_the_main_job(claude)

    for name, news in (
        ("prompts/brief.md", "New brief."),
        ("hosts/claude/plugin/commands/goal.md", "New file."),
    ):
        repository.commit(files={(file := f"src/goalkeeper/{name}"): repository.read(file) + news})
    sandbox.run(*pip, "--no-build-isolation", "--force-reinstall", f"git+{repository.path.as_uri()}").check()
    shutil.rmtree(repository)
    # An upgrade to another Python would also move the package.
    (moved := venv / "moved").mkdir()
    (packages / "goalkeeper").rename(moved / "goalkeeper")
    (packages / "libraries.pth").write_text(f"../../../moved\n{sysconfig.get_path('purelib')}")
    assert "goalkeeper install claude" in doctor(claude)["current"]["fix"]
    do_the_main_job(claude)
    assert "New brief." in claude.model.requests[-1].text
    do_the_main_job(claude)
    assert "New file." in claude.model.requests[-1].text
    assert doctor(claude) == {}

    shutil.rmtree(moved)
    assert "package that installed this plugin is gone" in claude.goal("Fix it")


def test_the_repository_is_a_marketplace_that_needs_only_python(claude):
    sandbox, repository = claude.sandbox, copy_repository(claude.sandbox)
    claude.env["CLAUDE_CONFIG_DIR"] = str((sandbox.home / ".claude").rename(sandbox.home / AWKWARD))
    (sandbox.home / AWKWARD / ".claude.json").symlink_to(sandbox.home / ".claude.json")
    # The host takes no file URL, so git is told where this one is.
    url = "https://example.invalid/goalkeeper.git"
    repository.git("config", "--global", f"url.{repository.path.as_uri()}.insteadOf", url)
    plugin_command(claude, "marketplace", "add", url)
    plugin_command(claude, "install", PLUGIN)
    shutil.rmtree(repository)

    assert "marketplace that you added" in claude.cli("install", "claude").check().stdout
    assert "it stays" in claude.cli("uninstall", "claude").check().stdout
    assert (places(claude), doctor(claude)) == (["user"], {})

    for program in ("sh", "cat", "sleep", "env", "touch", "bash"):
        (sandbox.bin / program).symlink_to(shutil.which(program))
    (sandbox.bin / "goalkeeper").symlink_to(Path(sys.executable).with_name("goalkeeper"))
    claude.env["PATH"] = str(sandbox.bin)
    assert "finds no Python" in doctor(claude)["interpreter"]["detail"]
    claude.script(write("notes", "x"), say("Hello to you."))
    tui = claude.tui()
    tui.type("Hello")
    tui.wait_for("Hello to you.")
    tui.wait_until_idle()
    assert tui.screen().count("needs Python 3.11") == 1
    tui.clear()
    tui.goal("Fix it")
    tui.wait_for("needs Python 3.11")
    assert (tui.screen().count("needs Python 3.11"), len(claude.model.requests)) == (1, 2)

    (sandbox.bin / "python3").symlink_to(os.path.realpath(sys.executable))
    do_the_main_job(claude)


def test_install_uses_a_marketplace_that_the_user_added_and_uninstall_leaves_it(claude):
    plugin_command(claude, "marketplace", "add", copy_repository(claude.sandbox))
    settings = claude.sandbox.home / ".claude" / "settings.json"
    before = settings.read_bytes()
    claude.install()
    assert places(claude) == ["user"]
    claude.cli("uninstall", "claude").check()
    assert (places(claude), settings.read_bytes()) == ([], before)


def test_with_no_goal_only_the_tools_are_added_and_an_uninstall_traps_no_conversation(claude):
    def request_after_a_tool_call():
        claude.script(shell("true"), say("Done."))
        claude.run("Hello")
        return claude.model.requests[-1]

    without = request_after_a_tool_call()
    claude.install()
    added = request_after_a_tool_call()
    assert added.size - without.size < 2000
    assert added.system == without.system
    new_lines = set(added.text.splitlines()) - set(without.text.splitlines())
    assert all("goal-auditor" in line for line in new_lines)
    assert not (claude.sandbox.state / "state.db").exists()

    tui = claude.tui()
    claude.cli("uninstall", "claude").check()
    claude.script(say("Still here."), say("And here."))
    for reply in ("Still here.", "And here."):
        tui.type("Hello")
        tui.wait_for(reply)
        tui.wait_until_idle()
    assert len(claude.model.requests) == 6


def test_the_manifests_are_valid_and_agree_with_the_package(claude):
    for folder in (ROOT, ROOT / "src"):
        plugin_command(claude, "validate", "--strict", folder)
    manifest = (ROOT / "src" / ".claude-plugin" / "plugin.json").read_text()
    assert manifest == (ROOT / "src" / PLUGIN_FILES / "plugin.json").read_text()
    package = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert json.loads(manifest)["version"] == package["version"]
    assert TESTED in claude.sandbox.run("claude", "--version").stdout
