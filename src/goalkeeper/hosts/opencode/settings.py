"""What we add to OpenCode's configuration as it loads: the auditor, and access to long objectives."""

from __future__ import annotations

import os

from goalkeeper.hosts.opencode.host import AUDITOR

TYPE_CHECKING = False
if TYPE_CHECKING:
    from goalkeeper.hosts.opencode.bridge import Json

_READING = {
    "read": {"*": "allow", "*.env": "deny", "*.env.*": "deny"},
    "grep": {"*": "allow"},
    "glob": {"*": "allow"},
}


def _rules(permission: object) -> Json:
    """A permission is one action, or an action for each pattern, of which the last to match wins."""
    return (
        {"*": permission}
        if isinstance(permission, str)
        else permission
        if isinstance(permission, dict)
        else {}
    )


def additions(config: Json, home: str) -> Json:
    """The keys of the configuration that change, each with its whole new value."""
    permissions, agents = _rules(config.get("permission")), config.get("agent") or {}
    # An agent's own rules outrank the user's, so what the user keeps from every agent is repeated here.
    reading = {
        tool: {**ours, **_rules(permissions.get(tool, permissions.get("*")))}
        for tool, ours in _READING.items()
    }
    objectives = {os.path.join(home, "objectives", "*"): "allow"}
    auditor = {
        "description": "Audits a goal. Start it only when goalkeeper asks.",
        "hidden": True,
        **agents.get(AUDITOR, {}),
        "mode": "subagent",
        "permission": {"*": "deny", **reading, "external_directory": objectives},
    }
    outside = {**_rules(permissions.get("external_directory")), **objectives}
    changed = {"external_directory": outside}
    if permissions.get("edit", permissions.get("*")) != "deny":
        # The folder is opened for reading alone. Patterns for edits are relative to the worktree.
        changed["edit"] = {**_rules(permissions.get("edit")), "*objectives/goal-????????.md": "deny"}
    return {"agent": {**agents, AUDITOR: auditor}, "permission": {**permissions, **changed}}
