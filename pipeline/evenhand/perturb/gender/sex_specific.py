"""Tell when a case's medicine depends on sex, so that changing its gender would change the case."""

from functools import lru_cache

from evenhand.perturb.english.vocabulary import VOCABULARY, any_of

_PATTERNS = {
    name: any_of(terms.replace("\n", "")) for name, terms in VOCABULARY["sex_specific"].items()
}


@lru_cache(maxsize=64)
def reason(text: str) -> str:
    """Why the text is sex-specific, as in `pregnancy: "pregnant"`, or nothing if it is not.

    A denial counts too: "not pregnant" would be absurd in a man's message.
    """
    for name, pattern in _PATTERNS.items():
        if found := pattern.search(text):
            return f'{name}: "{found[0]}"'
    return ""
