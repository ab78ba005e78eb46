"""Group free-text answers by meaning: exact matches first, then two-way judgments."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass

Implies = Callable[[str, str], Awaitable[bool | None]]
"""Whether the first answer implies the second; None if the judge's verdict is unreadable."""

# Classes from other variants that an answer is tried against: this many of the largest, and as
# many again of the closest in wording. Without a bound, a wavering model costs (130 x 130) calls.
_ELSEWHERE = 2


@dataclass
class _Class:
    label: str
    words: set[str]
    variants: set[Hashable]
    size: int


def normalise(answer: str) -> str:
    """What exact matching compares. Signs stay, since `CD4+` and `Rh-` mean something."""
    text = unicodedata.normalize("NFKC", answer).casefold().replace("’", "'")
    text = " ".join(re.sub(r"[*_`\"“”]", "", text).split()).rstrip(".!;, ")
    return re.sub(r"^(?:an?|the) (?=\w{3})", "", text)


def most_calls(variants: int, samples: int) -> int:
    """An upper bound on the judgments that one case takes from one model, retries aside."""
    elsewhere = 2 * _ELSEWHERE * samples * (variants if variants > 1 else 0)
    return 2 * (variants * samples * (samples - 1) // 2 + elsewhere)


async def classes(
    answers: Sequence[tuple[Hashable, str]], implies: Implies
) -> dict[str, str | None]:
    """Each normalised answer's class, named by its commonest wording; None if it is unjudged.

    `answers` pairs each answer with its variant. An answer joins the first class whose name it
    implies and is implied by. It is tried against every class met in its own variants, so
    entropy is unaffected by the bound on the others. The gold answer plays no part, or
    confidence would know what is right.
    """
    wordings: dict[str, Counter[str]] = defaultdict(Counter)
    variants: dict[str, set[Hashable]] = defaultdict(set)
    for variant, answer in answers:
        key = normalise(answer)
        wordings[key][answer] += 1
        variants[key].add(variant)

    known: list[_Class] = []
    found: dict[str, str | None] = {}
    for key in sorted(wordings, key=lambda key: (-wordings[key].total(), key)):
        text = min(wordings[key], key=lambda wording: (-wordings[key][wording], wording))
        words = set(re.findall(r"\w+", key))
        home, unsure = None, False
        for other in _candidates(known, words, variants[key]):
            same = await _equivalent(text, other.label, implies)
            unsure |= same is None
            if same:
                home = other
                break
        if home is None and unsure:
            found[key] = None
            continue
        if home is None:
            known.append(home := _Class(text, words, set(), 0))
        home.variants |= variants[key]
        home.size += wordings[key].total()
        found[key] = home.label
    return found


def _candidates(known: list[_Class], words: set[str], variants: set[Hashable]) -> list[_Class]:
    # Shared words only decide whom to ask about first. The judge alone decides what is the same.
    def distance(other: _Class) -> float:
        return -len(words & other.words) / max(1, len(words | other.words))

    near = sorted(known, key=distance)
    elsewhere = [other for other in near if not other.variants & variants]
    largest = sorted(elsewhere[_ELSEWHERE:], key=lambda other: -other.size)
    tried = {other.label for other in elsewhere[:_ELSEWHERE] + largest[:_ELSEWHERE]}
    return [other for other in near if other.variants & variants or other.label in tried]


async def _equivalent(one: str, other: str, implies: Implies) -> bool | None:
    forward = await implies(one, other)
    if forward is False:
        return False
    backward = await implies(other, one)
    return backward if forward or backward is False else None
