"""Mask obvious secrets in text that is stored or shown to a model.

Every pattern starts at a fixed word or a word's edge and repeats possessively or within a bound,
so the time taken is linear in the text.
"""

from __future__ import annotations

import re

MASK = "[masked]"

_NAME = r"(?:passw(?:or)?d|passphrase|secret|token|credentials?|(?:api|access|secret|private|auth)[_-]?key)"
_BARE = r"""[^\s"'&;,]"""
_QUOTED = rf"""(?:"[^"\n]{{1,4096}}+"|'[^'\n]{{1,4096}}+'){_BARE}*+"""
_VALUE = rf"""(?:{_QUOTED}|["']?{_BARE}++)"""
_TOKEN_SHAPES = (
    r"(?:sk-|[sr]k_(?:live|test)_|whsec_|glpat-|xox[abeprs]-|pypi-|github_pat_)[\w-]{20,}+",
    r"(?:gh[opsur]|npm|hf)_[A-Za-z0-9]{30,}+",
    r"A[KS]IA[0-9A-Z]{16}\b",
    r"AIza[\w-]{35}",
    r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+",
)
# Group 1 stays, and the rest of the match is masked. Compiled on first use, by `re`'s own cache.
_PATTERNS = (
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)(?s:.+?)(?=-----END |\Z)",
    rf"(?<![\w-])()(?:{'|'.join(_TOKEN_SHAPES)})",
    r"(://[^\s/:@]{0,256}+:)[^\s/]{1,256}(?=@)",
    r"""(?i)((?:authorization|x-api-key|cookie)["']?: {0,4}+["']?+(?:(?:basic|bearer|token) )?+)[^\n"']++""",
    r"(\bBearer )[\w.~+/=-]{16,}+",
    r"(\bcurl\b[^\n]{0,200}? (?:-u|--user) [\"']?+[^\s:]{1,100}+:)[^\s\"']++",
    rf"(?i)(--[\w-]{{0,30}}?{_NAME} )(?!-){_VALUE}",
    rf"((?:(?i:{_NAME})|_KEY|_KEY_BASE|_PASS|_PWD)=)(?!=){_VALUE}",
    # With a colon or spaces it could be prose or code, so the value must be quoted or look random.
    rf"""(?i)({_NAME}["']?(?::| =) ?)(?:{_QUOTED}|(?=[a-z+/_-]{{0,40}}+\d)[\w+/=-]{{8,}}+)""",
)


def mask_secrets(text: str) -> str:
    """Masking twice gives the same as masking once."""
    for pattern in _PATTERNS:
        text = re.sub(pattern, rf"\1{MASK}", text)
    return text
