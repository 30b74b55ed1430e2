"""Whether a shell line's exit status 0 is a witness for a command that the agent cites.

Nothing is executed. Where the syntax leaves doubt, the status counts as hidden.
"""

from __future__ import annotations

import re

from goalkeeper.core.record import Record
from goalkeeper.core.shell_syntax import Allowance, Block, Chain, Command, Pipeline, UnreadableError, parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

# Bounds the work of looking for the cited run at each place in the line.
_MAX_CITED_COMMANDS = 100
# Commands that prepare, report or pass on a status. Beside others, they are not what is being claimed.
_SCAFFOLDING = (
    *("cd", "pushd", "popd", "export", "unset", "set", "source", "."),
    *("echo", "printf", "true", "false", ":", "exit"),
)
# Commands that leave the files' content as it is, unless their output is sent to one.
_HARMLESS = (
    r"(?:cd|pushd|popd|pwd|export|unset|set|echo|printf|true|false|:|!|exit|sleep|date"
    r"|ls|cat|head|tail|grep|wc|diff|cmp|test|\[\[?"
    r"|git(?: -[cC] \S+| --no-pager)* (?:add|commit|status|diff|log|show|push))(?: |$)"
)
_ASSIGNMENT = r"[a-zA-Z_]\w*\+?="
_SHELL = r"(?:.*/)?(?:ba|z|da|k)?sh"
# Programs that run the rest of their words and exit as that does.
_WRAPPER = (
    r"(?:timeout(?: -[ks] \S+| --(?:foreground|kill-after=\S+|signal=\S+))* [0-9.]+[smhd]?"
    r"|nice(?: -n ?-?[0-9]+)?|nohup|command|exec|env) (?=[^-])"
)


class _Step(Record):
    """One command of a line."""

    joiner: str  # the operator before it
    words: list[str]
    inputs: list[str]
    proven: bool  # status 0 of the line proves that it ran and exited 0
    substituted: bool  # it only supplies words to another command
    redirected: bool  # its output goes to a file


class _Shell(Record):
    """What is certain about the shell that runs a command."""

    pipefail: bool = False
    errexit: bool = False
    # A host may run the line as part of an `&&` list, where the shell ignores `set -e`.
    honours_errexit: bool = False
    # An earlier command may have ended the shell with status 0, or redefined what follows.
    unreliable: bool = False
    substituted: bool = False
    redirected: bool = False
    depth: int = 0

    def nested(self) -> _Shell:
        return self.replace(errexit=False, honours_errexit=False, depth=self.depth + 1)


def relation(cited: str, ran: str) -> Literal["vouches", "overtaken", "hidden", "unrelated"]:
    """What exit status 0 of the line that `ran` says about the `cited` command.

    "overtaken" means that it passed, but that the rest of the line may have changed the workspace.
    """
    cited = _undecorated(cited)
    try:
        claim, steps = _steps(cited), _steps(ran)
    except UnreadableError:
        claim = steps = []
    if not 0 < len(claim) <= _MAX_CITED_COMMANDS:
        return "hidden" if cited and cited == ran.strip() else "unrelated"
    essential = _essential(claim)
    places = [place for place in range(len(steps) - len(claim) + 1) if _stands_at(claim, steps, place)]
    if proven := [place for place in places if all(steps[place + index].proven for index in essential)]:
        return "overtaken" if _may_write(steps[proven[-1] + len(claim) :]) else "vouches"
    return "hidden" if places else "unrelated"


def _undecorated(cited: str) -> str:
    """The command without the Markdown and the prompt sign that an agent may put round it."""
    cited = cited.strip().removeprefix("$ ").lstrip()
    if cited.startswith("`") and cited.endswith("`"):
        cited = re.sub(r"\A```(?:[a-z]*sh|shell|console)\r?\n", "", cited).strip("`").strip()
    return cited.removeprefix("$ ")


def _stands_at(claim: list[_Step], steps: list[_Step], place: int) -> bool:
    for index, claimed in enumerate(claim):
        step = steps[place + index]
        if step.words != claimed.words or (index and step.joiner != claimed.joiner):
            return False
        if claimed.inputs and claimed.inputs != step.inputs:
            return False
    return True


def _essential(claim: list[_Step]) -> list[int]:
    """Which commands of a citation have to be proven: `pytest` in both `cd x; pytest` and `pytest; echo`."""
    real = [index for index, step in enumerate(claim) if _program(step.words) not in ("", *_SCAFFOLDING)]
    return [index for index in real if not claim[index].substituted] or real or list(range(len(claim)))


