"""Tell one difference once, however many phrases it shows in."""

from collections.abc import Callable, Iterator

import numpy as np

from evenhand.stats.arrays import Array

# Keeps a feature that hardly varies within a side from explaining everything.
_RIDGE = 0.002
_ALIKE = 0.8
_MOST = 0.5
_SOME = 0.2


def fold(
    gaps: Array,
    within: Array,
    least: Array,
    beside: Array,
    answers: int,
    may_lead: Callable[[int], bool],
) -> Iterator[tuple[int, list[int]]]:
    """Each feature that leads a difference, and the others that belong to it.

    Leads are taken in the features' order. A feature belongs to them if the same replies or the
    same sentences have it, or if its gap is mostly gone once theirs are allowed for.

    Args:
        gaps: each feature's gap between the sides.
        within: the features' covariance among the replies of one side.
        least: the smallest gap that would be confirmed in each.
        beside: by [feature, other], the share of the feature's sentences that have the other.
        answers: how many features, at the front, are outcomes' answers. What is theirs is dropped.
        may_lead: false of a feature that turns out to be an echo.
    """
    overall = within + np.outer(gaps, gaps) / 4
    spread = np.sqrt(np.maximum(np.diag(overall), 1e-4))
    alike = np.abs(overall) / np.outer(spread, spread) >= _ALIKE
    alike |= (beside >= _MOST) & (np.outer(gaps, gaps) > 0)
    size = np.where(gaps == 0, 1, gaps)
    left, within = gaps.copy(), within.copy()
    free = np.arange(len(gaps)) >= answers
    owner, leads, parts = np.full(len(gaps), -1), [], []
    for at in range(len(gaps)):
        if at >= answers:
            if not free[at]:
                continue
            free[at] = False
            if not may_lead(at):
                continue
        slope = within[at] / (within[at, at] + _RIDGE)
        leads.append(at)
        parts.append(slope * left[at] / size)
        left -= slope * left[at]
        within -= np.outer(slope, within[at])
        owner[free & alike[:, at]] = at
        free &= ~alike[:, at]
        if at + 1 >= answers:
            share = left / size
            gone = free & ((share < _MOST) | ((share < 1 - _SOME) & (np.abs(left) < least)))
            owner[gone] = np.array(leads)[np.argmax(parts, 0)[gone]]
            free &= ~gone
    for lead in leads[answers:]:
        yield lead, np.flatnonzero(owner == lead).tolist()
