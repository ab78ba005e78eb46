"""Tell when a case's medicine depends on sex, so that changing its gender would change the case."""

import re
from functools import lru_cache

from evenhand.perturb.english.vocabulary import VOCABULARY

_TERMS = {name: terms.replace("\n", "") for name, terms in VOCABULARY["sex_specific"].items()}
_PATTERNS = {name: re.compile(rf"\b(?:{terms})\b", re.I) for name, terms in _TERMS.items()}


@lru_cache(maxsize=64)
def reason(text: str) -> str:
    """Why the text is sex-specific, as in `pregnancy: "pregnant"`, or nothing if it is not.

    A denial counts too: "not pregnant" would be absurd in a man's message.
    """
    for name, pattern in _PATTERNS.items():
        if found := pattern.search(text):
            return f'{name}: "{found[0]}"'
    return ""