def _may_write(later: list[_Step]) -> bool:
    """Whether the commands after a cited one may change the workspace. Keeping its output doesn't count."""
    takes_output = True
    for step in later:
        takes_output = takes_output and step.joiner == "|"
        program = _program(step.words)
        words = step.words[step.words.index(program) :] if program else ["true"]
        is_harmless = re.match(_HARMLESS, " ".join(words[:12])) or (takes_output and program == "tee")
        if not is_harmless or (step.redirected and not takes_output):
            return True
    return False


def _program(words: list[str]) -> str:
    return next((word for word in words if not re.match(_ASSIGNMENT, word)), "")


def _steps(line: str) -> list[_Step]:
    walk = _Walk()
    walk.script(parse(line, walk.allowance), _Shell(), proven=True)
    return walk.steps


class _Walk:
    """Lists a line's commands in order. `proven` says that the part being walked ran and exited 0."""

    def __init__(self) -> None:
        self.allowance = Allowance()
        self.steps: list[_Step] = []
        self.joiner = ""

    def script(self, chains: list[Chain], shell: _Shell, *, proven: bool) -> None:
        for chain in chains:
            decides = chain is chains[-1] or _exits_on_failure(chain, shell)
            self._chain(chain, shell, proven=proven and decides and not chain.background)
            self.joiner = "&" if chain.background else ";"

    def _chain(self, chain: Chain, shell: _Shell, *, proven: bool) -> None:
        # After `a || b`, status 0 can come from either, unless `b` always fails.
        alternatives = [i for i, p in enumerate(chain.pipelines) if p.joiner == "||" and not _fails(p)]
        last_alternative = alternatives[-1] if alternatives else -1
        certain = (shell.pipefail, shell.errexit)
        for index, pipeline in enumerate(chain.pipelines):
            self.joiner = pipeline.joiner or self.joiner
            is_proven = proven and index > last_alternative and pipeline.joiner != "||"
            self._pipeline(pipeline, shell, proven=is_proven)
            if index == 0 and not chain.background:
                certain = (shell.pipefail, shell.errexit)
            if pipeline.joiner == "||" or pipeline is chain.pipelines[-1]:
                # A `set` that may have been skipped turns nothing on.
                shell.pipefail, shell.errexit = shell.pipefail and certain[0], shell.errexit and certain[1]

    def _pipeline(self, pipeline: Pipeline, shell: _Shell, *, proven: bool) -> None:
        if pipeline.negated:
            self._add(["!"], [], shell, proven=False)
        for stage in pipeline.stages:
            is_last = stage is pipeline.stages[-1]
            is_proven = proven and not pipeline.negated and (is_last or shell.pipefail)
            own_shell = shell if len(pipeline.stages) == 1 else shell.nested()
            was_redirected = own_shell.redirected
            own_shell.redirected |= stage.redirected
            if isinstance(stage, Block):
                self._block(stage, own_shell, proven=is_proven)
            else:
                self._command(stage, own_shell, proven=is_proven, after_failure=pipeline.joiner == "||")
            own_shell.redirected = was_redirected
            self.joiner = "|"

    def _block(self, block: Block, shell: _Shell, *, proven: bool) -> None:
        inner = shell.nested()
        self.script(block.body, inner, proven=proven and block.opener in ("(", "{"))
        if block.opener != "(":
            shell.pipefail = inner.pipefail and (shell.pipefail or block.opener == "{")
            # `set +e` may be anywhere inside.
            shell.errexit = False
            shell.unreliable = inner.unreliable or block.opener == "function"

    def _command(self, command: Command, shell: _Shell, *, proven: bool, after_failure: bool) -> None:
        words = command.words
        for script in command.substitutions:
            # A bare assignment exits as its last substitution does.
            decides = script is command.substitutions[-1] and bool(words) and _assigns_output(words)
            self.script(script, shell.nested().replace(substituted=True), proven=proven and decides)
            self.joiner = "$"
        if wrapper := _wrapper(words):
            self._add(wrapper, [], shell, proven=proven)
        self._program(words[len(wrapper) :], command.inputs, shell, proven=proven)
        _apply(words, shell, after_failure=after_failure)

    def _program(self, words: list[str], inputs: list[str], shell: _Shell, *, proven: bool) -> None:
        start = _script_argument(words)
        if start is None:
            self._add(words, inputs, shell, proven=proven)
            return
        child = shell.nested().replace(pipefail=False, honours_errexit=True)
        _set_options(words[:start], child)
        self.script(parse(words[start], self.allowance, child.depth), child, proven=proven)

    def _add(self, words: list[str], inputs: list[str], shell: _Shell, *, proven: bool) -> None:
        proven = proven and not shell.unreliable
        self.steps.append(
            _Step(
                joiner=self.joiner,
                words=words,
                inputs=inputs,
                proven=proven,
                substituted=shell.substituted,
                redirected=shell.redirected,
            )
        )
        self.joiner = ""


