"""Replays Claude Code transcripts through goalkeeper's reader and its repeat and stall rules.

    python bench/replay.py PATH...

A path is a transcript or a folder to search. docs/replay.md has the method and the figures.
"""

import argparse
import json
import random
import tempfile
import zlib
from collections import Counter
from pathlib import Path

from goalkeeper.core import control, loop, usage
from goalkeeper.core.facts import Inspection, Moment, TurnEnd
from goalkeeper.core.goal import Driver, Settings
from goalkeeper.core.step import Step
from goalkeeper.hosts.claude import payloads, transcript

EDITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
# Only the rules about progress are on trial.
SETTINGS = Settings(max_continuations=10**9, max_requests=10**9)
NOW = Moment(wall=0, awake=0)


def conversations(paths):
    """Each main transcript, followed by those of its subagents."""
    for path in paths:
        for log in sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]:
            if "subagents" not in log.parts:
                yield [log, *sorted(Path(transcript.subagents_folder(str(log))).rglob("*.jsonl"))]


def rows_of(file):
    for line in file.read_bytes().splitlines():
        try:
            row = json.loads(line)
        except ValueError:
            continue
        if isinstance(row, dict) and isinstance(row.get("message"), dict):
            yield row


def count_by_reader(files):
    """Tokens, cache reads and problems, with the files growing by pieces that end anywhere in a line."""
    requests, problems, cuts = {}, set(), random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        driver = Driver(host="claude", process="", conversation="", log=str(Path(folder, files[0].name)))
        trail = transcript.bookmark(driver) | {"since": 0}
        for file in files:
            copy = Path(folder, file.relative_to(files[0].parent))
            copy.parent.mkdir(parents=True, exist_ok=True)
            with file.open("rb") as source, copy.open("wb", buffering=0) as growing:
                while piece := source.read(cuts.randint(1, 50_000)):
                    growing.write(piece)
                    activity = transcript.read(driver, trail)
                    trail = activity.trail
                    problems |= {activity.problem} - {""}
                    for report in activity.requests:
                        requests[report.id] = usage.merge(requests.get(report.id, report), report)
    return sum(r.tokens for r in requests.values()), sum(r.cache_read for r in requests.values()), problems


def count_independently(files):
    """Shares nothing with the reader: whole files, and the last line of each request by the API's own id."""
    rows = [row for file in files for row in rows_of(file) if row["message"].get("usage")]
    last = {row.get("requestId") or row["message"]["id"]: row["message"]["usage"] for row in rows}

    def total(*names):
        return sum(counts.get(name) or 0 for counts in last.values() for name in names)

    return total("input_tokens", "cache_creation_input_tokens", "output_tokens"), total(
        "cache_read_input_tokens"
    )


def turns_of(file):
    """Each turn as a list of replies, and each reply as the calls that PostToolBatch would report."""
    found, calls = [{}], {}
    for row in rows_of(file):
        content = row["message"].get("content")
        blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
        results = [block for block in blocks if block.get("type") == "tool_result"]
        if row.get("type") == "assistant":
            reply = found[-1].setdefault(row["message"].get("id"), [])
            for block in blocks:
                if block.get("type") == "tool_use" and block["id"] not in calls:
                    calls[block["id"]] = {"tool_name": block["name"], "tool_input": block.get("input")}
                    reply.append(calls[block["id"]])
        elif not results and not row.get("isMeta") and not row.get("isCompactSummary"):
            found.append({})
        for result in results:
            answer = {"tool_response": result.get("content"), "failed": result.get("is_error")}
            calls.get(result.get("tool_use_id"), {}).update(answer)
    return [[reply for reply in turn.values() if reply] for turn in found if turn]


def edit(workspace, call):
    """What shell commands changed is not on record, so less moves here than really did."""
    given = call["tool_input"]
    if call["tool_name"] in EDITING_TOOLS and not call.get("failed"):
        path = given.get("file_path") or given.get("notebook_path")
        before = None if call["tool_name"] == "Write" else workspace.get(path)
        workspace[path] = zlib.crc32(json.dumps([before, given]).encode())


def judge(recorded_turns, user_speaks):
    """Why the rules stopped the work, each time that they did, and how often they nudged inside a turn."""
    step = Step(control.new_goal("replay", "/", "Replay", NOW), NOW, SETTINGS)
    goal, workspace, halts, nudges = step.goal, {}, [], 0

    def digest():
        return zlib.crc32(json.dumps(workspace, sort_keys=True).encode())

    step.see(f"content:{digest():x}")
    for turn in recorded_turns:
        if not goal.running:
            control.require_room(step)
            control.drive(step, Driver(host="claude", process="", conversation=""), None)
        if user_speaks:
            control.user_wrote(step, "", None)
        for reply in turn:
            for call in reply:
                edit(workspace, call)
            step.cues.clear()
            loop.tools_ran(step, [payloads.tool_call(call) for call in reply], "", goal.content(digest()))
            nudges += any(name == "repeating" for name, _ in step.cues)
        loop.ended(
            step, TurnEnd(), Inspection(before=digest(), after=digest(), results=[], touched=[], changed=[])
        )
        if not goal.running:
            halts.append(goal.detail)
    return halts, nudges


def replay(files):
    """One conversation's figures. Whatever deserves a look is printed."""
    tokens, cache_reads, problems = count_by_reader(files)
    expected = count_independently(files)
    differs = (tokens, cache_reads) != expected
    if differs:
        print(f"{files[0]}: read {tokens, cache_reads}, expected {expected}")
    for problem in problems:
        print(f"{files[0]}: {problem}")
    figures = Counter(
        {
            "conversations": 1,
            "subagents": len(files) - 1,
            "tokens, by the reader": tokens,
            "tokens, counted independently": expected[0],
            "cache reads, by the reader": cache_reads,
            "cache reads, counted independently": expected[1],
            "conversations whose counts differ": int(differs),
            "conversations with a line that the reader reported": int(bool(problems)),
        }
    )
    for file in files:
        recorded = turns_of(file)
        halts, nudges = judge(recorded, user_speaks=True)
        unattended_halts, _ = judge(recorded, user_speaks=False)
        for manner, details in (("as recorded", halts), ("unattended", unattended_halts)):
            for detail in details:
                print(f"{file}: {manner}: {detail}")
        figures.update(
            {
                "turns": len(recorded),
                "tool calls": sum(len(reply) for turn in recorded for reply in turn),
                "nudges for repeating": nudges,
                "halts as recorded": len(halts),
                "halts with every prompt taken as automatic": len(unattended_halts),
            }
        )
    return figures


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    paths = parser.parse_args().paths
    if missing := [str(path) for path in paths if not path.exists()]:
        parser.error(f"not found: {', '.join(missing)}")
    totals = Counter()
    for files in conversations(paths):
        if turns_of(files[0]):
            totals.update(replay(files))
    if not totals:
        parser.error("no transcript with a reply in it was found")
    for name, figure in totals.items():
        print(f"{figure:>15,}  {name}")


if __name__ == "__main__":
    main()
