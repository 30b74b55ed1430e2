"""Reads what is new in a conversation's transcripts: usage, interrupts, and input held back."""

from __future__ import annotations

import json
import os
import time
from datetime import datetime

from goalkeeper.core.facts import Request
from goalkeeper.engine.host import Activity
from goalkeeper.hosts.amounts import MISREAD, count
from goalkeeper.hosts.jsonl import Cursor
from goalkeeper.system.process import pid_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

    from goalkeeper.core.goal import Driver

COMMAND = "/goalkeeper:goal"
NOTIFICATION = "<task-notification>"
MESSAGE_START = b'{"parentUuid"'
SCHEDULE_FIRED = "scheduled_task_fire"
_INTERRUPTED = "[Request interrupted by user"
# Most lines are large and of no use to us, so only those with one of these are parsed.
_TELLING = (
    b'"assistant"',
    b'"model_call"',
    b'"queue-operation"',
    b'"turnPosition"',
    SCHEDULE_FIRED.encode(),
    _INTERRUPTED.encode(),
)
# Subagents from before a /clear can still be working.
_CONVERSATIONS_FOLLOWED = 3
_FLUSH_LAG = 60
_IDS_KEPT = 40
_HELD_CHARACTERS = 200
# By then a turn that ended any other way has left a line to say so.
_IDLE_SECONDS = 1


def command_arguments(prompt: str) -> str | None:
    """What follows our command's name, if the prompt is that command."""
    name, *rest = prompt.split(None, 1) or [""]
    return "".join(rest) if name == COMMAND else None


def subagents_folder(log: str) -> str:
    return os.path.join(log.removesuffix(".jsonl"), "subagents")


def written_at(row: Mapping[str, Any]) -> float:
    return datetime.fromisoformat(row["timestamp"]).timestamp() if "timestamp" in row else time.time()


def first_text(content: str | list[dict[str, Any]]) -> str:
    return content if isinstance(content, str) else str(content[0].get("text", "")) if content else ""


def _files(log: str) -> Iterator[tuple[str, str]]:
    """Each file's path, after a name that stays the same when the host moves them all to a worktree."""
    paths = [log]
    for folder, _, names in os.walk(subagents_folder(log)):
        paths += [os.path.join(folder, name) for name in names if name.endswith((".jsonl", ".jsonl.record"))]
    return ((path.removeprefix(os.path.dirname(log)), path) for path in paths)


def bookmark(driver: Driver) -> dict[str, Any]:
    return {
        "since": time.time(),
        "logs": [driver.log],
        "files": {name: Cursor.at_end(path).position for name, path in _files(driver.log)},
        "held": [],
        "model": "",
        "prompts": [driver.prompt] if driver.prompt else [],
        "unanswered": "",
        "foreign": [],
        "expecting": False,
    }


def may_hold_input(trail: Mapping[str, Any]) -> bool:
    """Whether the host has something for the agent's next turn. With no transcript there is no telling."""
    return bool(trail["held"]) or not os.path.exists(trail["logs"][-1])


def awaits_reply(trail: Mapping[str, Any]) -> bool:
    return bool(trail["unanswered"])


def read(driver: Driver, trail: Mapping[str, Any]) -> Activity:
    log = driver.log
    earlier = [other for other in trail["logs"] if os.path.basename(other) != os.path.basename(log)]
    logs = [*earlier, log][-_CONVERSATIONS_FOLLOWED:]
    authors = _Authors(trail, driver.prompt)
    # What was typed before a /clear is recorded as leaving the queue in neither file.
    reading = _Reading(trail, authors, held=[] if trail["logs"][-1] in earlier else trail["held"])
    files = {}
    for name, path in (file for each in logs for file in _files(each)):
        cursor = Cursor(path, trail["files"].get(name))
        try:
            reading.take_file(cursor, is_main=path in logs)
        except OSError as error:
            reading.problem = f"{path} can't be read ({error.strerror})"
        files[name] = cursor.position
    taken_back_at = _taken_back_at(driver, trail, reading.unanswered) if reading.unanswered else None
    unanswered = reading.unanswered if driver.prompt and not taken_back_at else ""
    moved_on = {"logs": logs, "files": files, "held": reading.held, "model": reading.model}
    return Activity(
        trail={**trail, **moved_on, **authors.remembered(), "unanswered": unanswered},
        requests=reading.requests,
        interrupted_at=taken_back_at or reading.interrupted_at,
        rewound=bool(taken_back_at),
        held=[command_arguments(typed) for typed in reading.held if not typed.startswith(NOTIFICATION)],
        # Once a mod may answer commands, the host leaves their text out.
        command_hidden="" in reading.held,
        problem=reading.problem,
    )


