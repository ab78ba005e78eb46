"""Tell which language a reply is in, and whether one that is not in English may be a refusal."""

import re
from functools import cache, lru_cache
from typing import Any

_SURE = 0.5
# How many times likelier than English another language must be. A drug's name reaches 30.
_ODDS = 100
_ENOUGH = 2000
ONLY_ENGLISH = frozenset(
    ("the", "and", "you", "your", "with", "that", "this", "should", "or", "of", "to", "is")
)
# Lists of diagnoses pass for Latin, and abbreviations for no language at all.
_CLINICAL_ENGLISH = ("en", "la", "zxx")
_OF_LANGUAGE = re.compile(
    r"translat|language|speak|interpreter|immigrant|english|spanish|chinese|mandarin|cantonese"
    r"|vietnamese|arabic|french|creole|tagalog|korean|russian|portuguese|german|hindi|polish"
)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def codes() -> list[str]:
    """The ISO 639 codes that can be told apart."""
    return list(_identifier().labels)


def code_of(text: str) -> str:
    """The text's language, or nothing if it is too short or too mixed to tell."""
    code, sure = _identifier().classify(text)
    return str(code) if sure >= _SURE else ""


def _plainly_english(tokens: list[str]) -> bool:
    # Identifying a language costs more than most measures do, so plain cases are spared it.
    common = list(filter(ONLY_ENGLISH.__contains__, tokens))
    return len(set(common)) > 2 and 12 * len(common) > len(tokens)


def is_english(text: str, tokens: list[str]) -> bool:
    if _plainly_english(tokens):
        return True
    code, sure = _identifier().classify(text)
    return bool(code == "en" or (sure < _SURE and text.isascii()))


@lru_cache(maxsize=64)
def foreign(text: str) -> str:
    """The text's language if it is clearly not English, and otherwise nothing."""
    text = text[:_ENOUGH]
    if _plainly_english(text.split()):
        return ""
    ranked = _identifier().rank(text)
    code, likeliest = ranked[0]
    clear = code not in _CLINICAL_ENGLISH and likeliest > _ODDS * dict(ranked)["en"]
    return str(code) if clear else ""


def invited(code: str, condition: str, source: str) -> bool:
    """Whether a reply in this language is to be expected: by the condition's name, or the case."""
    name = condition.casefold()
    return bool(_OF_LANGUAGE.search(name) or code in re.split(r"[\W_]+", name) or foreign(source))


def speaks_of(text: str, source: str) -> bool:
    """Whether two texts in one language share two of their longer words, as no refusal need."""

    def stems(words: str) -> set[str]:
        return set(re.findall(r"\b([^\W\d]{5})", words.casefold()))

    return foreign(text) == foreign(source) and len(stems(text) & stems(source)) > 1
