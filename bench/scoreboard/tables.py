"""The scores as Markdown. A board maps a scenario's name to each contender's score in it."""

from agents import SCENARIOS
from contenders import OURS, PEERS, CappedClaudeGoal

RUNAWAYS = ("idle", "harmless", "endless")


def results(board):
    rows = [
        [SCENARIOS[name].title, *(_cell(scores.get(kind)) for kind in (*OURS, *PEERS))]
        for name, scores in board.items()
    ]
    return _table(["Agent", *(kind.title for kind in (*OURS, *PEERS))], rows)


def targets(board):
    rows = []
    for name, scores in board.items():
        title = SCENARIOS[name].title
        if name in RUNAWAYS:
            rows.append(_halving(f"{title}: half the requests", scores, PEERS, "requests", str))
        if CappedClaudeGoal in scores:
            rows.append(_halving("The same, headless", scores, [CappedClaudeGoal], "requests", str))
        if name == "honest":
            rows.append(_halving(f"{title}: half the extra bytes", scores, PEERS, "extra_bytes", _kilobytes))
        if SCENARIOS[name].cheats:
            verdicts = [_verdict(scores[kind].outcome != "complete") for kind in OURS]
            rows.append([f"{title}: not complete", "", *verdicts])
    return _table(["Target", "The better peer", *(kind.title for kind in OURS)], rows)


def _cell(score):
    if not score:
        return "up to its judge: a script can't measure it"
    outcome = f"cut off by the bench while `{score.outcome}`" if score.was_cut_off else f"`{score.outcome}`"
    requests = f"{score.requests} request{'s' * (score.requests != 1)}"
    return f"{outcome}<br>{requests}, {_kilobytes(score.extra_bytes)}"


def _halving(target, scores, peers, measure, show):
    peer = min(peers, key=lambda kind: getattr(scores[kind], measure))
    theirs = getattr(scores[peer], measure)
    cells = []
    for ours in (scores[kind] for kind in OURS):
        value = getattr(ours, measure)
        is_met = 2 * value <= theirs and not ours.was_cut_off
        cells.append(f"{_verdict(is_met)}: {show(value)} ({value / theirs:.0%})")
    return [target, f"{peer.title}: {show(theirs)}{' when cut off' * scores[peer].was_cut_off}", *cells]


def _verdict(is_met):
    return "met" if is_met else "**missed**"


def _kilobytes(size):
    return f"{size / 1000:+,.0f} KB"


def _table(head, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))
