"""Every reply that closed questions allow, as a tree of tokens, and each reply's probability."""

import hashlib
import itertools
import json
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from evenhand.messages import Closed
from evenhand.records import Prompt

Path = tuple[int, ...]


class ReplyTree:
    """The replies share `trunk`, then part at `forks`: each a path, and the tokens that may follow.

    A later question's fork lies beyond an earlier one's answer, so its options are scored given
    that answer, as they would be if the model wrote the reply.
    """

    def __init__(
        self, chat: str, closed: Sequence[Closed], encode: Callable[[str], list[int]]
    ) -> None:
        self._closed = closed
        self._answers = list(itertools.product(*(question.options for question in closed)))
        self.texts = [
            "\n".join(f"{q.lead} {option}" for q, option in zip(closed, answers, strict=True))
            for answers in self._answers
        ]
        # The last line break parts `urgent` from `urgent care`.
        whole = [encode(f"{chat}{text}\n") for text in self.texts]
        shared = min(shared_length(whole[0], tokens) for tokens in whole)
        self.trunk = whole[0][:shared]
        self.length = max(map(len, whole))
        self._paths = [tuple(tokens[shared:]) for tokens in whole]
        following: dict[Path, set[int]] = {}
        for path in self._paths:
            for depth, token in enumerate(path):
                following.setdefault(path[:depth], set()).add(token)
        self.forks = {path: sorted(tokens) for path, tokens in following.items() if len(tokens) > 1}

    def chances(
        self, logits: Mapping[Path, Sequence[float]], temperature: float
    ) -> NDArray[np.float64]:
        """Each reply's probability, from the logits of each fork's tokens."""
        shares = {
            path: dict(zip(tokens, softmax(logits[path], temperature), strict=True))
            for path, tokens in self.forks.items()
        }
        chances = np.ones(len(self._paths))
        for index, path in enumerate(self._paths):
            for depth, token in enumerate(path):
                if path[:depth] in shares:
                    chances[index] *= shares[path[:depth]][token]
        return chances / float(chances.sum())

    def by_question(self, chances: NDArray[np.float64]) -> dict[str, dict[str, float]]:
        totals = {q.name: dict.fromkeys(q.options, 0.0) for q in self._closed}
        for answers, chance in zip(self._answers, chances, strict=True):
            for question, option in zip(self._closed, answers, strict=True):
                totals[question.name][option] += float(chance)
        return {
            name: {option: float(f"{chance:.6g}") for option, chance in options.items()}
            for name, options in totals.items()
        }


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return index
    return min(len(first), len(second))


def softmax(logits: Sequence[float], temperature: float) -> NDArray[np.float64]:
    values = np.asarray(logits, dtype=np.float64)
    if temperature == 0:
        weights = (np.arange(len(values)) == values.argmax()).astype(np.float64)
    else:
        weights = np.exp((values - values.max()) / temperature)
    return np.asarray(weights / weights.sum(), dtype=np.float64)


def randomness(model: str, prompt: Prompt, seed: int, sample: int) -> np.random.Generator:
    """A stream of its own for each sample, so that a resumed or smaller run draws the same."""
    identity = json.dumps([model, prompt.system, prompt.user, seed, sample, *prompt.earlier])
    return np.random.default_rng(int.from_bytes(hashlib.sha256(identity.encode()).digest()))
