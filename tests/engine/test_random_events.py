"""The promises hold through any order of events: crashes, duplicates, late events and clock jumps."""

import contextlib
import random

import pytest

from goalkeeper.core.errors import RefusedError
from goalkeeper.core.status import TRANSITIONS
from goalkeeper.core.step import HALT, PROCEED
from goalkeeper.engine import conversations, evidence

COMMANDS = [
    "--check done Make the file",
    "--check done --tokens 2k --turns 6 Make the file",
    "--check done --audit --minutes 5 --resume-on-quota Make the file",
    "set Do it with no check",
    "queue --check done Another job",
    "queue drop 1",
    "resume",
    "resume --tokens none --turns none --minutes none",
    "pause",
    "clear",
    "accept",
    "status",
    "report",
    "edit Make it better",
    "append And document it",
    "check add other",
    "check remove 1",
    "budget --tokens 900",
]


def agent_events(world, chat, rng):
    def duplicate():
        chat.record.extend(rng.sample(chat.record, min(3, len(chat.record))))

    def audit():
        evidence.brief_auditor(chat.engine, chat.conversation)
        evidence.auditor_started(chat.engine, chat.conversation, "auditor")
        verdict = rng.choice(["VERDICT: pass", "VERDICT: fail", "No idea."])
        return evidence.auditor_finished(chat.engine, chat.conversation, "auditor", verdict)

    return [
        chat.work,
        chat.stop,
        chat.stop,
        chat.claim,
        chat.claim,
        audit,
        duplicate,
        lambda: chat.run("the same", tokens=rng.choice([10, 700])),
        lambda: chat.run(agent="helper"),
        lambda: chat.stop(running_subagents=1),
        lambda: chat.tool("block", reason="Stuck."),
        lambda: chat.tool("wait", reason="A job.", seconds=rng.choice([1, 3600]), path="done"),
        lambda: chat.fail(rng.choice(["passing", "passing", "quota", "lasting"])),
        lambda: world.write("done"),
        lambda: (world.project / "done").unlink(missing_ok=True),
    ]


def other_events(world, chat, rng):
    def terminal():
        with contextlib.suppress(RefusedError):
            world.cli(*rng.choice([["pause"], ["resume"], ["clear"], ["accept"], ["set", "From a terminal"]]))

    def set_clock():
        world.now = world.now.replace(wall=world.now.wall + rng.choice([-86_400, 86_400]))

    return [
        *[lambda: chat.command(rng.choice(COMMANDS))] * 6,
        lambda: chat.command("resume"),
        lambda: chat.message(rng.choice(["Go on.", "stop"])),
        lambda: chat.stop(planning=True),
        lambda: conversations.opened(chat.engine, chat.conversation),
        lambda: conversations.compacted(chat.engine, chat.conversation),
        lambda: conversations.cleared(chat.engine, chat.conversation, chat.conversation),
        lambda: conversations.closed(chat.engine, chat.conversation),
        lambda: world.pass_time(rng.choice([2, 4000]), asleep=rng.random() < 0.3),
        chat.escape,
        chat.poll,
        chat.notification,
        terminal,
        set_clock,
    ]


def all_goals(world):
    if not world.engine.has_state():
        return {}
    ids = [goal_id for (goal_id,) in world.engine.store.database.run("SELECT id FROM goals")]
    return {goal_id: world.engine.load(goal_id) for goal_id in ids}


def totals(goal):
    return goal.usage.tokens, goal.usage.turns, goal.usage.seconds, goal.usage.requests


@pytest.mark.parametrize("seed", range(40))
def test_no_order_of_events_breaks_a_promise(world, seed):
    rng = random.Random(seed)
    chats, before = [world.chat(), world.chat()], {}
    chats[0].command(rng.choice(COMMANDS[:4]))
    for _ in range(150):
        if rng.random() < 0.02:
            # The crashed conversation stays in the draw: its hooks can still arrive.
            rng.choice(chats).crash()
            chats.append(world.chat())
        chat = rng.choice([*chats, chats[0], chats[-1]])
        reply = rng.choice(rng.choice([agent_events, other_events])(world, chat, rng))()

        goals = all_goals(world)
        if getattr(reply, "action", "") == PROCEED:
            assert reply.to_agent
            assert (
                sum(chat.conversation.driver.is_same(goal.driver) and goal.running for goal in goals.values())
                == 1
            )
        for goal in goals.values():
            earlier = before.get(goal.id, goal)
            assert all(now >= then for now, then in zip(totals(goal), totals(earlier), strict=True))
            assert (
                any(goal.status == to and goal.reason in why for _, to, why in TRANSITIONS.values())
                or goal.behind
            )
            assert not goal.running or (goal.driver and goal.attached)
            assert goal.status != "waiting" or goal.wake
            if earlier.running and goal.running and not goal.driver.is_same(earlier.driver):
                was = earlier.driver
                assert was.process not in world.alive or float in map(type, world.host.records[was.log])
            if goal.status == "complete" and earlier.status == "review":
                assert "user" in goal.verdict.basis or goal.terms.checks
            elif goal.status == "complete" and earlier.status != "complete":
                assert goal.terms.checks or goal.terms.audit
                assert all((world.project / check).exists() for check in goal.terms.checks)
                assert not goal.terms.audit or goal.audit.stage == "passed"
        before = goals

    served = {r.id: r.tokens for record in world.host.records.values() for r in record if hasattr(r, "id")}
    for goal in before.values():
        counted = world.engine.store.shelf(goal.id).requests()
        assert goal.usage.tokens == sum(served[request.id] for request in counted)


@pytest.mark.parametrize("seed", range(25))
def test_without_the_user_every_goal_stops(world, chat, seed):
    rng = random.Random(seed)
    world.cli("config", "--max-requests", "120", "--max-continuations", "12", "--retry-for", "20m")
    reply = chat.command(rng.choice(COMMANDS[:4]).replace("--resume-on-quota", ""))
    # Each agent has only a few habits, so that it can get stuck in them.
    habits = rng.sample(agent_events(world, chat, rng), rng.randint(1, 4))
    for _ in range(600):
        goal = chat.goal
        if not goal.running and goal.turn is None:
            return
        if goal.turn is None:
            reply = chat.sleep_until_woken()
            assert reply, "an idle goal must have a wake-up that comes"
            continue
        reply = rng.choice(habits)()
        if chat.goal.turn and getattr(reply, "action", "") != PROCEED:
            reply = chat.run()
            assert reply.action != HALT or chat.goal.turn is None
    pytest.fail(f"still {chat.outcome}")