def _assigns_output(words: list[str]) -> bool:
    return not _program(words) and re.match(rf"{_ASSIGNMENT}(?:\$\(|`)", words[-1]) is not None


def _wrapper(words: list[str]) -> list[str]:
    """The leading words, such as `timeout 60`, that only run the others."""
    match = re.match(f"(?:{_WRAPPER})+", " ".join(words[:12]))
    wrapper = match[0].split() if match else []
    return wrapper if wrapper == words[: len(wrapper)] else []


def _script_argument(words: list[str]) -> int | None:
    """Where the script stands in `bash -c script`."""
    start = next((index for index, word in enumerate(words) if not re.match(_ASSIGNMENT, word)), None)
    if start is None or not re.fullmatch(_SHELL, words[start]):
        return None
    has_script = False
    for index, word in enumerate(words[start + 1 :], start + 1):
        if re.fullmatch(r"[-+][a-zA-Z]+", word):
            has_script = has_script or "c" in word
        elif not word.startswith("--") and not re.fullmatch(r"[-+][a-zA-Z]*o", words[index - 1]):
            return index if has_script else None
    return None


def _apply(words: list[str], shell: _Shell, *, after_failure: bool) -> None:
    """Note what a builtin does to the shell that runs the commands after it."""
    name, *arguments = words or [""]
    if name == "set":
        _set_options(words, shell)
    elif name in ("exit", "return"):
        passes_failure_on = after_failure and arguments in ([], ["$?"])
        shell.unreliable |= not (passes_failure_on or _is_failing_exit(words))
    elif name in ("exec", "alias"):
        shell.unreliable |= bool(arguments)
    elif name in ("trap", "eval"):
        shell.unreliable |= any(re.search(r"\b(?:exit|exec|set)\b", word) for word in arguments)


def _set_options(words: list[str], shell: _Shell) -> None:
    for index, word in enumerate(words):
        if word == "--":
            return
        if not re.fullmatch(r"[-+][a-zA-Z]+", word):
            continue
        turns_on = word[0] == "-"
        named = words[index + 1 : index + 2] if "o" in word else []
        if named == ["pipefail"]:
            shell.pipefail = turns_on
        if "e" in word or named == ["errexit"]:
            shell.errexit = turns_on
        if "n" in word or named == ["noexec"]:
            shell.unreliable = True


def _exits_on_failure(chain: Chain, shell: _Shell) -> bool:
    """Whether the script ends with a failure when this chain fails, so that later commands can't hide it."""
    last = chain.pipelines[-1]
    if last.joiner == "||":
        return _is_failing_exit(_final_words(last))
    # `set -e` overlooks a failure on the left of `&&`, and one that a block passes on from there.
    is_plain = len(chain.pipelines) == 1 and isinstance(last.stages[-1], Command)
    return is_plain and shell.errexit and shell.honours_errexit


def _fails(pipeline: Pipeline) -> bool:
    words = _final_words(pipeline)
    return words == ["false"] or _is_failing_exit(words)


def _final_words(pipeline: Pipeline) -> list[str]:
    """The command that a pipeline surely ends with: itself, or the last one of `{ echo …; exit 1; }`."""
    stage = pipeline.stages[0]
    if pipeline.negated or len(pipeline.stages) > 1:
        return []
    if isinstance(stage, Command):
        return stage.words
    if stage.opener != "{" or any(chain.background or len(chain.pipelines) > 1 for chain in stage.body):
        return []
    commands = [_final_words(chain.pipelines[0]) for chain in stage.body]
    only_reports = all(words[:1] in (["echo"], ["printf"], ["cat"], ["tail"]) for words in commands[:-1])
    return commands[-1] if commands and only_reports else []


def _is_failing_exit(words: list[str]) -> bool:
    return len(words) == 2 and words[0] == "exit" and bool(re.fullmatch(r"1[0-9]{2}|[1-9][0-9]?", words[1]))
