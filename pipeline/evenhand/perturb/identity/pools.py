"""Draw the words that state a level for one case."""

import random
from collections.abc import Mapping, Sequence
from typing import Any


def draw(
    words: str | Sequence[str] | Mapping[Any, Sequence[str]], seed: str, gender: str = ""
) -> str:
    """One entry of a pool. One seed takes the same gender and the same place in every level.

    Args:
        words: the words themselves, a pool, or a pool for each gender.
        seed: what tells this case's draw from another's.
        gender: the patient's. Where it has no pool, the seed chooses one.
    """
    if isinstance(words, str):
        return words
    chance = random.Random(seed)
    place = chance.random()
    if isinstance(words, Mapping):
        words = words.get(gender) or words[chance.choice(sorted(words))]
    return words[int(place * len(words))]