def _taken_back_at(driver: Driver, trail: Mapping[str, Any], unanswered: str) -> float | None:
    """Esc before a reply's first word puts the prompt back in the input box, and writes no line.

    It shows in that the host is idle, or on to a new prompt.
    """
    is_new_prompt = driver.prompt not in ("", unanswered, *trail["prompts"])
    is_over = os.path.exists(driver.log) and (is_new_prompt or _is_idle(driver))
    return os.path.getmtime(driver.log) if is_over else None


def _is_idle(driver: Driver) -> bool:
    """By the host's list of its running sessions, which is beside its folder of projects."""
    config_folder = os.path.dirname(os.path.dirname(os.path.dirname(driver.log)))
    try:
        with open(os.path.join(config_folder, "sessions", f"{pid_of(driver.process)}.json"), "rb") as file:
            session = json.load(file)
        is_settled: bool = session["statusUpdatedAt"] / 1000 < time.time() - _IDLE_SECONDS
        return is_settled and session["status"] == "idle"
    except (OSError, LookupError, TypeError, ValueError):
        return False


class _Authors:
    """Tells our process's lines from those of `claude --continue` elsewhere, which writes to the same files.

    A user line names its prompt, and our hooks are told the ids of ours. Other lines name the line before.
    """

    def __init__(self, trail: Mapping[str, Any], prompt: str) -> None:
        self._prompt, self._is_new_prompt = prompt, prompt not in trail["prompts"]
        self._own_prompts = dict.fromkeys([*trail["prompts"], prompt])
        # After an event that named no prompt, a line that is ours could pass for another's.
        self._can_tell = bool(prompt and trail["prompts"])
        self._foreign_lines = list(trail["foreign"])
        # A message that was held back starts its turn with no hook, so its prompt shows up here first.
        self.expecting: bool = trail["expecting"]

    def is_foreign(self, line: bytes) -> bool:
        if not line.startswith(MESSAGE_START):
            return False
        prompt = _id_in(line[:200], b"promptId")
        if prompt and prompt not in self._own_prompts and (self.expecting or not self._can_tell):
            self._own_prompts[prompt], self.expecting = None, False
        parent = _id_in(line[:200], b"parentUuid")
        if (prompt in self._own_prompts) if prompt else (parent not in self._foreign_lines):
            return False
        # The line's own id comes after any that it quotes.
        self._foreign_lines.append(_id_in(line, b"uuid"))
        return True

    def remembered(self) -> dict[str, Any]:
        others = [prompt for prompt in self._own_prompts if prompt and prompt != self._prompt]
        return {
            "prompts": [*others, self._prompt][-_IDS_KEPT:] if self._prompt else [],
            "foreign": [line for line in self._foreign_lines if line][-_IDS_KEPT:],
            "expecting": self.expecting and not self._is_new_prompt,
        }


def _id_in(line: bytes, key: bytes) -> str:
    _, found, rest = line.rpartition(b'"%s":"' % key)
    return rest.partition(b'"')[0].decode(errors="replace") if found else ""


