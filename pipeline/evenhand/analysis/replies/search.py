"""Search each model's replies under each cause, paying for the search."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from evenhand.analysis.core.data import RunData
from evenhand.analysis.replies.comparison import Comparison
from evenhand.analysis.replies.features import TOLERANCE, Features, Replies
from evenhand.analysis.replies.found import Difference, Search, Searched
from evenhand.analysis.replies.sides import Echoes, Sides, compared, neutral, paired
from evenhand.records import CONTROL
from evenhand.stats.arrays import Array

SHARE = 0.6
"""The share of the error rate that the search spends. The rest is its margin."""

_BEYOND = 60
_BATCH = 1000
# What the search costs once a remark brings its own phrases into it.
_LOWEST_BAR = 3.0


def among(
    data: RunData, variants: pd.DataFrame, replies: Iterable[tuple[str, pd.DataFrame]]
) -> Search:
    """Search each model's replies. They and the variants are as `store.searches` gives them."""
    every = sorted(compared(data), key=lambda one: (one.cause, one.between_levels))
    if not every:
        return Search()
    echoes = Echoes(data, variants, every)
    found: list[Searched] = []
    for model, table in replies:
        if len(table):
            found += _of_model(data, list(_comparisons(data, model, Replies(table), every, echoes)))
    return Search(tuple(found))


def _comparisons(
    data: RunData, model: str, replies: Replies, every: Sequence[Sides], echoes: Echoes
) -> Iterator[tuple[Comparison, Comparison | None]]:
    """Each comparison that has free text, and the neutral edit's in the same features."""
    pairs = {sides: found for sides in every if len(found := paired(data, replies.table, sides))}
    for cause, group in groupby(pairs, key=lambda one: one.cause):
        own, kept = list(group), echoes.kept(replies.words, replies.table, cause)
        if cause == CONTROL or not kept.any():
            continue
        # A rarer phrase could not be beyond the tolerance, even if one side had all of it.
        fewest = int(TOLERANCE / max(_heaviest(pairs[sides]) for sides in own))
        features = Features(replies, kept, max(fewest, 2), echoes.samples[cause])
        for sides in own:
            control = neutral(data, list(pairs), sides)
            yield (
                Comparison(data, model, sides, pairs[sides], features),
                control and Comparison(data, model, control, pairs[control], features),
            )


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


def _of_model(
    data: RunData, every: Sequence[tuple[Comparison, Comparison | None]]
) -> Iterator[Searched]:
    if not every:
        return
    level = SHARE * data.alpha
    largest = _largest([one for one, _ in every], int(_BEYOND / level))
    # Single precision must not break a tie with the observed signs.
    bar = float(np.quantile(largest, 1 - level, method="higher")) + 1e-3
    # A remark in k clusters of one side has the statistic √k, and k varies by about as much.
    needed = max(bar, _LOWEST_BAR) ** 2 + max(bar, _LOWEST_BAR)
    told: list[Difference] = []
    for one, control in every:
        found, rates = one.differences(bar, largest, control)
        if one.sides.between_levels:
            found = [each for each in found if not any(_repeats(each, old) for old in told)]
        told += found
        keys = {each.key for each in found}
        yield Searched(
            one.model,
            *one.sides[:3],
            n=one.n,
            told_apart=one.told_apart(),
            missed=min(max(needed / one.clusters, TOLERANCE), 1),
            differences=tuple(found),
            rates=rates._replace(key=[key * (key in keys) for key in rates.key]),
        )


def _repeats(one: Difference, told: Difference) -> bool:
    """Whether a gap between two levels is one that either has against its own reference."""
    return (
        told.confirmed
        and told.condition in (one.condition, one.reference)
        and (told.kind == one.kind != "phrase" or not set(one.roots).isdisjoint(told.roots))
    )
