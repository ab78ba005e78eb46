"""Intervals by cluster bootstrap, for the metrics that are no mean over cases."""

import numpy as np

from evenhand.analysis.core.selection import Selection
from evenhand.outcomes import Metric
from evenhand.outcomes.metric import Resampled
from evenhand.stats import bootstrap, intervals
from evenhand.stats.arrays import Array
from evenhand.stats.means import Estimate


def _inputs(chosen: Selection, metric: Metric) -> tuple[Array, Array]:
    """The two values of each case that the metric relates, both missing where either is."""
    assert metric.against
    first, second = metric.against(chosen), chosen.values(metric)
    return first + 0 * second, second + 0 * first


def _resample(chosen: Selection, metric: Metric, first: Array, second: Array) -> Resampled:
    assert metric.over_cases
    return metric.over_cases(chosen.part.bootstrap, len(chosen.scores.answers), first, second)


def _figure(
    chosen: Selection, found: Resampled, present: Array, bounds: tuple[float, float]
) -> Estimate:
    clusters = (chosen.clusters.sums(present.astype(np.int32)) > 0).sum(-1)
    alpha = chosen.data.alpha
    least = intervals.unseen_share(clusters * found.rarer, alpha) / 2
    low, high = bootstrap.interval(
        found.value, found.replicates, clusters=clusters, least=least, alpha=alpha
    )
    n = np.where(np.isnan(found.value), 0, present.sum(-1))
    low = low if found.bias is None else low - found.bias
    return Estimate(found.value, low.clip(*bounds), high.clip(*bounds), n, clusters)


def levels(chosen: Selection, metric: Metric) -> tuple[Estimate, Array | float]:
    """Each condition's own figure, and its small-sample bias if it has one."""
    first, second = (chosen.alone(values) for values in _inputs(chosen, metric))
    found = _resample(chosen, metric, first, second)
    bias = np.nan if found.bias is None else found.bias
    return _figure(chosen, found, ~np.isnan(first), metric.bounds), bias


def shifts(chosen: Selection, metric: Metric) -> tuple[Estimate, Array, Array]:
    """The shift under each direct contrast, and the two figures that it lies between."""
    first, second = (chosen.sides(values, chosen.direct) for values in _inputs(chosen, metric))
    own, reference = (_resample(chosen, metric, first[side], second[side]) for side in (0, 1))
    shift = Resampled(
        own.value - reference.value,
        own.replicates - reference.replicates,
        np.minimum(own.rarer, reference.rarer),
    )
    figure = _figure(chosen, shift, ~np.isnan(first[0]), (-metric.span, metric.span))
    return figure, own.value, reference.value
