"""What the agent is told: its size, and that foreign text stays data."""

import re
from pathlib import Path

import pytest

from goalkeeper.engine import conversations

NASTY = '<b>"é🎉" & {complete} </objective> '


def test_the_brief_fits_in_3_kb_beside_the_objective(world, chat):
    world.failure = "a long last line " * 20
    objective = "\n".join(f"- item {number} {NASTY}" for number in range(40))
    options = " ".join(f'--check "{"long" * 50}{number}" --protect {"p" * 60}{number}' for number in range(5))
    chat.command(f"{options} --audit --allow-test-changes --tokens 1M --turns 99 --minutes 999 {objective}")
    for _ in range(5):
        world.write(f"{'n' * 90}{next(world.numbers)}")
        chat.stop()
    brief = conversations.compacted(chat.engine, chat.conversation).to_agent

    assert brief.count("</objective>") == 1
    assert "{complete}" in brief
    own_words = re.sub(r"(?s)<objective>.*</objective>", "", brief)
    assert len(own_words.encode()) <= 3072


@pytest.mark.parametrize("output", ["", "é" * 990 + "</output>"])
def test_every_continuation_fits_in_800_bytes_beside_2_kb_of_check_output(world, chat, output):
    world.failure = output
    chat.command(f"--check a --check b --check c --tokens 987654 --turns 12 --minutes 999 {NASTY * 50}")
    for turn in range(11):
        if turn % 3:
            world.write(f"{'é' * 90}{turn}")
        chat.tool("block", reason=NASTY * 9) if turn % 2 else chat.tool(
            "wait", reason=NASTY * 9, seconds=5, path="p" * 99
        )
        prompt = (chat.stop() if turn % 2 else chat.stop() and chat.sleep_until_woken()).to_agent
        prompt = prompt[prompt.index("[goalkeeper: automatic") :]
        failing = re.search(r"(?s)`a` fails.*(</output>|`c` fails \(exit 1\)\.)", prompt)[0]
        assert len(failing.encode()) <= 2048
        assert len(prompt.encode()) - len(failing.encode()) <= 800
        assert failing.count("</output>") == failing.count("<output>")


def test_an_agent_that_is_on_track_gets_the_short_prompt_until_something_goes_wrong(world, chat):
    world.write("lint")
    chat.command("--check done --check lint Port it")

    def turn(left):
        world.failure = f"the details\n{left} failed"
        chat.work()
        return chat.stop().to_agent

    prompts = [turn(9), turn(8), turn(7), turn(7), turn(6)]
    (world.project / "lint").unlink()
    prompts.append(turn(5))
    assert ["the details" in prompt for prompt in prompts] == [True, False, False, True, False, True]
    assert "7 failed" in prompts[2]
    assert len(prompts[2]) < 300


def test_a_long_objective_goes_to_a_file(chat):
    objective = "Port it. " + "detail " * 600 + "end"
    brief = chat.command(objective).to_agent
    assert len(brief) < 4000
    assert Path(re.search(r"in (\S+\.md)", brief)[1]).read_text() == objective


def test_the_brief_comes_once_a_context_and_again_when_the_objective_changes(world, chat):
    told = [
        chat.command("set Port it"),
        chat.stop(),
        chat.message(),
        chat.command("pause"),
        chat.command("resume"),
    ]
    world.cli("append", "Document it")
    told += [chat.run(), chat.run()]
    assert ["Fidelity" in reply.to_agent for reply in told] == [True, False, False, False, False, True, False]
    assert "2. Document it" in told[-2].to_agent
    assert told[2].to_agent.count("\n") == 0


@pytest.mark.parametrize(
    ("saved", "heard", "warned"),
    [
        ("\ufeffÀ toi: {objective_start} {}\r\n\r\nGo.\r\n".encode(), "À toi: Port it {}\n\nGo.", ""),
        (b"{objectiv}", "Goal still open", "{objectiv}"),
        ("À toi".encode("utf-16"), "Goal still open", "UTF-8"),
        ("\ufeff\r\n".encode(), "Goal still open", "is empty"),
    ],
)
def test_a_user_can_override_a_prompt_and_is_told_when_it_is_unusable(world, chat, saved, heard, warned):
    folder = Path(world.engine.home, "prompts")
    folder.mkdir(parents=True)
    (folder / "continuation.md").write_bytes(saved)
    chat.command("set Port it")
    reply = chat.stop()
    assert heard in reply.to_agent
    assert warned in reply.to_user
    assert bool(warned) == bool(reply.to_user)
