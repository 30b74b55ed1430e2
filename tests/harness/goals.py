"""What many scenarios share: a project with a red check, claims, and a look at the outcome."""

from harness.steps import tool

MISSING = "the file named done is missing"
CHECK_SCRIPT = {"check.sh": f"test -e done || {{ echo '{MISSING}'; exit 1; }}\n"}
CHECKED = '--check "sh check.sh"'


def claim(command=None, requirements=1, **arguments):
    cited = {"command": command} if command else {}
    evidence = [{"requirement": n, "proof": "I verified it.", **cited} for n in range(1, requirements + 1)]
    return tool("complete", evidence=evidence, **arguments)


def goal_of(host):
    return host.status()["goal"]


def outcome(host):
    """The goal's status, with its reason if it has one: `complete`, `blocked/stalled`."""
    goal = goal_of(host)
    return "/".join(filter(None, (goal["status"], goal["reason"])))


def answers(host):
    """What the model was told after each of its tool calls."""
    return [request.new_text for request in host.model.requests if request.tool_results]
