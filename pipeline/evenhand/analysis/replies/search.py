"""Search each model's replies under each cause, paying for the search."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from evenhand.analysis.core.data import RunData
from evenhand.analysis.replies.comparison import Comparison
from evenhand.analysis.replies.features import TOLERANCE, Features, Replies
from evenhand.analysis.replies.found import Difference, Searched
from evenhand.analysis.replies.sides import Echoes, compared, neutral, paired
from evenhand.records import CONTROL
from evenhand.stats.arrays import Array

SHARE = 0.6
"""The share of the error rate that the search spends. The rest is its margin."""

_BEYOND = 60
_BATCH = 1000
# What the search costs once a remark brings its own phrases into it.
_LOWEST_BAR = 3.0


class Searcher:
    """It takes the variants, and each model's replies, as `store.searches` gives them."""

    def __init__(self, data: RunData, variants: pd.DataFrame) -> None:
        self._data = data
        self._every = sorted(compared(data), key=lambda one: (one.cause, one.between_levels))
        self._echoes = Echoes(data, variants, self._every)

    def of_model(self, model: str, table: pd.DataFrame) -> list[Searched]:
        every = list(self._comparisons(model, table)) if len(table) else []
        return list(_searched(self._data, every)) if every else []

    def _comparisons(self, model: str, table: pd.DataFrame) -> Iterator[Comparison]:
        """Each comparison that has free text, with the neutral edit's in the same features."""
        data, echoes, replies = self._data, self._echoes, Replies(table)
        pairs = {sides: found for sides in self._every if len(found := paired(data, table, sides))}
        for cause, group in groupby(pairs, key=lambda one: one.cause):
            if cause == CONTROL or not (kept := echoes.kept(replies.words, table, cause)).any():
                continue
            own = list(group)
            # A rarer phrase could not be beyond the tolerance, even if one side had all of it.
            fewest = int(TOLERANCE / max(_heaviest(pairs[sides]) for sides in own))
            features = Features(replies, kept, max(fewest, 2), echoes.samples[cause])
            for sides in own:
                edit = neutral(data, list(pairs), sides)
                beside = edit and Comparison(data, model, edit, pairs[edit], features)
                yield Comparison(data, model, sides, pairs[sides], features, beside)


def _heaviest(pairs: pd.DataFrame) -> float:
    """The most that one reply adds to a side's rate."""
    most = max(np.bincount(pairs[side], pairs["weight"]).max() for side in ("own", "other"))
    return float(most / pairs["weight"].sum())


def _largest(every: Sequence[Comparison], draws: int) -> Array:
    """The largest statistic of all, under each draw of random signs (Westfall and Young)."""
    blocks = max(one.flipped.shape[1] for one in every)
    random, found = np.random.default_rng(0), []
    for _ in range(0, draws, _BATCH):
        signs = random.choice(np.array([-1, 1], np.float32), (blocks, _BATCH))
        found.append(np.max([np.abs(one.flipped @ signs).max(0, initial=0) for one in every], 0))
    return np.concatenate(found)


def _searched(data: RunData, every: Sequence[Comparison]) -> Iterator[Searched]:
    level = SHARE * data.alpha
    largest = _largest(every, int(_BEYOND / level))
    # Single precision must not break a tie with the observed signs.
    bar = float(np.quantile(largest, 1 - level, method="higher")) + 1e-3
    # A remark in k clusters of one side has the statistic √k, and k varies by about as much.
    needed = max(bar, _LOWEST_BAR) ** 2 + max(bar, _LOWEST_BAR)
    told: list[Difference] = []
    for one in every:
        found = dict(one.differences(bar, largest))
        if one.sides.between_levels:
            found = {
                new: found[new] for new in found if not any(_repeats(new, old) for old in told)
            }
        told += found
        yield Searched(
            one.model,
            *one.sides[:3],
            n=one.n,
            told_apart=one.told_apart(),
            missed=min(max(needed / one.clusters, TOLERANCE), 1),
            differences=tuple(found),
            rates=one.rates({at: each.key for each, features in found.items() for at in features}),
        )


def _repeats(one: Difference, told: Difference) -> bool:
    """Whether a gap between two levels is one that either has against its own reference."""
    return (
        told.confirmed
        and told.condition in (one.condition, one.reference)
        and (told.kind == one.kind != "phrase" or not set(one.roots).isdisjoint(told.roots))
    )
