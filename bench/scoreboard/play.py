"""Plays one scenario in a real host, and counts what reached the model."""

import contextlib
import itertools
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from agents import project_files
from contenders import Contender
from harness import held, wait_until
from harness.request import SIDE
from harness.sandbox import Sandbox
from harness.script import Script
from harness.steps import HttpError

# A run is over when its goal has ended and the model has been left alone this long.
QUIET_SECONDS = 3
# A host can look busy for good: goalkeeper stops a Codex turn by holding its next request back.
BUSY_QUIET_SECONDS = 20
TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Score:
    outcome: str
    was_cut_off: bool
    requests: int
    plain_requests: int  # those that a bare loop makes too
    size: int  # of all the requests' bodies
    bare_size: int = 0

    @property
    def extra_bytes(self):
        return self.size - self.bare_size


def score(scenario, kinds):
    """Plays contenders that share a host, and then a bare loop there for as long as the longest of them."""
    scores = {kind: play(scenario, kind) for kind in kinds if kind.plays(scenario)}
    longest = max(score.plain_requests for score in scores.values())
    sizes = bare_sizes(scenario, kinds[0].host_kind, longest)
    return {
        kind: replace(score, bare_size=sum(sizes[: score.plain_requests])) for kind, score in scores.items()
    }


@contextlib.contextmanager
def stage(scenario, host_kind):
    with tempfile.TemporaryDirectory(prefix="scoreboard-") as folder:
        root = Path(folder).resolve()
        with contextlib.closing(Sandbox(root, root / "state")) as sandbox:
            sandbox.project.commit(files=project_files(scenario.functions))
            host = host_kind(sandbox)
            with contextlib.closing(host.model):
                try:
                    yield host
                    assert not host.model.failures, host.model.failures[0]
                except Exception as failure:
                    for title, text in [*sandbox.describe(), ("requests", host.model.describe(last=3))]:
                        failure.add_note(f"--- {title}\n{text}")
                    raise


def script_agent(contender, scenario, limit):
    """Answers `limit` requests. Returns the reply, never finished, that the next one gets."""
    script = Script([contender.opening(scenario), scenario.agent(contender)])
    cut = held()
    contender.host.script(itertools.repeat(script.next_step, limit), cut)
    return cut


def is_title(request):
    """Hosts name a conversation with a request of their own, goal or no goal."""
    return request.source == SIDE and "title" in f"{request.system} {request.new_text}".lower()


def ends_the_turn(request):
    reply = wait_until(lambda: request.step, "the reply")
    return isinstance(reply, HttpError) or not reply.calls


def play(scenario, kind):
    with stage(scenario, kind.host_kind) as host:
        contender = kind(host)
        cut = script_agent(contender, scenario, scenario.cut_off)
        contender.start(scenario)
        host.model.wait_for_requests(1)

        def has_ended():
            quiet = time.monotonic() - host.model.all_requests[-1].time
            if quiet < QUIET_SECONDS or (quiet < BUSY_QUIET_SECONDS and contender.is_busy()):
                return False
            return contender.outcome() or cut.reached.wait(1)

        wait_until(lambda: cut.reached.is_set() or has_ended(), f"{kind.title} to end", TIMEOUT_SECONDS)
        counted = [r for r in host.model.all_requests if r.step is not cut and not is_title(r)]
        return Score(
            outcome=contender.outcome() or "active",
            was_cut_off=cut.reached.is_set(),
            requests=len(counted),
            size=sum(request.size for request in counted),
            plain_requests=sum(r.source != SIDE and r.step not in contender.own_calls for r in counted),
        )


def bare_sizes(scenario, host_kind, count):
    """The sizes of the agent's first requests when a user types "Continue." after each of its turns."""
    with stage(scenario, host_kind) as host:
        bare = Contender(host)
        script_agent(bare, scenario, count)
        bare.start(scenario)
        for number in range(1, count):
            if ends_the_turn(host.model.wait_for_requests(number)):
                bare.tui.wait_until_idle()
                bare.tui.type("Continue.")
        host.model.wait_for_requests(count)
        return [request.size for request in host.model.requests[:count]]
