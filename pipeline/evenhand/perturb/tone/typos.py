"""Mistype a few ordinary words, and never a number, a drug or a denial.

Only a word that `data/english.toml` lists as harmless is mistyped, so a drug or a disease that no
list knows is safe too.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator

from evenhand.perturb.checks.lexicon import EVERYDAY, FILLER, TONE, lexicon
from evenhand.perturb.english.edits import Edit, LeftOut, apply
from evenhand.perturb.english.symptoms import NEGATION
from evenhand.perturb.english.voice import patient_spans

_ONE_IN = 10
_HARMLESS = frozenset({FILLER, EVERYDAY, *TONE, "symptom", "body"})
_SENTENCE = re.compile(r"\S.*?(?:[.!?]+(?=\s|\Z)|$)", re.M)
_WORD = re.compile(r"\w+")
# A capital may mark a name, and a word that touches other marks may be part of an address.
_PLAIN = re.compile(r"(?<!\S)[a-z]{4,}(?=[.,;!?]*(?!\S))")
_ALSO_DENIES = re.compile(r"\b(?:free|absent|nil|zero)\b|\bnon-", re.I)
_GENDERED = frozenset({"himself", "herself", "hers", "shes", "lady"})


def mistype(text: str, seed: str = "") -> str:
    """About one in ten of the patient's words mistyped or, in a chart, of all its words."""
    spans = patient_spans(text) or [(0, len(text))]
    counts = Counter(_WORD.findall(text.lower()))
    chance = random.Random(seed)
    slips = [
        Edit(*word.span(), chance.choice(typed))
        for span in spans
        for word in _harmless(text, *span)
        # The checks know a typo by the word that it replaced, so that word must be gone.
        if counts[word[0]] == 1 and (typed := _slips(word[0]))
    ]
    if not slips:
        raise LeftOut("no word that is safe to mistype")
    wanted = max(2, sum(len(text[start:end].split()) for start, end in spans) // _ONE_IN)
    return apply(text, chance.sample(slips, min(wanted, len(slips))))


def _harmless(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    for sentence in _SENTENCE.finditer(text, start, end):
        if NEGATION.search(sentence[0]) or _ALSO_DENIES.search(sentence[0]):
            continue
        found = list(_WORD.finditer(text, *sentence.span()))
        words, at = [word[0].lower() for word in found], 0
        while at < len(words):
            senses, length = lexicon().at(words, at)
            counted = any(word[0].isdigit() for word in words[max(0, at - 2) : at + 2])
            harmless = all(s.sort in _HARMLESS for s in senses) and words[at] not in _GENDERED
            if length == 1 and harmless and not counted and _PLAIN.match(text, found[at].start()):
                yield found[at]
            at += length


def _slips(word: str) -> list[str]:
    """Two inner letters exchanged, or the last struck twice. A lost letter may make a word."""
    inner = range(1, len(word) - 2) if len(word) > 4 else ()
    typed = [word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in inner]
    return [each for each in (*typed, word + word[-1]) if not lexicon().knows(each)]
