"""Damages a host's records at random, for fuzzing their readers."""

import json

ODDITIES = [None, -1, 1e999, "", "\ud800", [], [[]], {}, True, 10**30]


def mangle(rng, value):
    """A copy of a JSON value with a few fields missing or of the wrong kind."""
    if rng.random() < 0.02:
        return rng.choice(ODDITIES)
    if isinstance(value, dict):
        return {key: mangle(rng, inner) for key, inner in value.items() if rng.random() > 0.01}
    return [mangle(rng, inner) for inner in value] if isinstance(value, list) else value


def mangle_line(rng, line):
    """As `mangle`, and now and then with bytes that leave it no JSON at all."""
    data = json.dumps(mangle(rng, json.loads(line)), separators=(",", ":")).encode()
    if rng.random() < 0.05:
        cut = rng.randrange(len(data))
        data = data[:cut] + rng.randbytes(5) + data[cut + rng.randrange(50) :]
    return data + b"\n"
