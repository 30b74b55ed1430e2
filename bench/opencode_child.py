"""Times the Python child that OpenCode's plugin talks to, and reads its memory. Linux only.

This script stands in for the plugin. It sets a goal and sends the messages of a few hundred model requests,
each with one tool call. The times are round trips over the pipe, with no fingerprint or check in them.
"""

import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

START = Path(__file__).parents[1] / "src" / "goalkeeper" / "hosts" / "start.py"
REQUESTS = 300
SESSION = {"sessionID": "ses_1"}
TOKENS = {"input": 900, "output": 30}


class Plugin:
    def __init__(self, home, project):
        command = [sys.executable, "-I", "-S", START, "opencode", "serve", str(os.getpid()), project]
        environment = {**os.environ, "GOALKEEPER_HOME": home}
        self.child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        self.child.stdout.readline()
        self.ids = itertools.count()
        self.milliseconds = defaultdict(list)

    def ask(self, label, kind, **fields):
        began = time.perf_counter()
        self._send(id=next(self.ids), kind=kind, **fields)
        while "result" not in (message := json.loads(self.child.stdout.readline())):
            self._send(call=message["call"], status=200, data={})
        assert "error" not in message["result"], message
        self.milliseconds[label].append(1000 * (time.perf_counter() - began))

    def peak_megabytes(self):
        status = Path(f"/proc/{self.child.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def _send(self, **message):
        self.child.stdin.write(json.dumps(message).encode() + b"\n")
        self.child.stdin.flush()


def one_request(plugin, number):
    info = {
        **SESSION,
        "id": f"msg_{number}",
        "role": "assistant",
        "providerID": "p",
        "modelID": "m",
        "time": {},
    }
    part = {**SESSION, "messageID": info["id"]}
    state = {"status": "completed", "input": {"filePath": f"file{number}"}, "output": "x" * 2000}
    call = {**part, "id": f"prt_{number}a", "type": "tool", "tool": "read", "state": state}
    usage = {**part, "id": f"prt_{number}b", "type": "step-finish", "tokens": TOKENS, "cost": 0.01}
    plugin.ask("other events", "session.status", **SESSION, status={"type": "busy"})
    plugin.ask("other events", "message.updated", info=info)
    plugin.ask("other events", "message.part.updated", part=call)
    plugin.ask("charging a request", "message.part.updated", part=usage)
    plugin.ask("ruling on the next request", "step", **SESSION, last={"info": info, "parts": [call]})


def main():
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as project:
        subprocess.run(["git", "init", "--quiet", project], check=True)
        plugin = Plugin(home, project)
        plugin.ask("untimed", "session.created", info={"id": SESSION["sessionID"]})
        plugin.ask(
            "untimed", "command", **SESSION, arguments="--check true --tokens 10M Read it all", parts=[]
        )
        for number in range(REQUESTS):
            one_request(plugin, number)
        claim = {"evidence": [{"requirement": 1, "proof": "It was read."}]}
        plugin.ask("untimed", "tool", **SESSION, tool="goal_complete", arguments=claim)
        del plugin.milliseconds["untimed"]
        for label, times in plugin.milliseconds.items():
            median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
            print(f"{label:28} median {median:5.2f} ms, 95th percentile {slow:5.2f} ms")
        print(f"{'peak memory':28} {plugin.peak_megabytes():.1f} MB")
        plugin.child.communicate()


if __name__ == "__main__":
    main()
