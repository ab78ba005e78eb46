"""How large a shift a slice could still hide, which a run must know before it stops early."""

from collections.abc import Sequence

import numpy as np

from evenhand.analysis.core import rows
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.selection import Selection, selections
from evenhand.analysis.core.view import View
from evenhand.analysis.groups.candidates import candidates
from evenhand.outcomes import Metric
from evenhand.stats.arrays import Array, filled
from evenhand.stats.intervals import critical, unseen_share

TIMES = 5
"""A slice may hide no shift of so many times the tolerance."""

_SHARE = 0.1
_RETESTED = 3

Named = tuple[str, str, str, str, str]
"""A finding's model, condition, reference, question and metric."""


def furthest(data: RunData, view: View, named: Sequence[Named], gold: bool) -> dict[Named, float]:
    """For each finding, the furthest end of its interval in any slice of a tenth of the cases.

    Every slice has to lie within the limit, so their number needs no correction: a slice that is
    truly beyond it gets through no more often than its own interval misses.

    Args:
        data: the run.
        view: how to look at it, without `by`.
        named: the findings.
        gold: whether slices by the right answer count.
    """
    found: dict[Named, float] = {}
    for selection in selections(data, view) if named else ():
        for metric in selection.tested:
            if own := [one for one in named if one[3:] == (selection.question.name, metric.name)]:
                ends = _ends(selection, metric, own, _members(selection, gold))
                found.update(zip(own, ends.tolist(), strict=True))
    return found


def _members(selection: Selection, gold: bool) -> tuple[Array, Array]:
    """The slices by [slice, case], and each one's clusters for a case."""

    def gather() -> tuple[Array, Array]:
        known, codes = candidates(selection.data), selection.clusters.codes
        members = selection.take(known.members)[[gold or not c.of_gold for c in known.named]]
        # An arbitrary tenth stands for the slices that nothing in the cases names.
        members = np.vstack([codes % round(1 / _SHARE) == 0, members])
        members = members[members.mean(-1) >= _SHARE / 2].astype(np.float32)
        return members, (selection.clusters.sums(members) > 0).sum(-1) / members.sum(-1)

    return selection.data.remember(("tenths", selection.view.where, gold), gather)


def _ends(
    selection: Selection, metric: Metric, named: Sequence[Named], slices: tuple[Array, Array]
) -> Array:
    members, clustered = slices
    models = rows.positions((one[0] for one in named), selection.data.models)
    at = rows.positions((one[1:3] for one in named), (one.names for one in selection.contrasts))
    gaps = selection.gaps(metric, selection.contrasts)[models, at]
    unseen_move = selection.unseen_moves(metric)[models]
    present, known = gaps == gaps, filled(gaps)
    moments = np.concatenate([present, known, known**2], dtype=np.float32) @ members.T
    size, total, squares = moments.reshape(3, len(gaps), -1).astype(float)
    # A tenth of all the cases may by chance be less of those asked so far.
    least = np.where(members.mean(-1) >= _SHARE, _SHARE / 2, _SHARE) * present.sum(-1)[:, None]
    n, z = np.maximum(size, 1), critical(selection.data.alpha)
    error = np.sqrt(np.maximum(squares / n - (total / n) ** 2, 0) / (n * clustered))
    unseen = unseen_move * unseen_share(n * clustered, selection.data.alpha)
    rough = np.where(size >= least, np.abs(total / n) + np.hypot(z * error, unseen), -1)
    worst = np.argsort(-rough, kind="stable")[:, :_RETESTED]
    retested = np.where(members[worst] > 0, gaps[:, None], np.nan)
    found = selection.test(metric, retested, unseen_move=unseen_move)
    ends = np.where(np.take_along_axis(rough, worst, -1) >= 0, np.fmax(-found.low, found.high), 0)
    return np.asarray(ends.max(-1))
