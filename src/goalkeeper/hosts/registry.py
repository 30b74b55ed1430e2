"""The hosts by name. Each is a folder with a `host.py` that defines `HOST`, and an `install.py`."""

from __future__ import annotations

from goalkeeper.engine.host import Host

HOSTS = ("claude", "opencode", "codex")


def find_host(name: str) -> Host:
    # "command" is the program behind `run --agent-cmd`. It has nothing to install.
    if name not in (*HOSTS, "command"):
        return Host()
    # Imported on demand, so that a hook pays for its own host only.
    host: Host = __import__(f"goalkeeper.hosts.{name}.host", fromlist=["HOST"]).HOST
    return host