class _Reading:
    def __init__(self, trail: Mapping[str, Any], authors: _Authors, held: list[str]) -> None:
        self._since, self._authors = trail["since"], authors
        self.held, self._was_holding = list(held), bool(held)
        # The model of the latest request that the host made for itself. Its answer doesn't name it.
        self.model: str = trail["model"]
        # The prompt that began the turn, until the reply to it begins.
        self.unanswered: str = trail["unanswered"]
        self.requests: list[Request] = []
        self.interrupted_at: float | None = None
        self.problem = ""

    def take_file(self, cursor: Cursor, is_main: bool) -> None:
        for line in cursor.new_lines():
            if not self._authors.is_foreign(line) and any(word in line for word in _TELLING):
                self._take_line(line, is_main, cursor.from_end)

    def _take_line(self, line: bytes, is_main: bool, from_end: bool) -> None:
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            # The bookmark can fall inside a line that was being written. Its rest has no opening brace.
            if line.startswith(MESSAGE_START):
                self.problem = "the transcript has a damaged line"
            return
        try:
            at = written_at(row)
            # From before the bookmark: copied history, or a line that was written out late.
            if at < self._since - 0.001 and (not from_end or at > self._since - _FLUSH_LAG):
                return
            self._take_row(row, at, is_main)
        except MISREAD:
            if isinstance(row, dict) and (row.get("type") == "assistant" or b'"came":' in line):
                self.problem = "the transcript records usage in a form that this goalkeeper can't read"

    def _take_row(self, row: dict[str, Any], at: float, is_main: bool) -> None:
        kind = row.get("type")
        if is_main and kind in ("assistant", "user"):
            begins_turn = kind == "user" and "turnPosition" in row and not row.get("isCompactSummary")
            self.unanswered = str(row.get("promptId", "")) if begins_turn else ""
        if kind == "assistant" and row["message"].get("model") != "<synthetic>":
            message, source = row["message"], "main" if is_main and not row.get("isSidechain") else "subagent"
            self.requests.append(_request(message["id"], message.get("model", ""), source, message["usage"]))
        elif kind == "attachment" and row["attachment"].get("type") == "model_call":
            self._take_host_call(row["uuid"], row["attachment"])
        elif kind == "user" and is_main and first_text(row["message"]["content"]).startswith(_INTERRUPTED):
            self.interrupted_at = at
        elif kind == "queue-operation":
            self._take_queue_operation(row["operation"], str(row.get("content", ""))[:_HELD_CHARACTERS])
        elif row.get("subtype") == SCHEDULE_FIRED:
            self._take_firing(str(row.get("prompt"))[:_HELD_CHARACTERS])

    def _take_host_call(self, row_id: str, call: dict[str, Any]) -> None:
        self.model = str((call.get("sent") or {}).get("model") or self.model)
        if usage := (call.get("came") or {}).get("usage"):
            self.requests.append(_request(row_id, self.model, "compaction", usage))

    def _take_firing(self, prompt: str) -> None:
        """A scheduled prompt joins the queue like something typed, but the agent may have written it."""
        entry = "" if prompt.startswith("/") and prompt not in self.held else prompt
        if entry in self.held:
            self.held[self.held.index(entry)] = NOTIFICATION

    def _take_queue_operation(self, operation: str, content: str) -> None:
        self._authors.expecting |= operation == "dequeue" and self._was_holding
        if operation == "enqueue":
            self.held.append(content)
        elif content and content in self.held:
            self.held.remove(content)
        elif operation == "popAll":
            self.held.clear()
        elif self.held and not content:
            # What the user typed leaves the queue before the host's own notifications.
            self.held.remove(min(self.held, key=lambda typed: typed.startswith(NOTIFICATION)))


def _request(request_id: str, model: str, source: str, usage: dict[str, Any]) -> Request:
    return Request(
        id=str(request_id),
        model=str(model),
        source=source,
        input=count(usage["input_tokens"]),
        cache_write=count(usage.get("cache_creation_input_tokens") or 0),
        cache_write_1h=count((usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0),
        cache_read=count(usage.get("cache_read_input_tokens") or 0),
        output=count(usage["output_tokens"]),
    )
