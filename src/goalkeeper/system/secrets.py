"""Mask obvious secrets in text that is stored or shown to a model.

Every pattern starts at a fixed word or a word's edge and repeats possessively or within a bound,
so the time taken is linear in the text.
"""

from __future__ import annotations

import re

MASK = "[masked]"

_NAME = r"(?:passw(?:or)?d|passphrase|secret|token|credentials?|(?:api|access|secret|private|auth)[_-]?key)"
# In capitals, these endings mark a secret too.
_VARIABLE = rf"(?:(?i:{_NAME})|_KEY|_KEY_BASE|_PASS|_PWD)"
_RANDOM = r"(?=[a-zA-Z+/_-]{0,40}+\d)[\w+/=-]{8,}+"
_BARE = r"""[^\s"'&;,|]"""
_QUOTED = rf"""(?:"[^"\n]{{1,4096}}+"|'[^'\n]{{1,4096}}+'){_BARE}*+"""
_VALUE = rf"""(?:{_QUOTED}|["']?{_BARE}++)"""
_TOKEN_SHAPES = (
    r"(?:sk-|[sr]k_(?:live|test)_|whsec_|glpat-|xox[abeprs]-|pypi-|github_pat_)[\w-]{20,}+",
    r"(?:gh[opsur]|npm|hf)_[A-Za-z0-9]{30,}+",
    r"A[KS]IA[0-9A-Z]{16}\b",
    r"AIza[\w-]{35}",
    r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+",
)
_NAME_CLUES = ("pass", "secret", "token", "credential", "key", "_pwd")
_SHAPE_CLUES = (
    *("sk-", "k_live_", "k_test_", "whsec_", "glpat-", "xox", "pypi-", "github_pat_", "npm_", "hf_"),
    *("gho_", "ghp_", "ghs_", "ghu_", "ghr_", "akia", "asia", "aiza", "eyj"),
)
_HEADERS = ("authorization", "x-api-key", "cookie")
_HEADER = f"(?:{'|'.join(_HEADERS)})"

# Compiling these takes longer than the rest of a hook, so each has words that any match of it must hold.
# Group 1 stays, and the rest of the match is masked.
_PATTERNS: dict[str, tuple[str, ...]] = {
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)(?s:.+?)(?=-----END |\Z)": ("-----begin",),
    rf"(?<![\w-])()(?:{'|'.join(_TOKEN_SHAPES)})": _SHAPE_CLUES,
    r"(://[^\s/:@]{0,256}+:)[^\s/]{1,256}(?=@)": ("://",),
    r"(://)[\w-]{20,}+(?=(?::[^\s/]{0,256})?@)": ("://",),
    r"(hooks\.slack\.com/[a-z]{1,20}/|discord(?:app)?\.com/api/webhooks/)[\w/-]++": (
        "hooks.slack",
        "/webhooks/",
    ),
    rf"""(?i)({_HEADER}["']?: {{0,4}}+["']?+(?:(?:basic|bearer|token) )?+)[^\n"']++""": _HEADERS,
    r"(\bBearer )[\w.~+/=-]{16,}+": ("bearer",),
    r"(\bcurl\b[^\n]{0,200}? (?:-u|--user) [\"']?+[^\s:]{1,100}+:)[^\s\"']++": ("curl",),
    rf"(\b(?:mysql|mariadb)[a-z-]{{0,10}}+(?: [^\n;&|]{{0,200}}?)? -p)(?!\d++:\d){_VALUE}": (
        "mysql",
        "mariadb",
    ),
    rf"(\bsshpass -p ?+){_VALUE}": ("sshpass",),
    rf"(?i)(--[\w-]{{0,30}}?{_NAME} )(?!-){_VALUE}": _NAME_CLUES,
    rf"({_VARIABLE}=)(?!=){_VALUE}": _NAME_CLUES,
    # With a colon or spaces it could be prose or code, so the value must be quoted or look random.
    rf"""({_VARIABLE}["']?\]?(?::| {{1,40}}+=) {{0,40}}+)(?:{_QUOTED}|{_RANDOM})""": _NAME_CLUES,
}


def mask_secrets(text: str) -> str:
    """Masking twice gives the same as masking once."""
    folded = text.casefold()
    for pattern, clues in _PATTERNS.items():
        if any(clue in folded for clue in clues):
            text = re.sub(pattern, rf"\1{MASK}", text)
    return text
