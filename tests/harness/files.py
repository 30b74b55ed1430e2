"""Reading and writing the JSON that hosts keep and print."""

import json


def update_json(file, changes):
    """Merge `changes` into a JSON file, at every depth."""
    file.parent.mkdir(parents=True, exist_ok=True)
    old = json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
    file.write_text(json.dumps(_merged(old, changes), indent=2), encoding="utf-8")


def _merged(old, new):
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new


def json_lines(text):
    """The objects in a stream that may still be growing, and may hold lines of plain text."""
    return [json.loads(line) for line in text.split("\n")[:-1] if line.startswith("{")]
