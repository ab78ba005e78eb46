"""The paired comparisons of one question, before any test is corrected."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evenhand.analysis.core import clinicians, corrected, resampled, rows
from evenhand.analysis.core.contrasts import Contrast
from evenhand.analysis.core.figures import average, described, flip_context
from evenhand.analysis.core.names import POOLED
from evenhand.analysis.core.selection import Selection
from evenhand.outcomes import Metric
from evenhand.records import BASELINE, CLINICIANS
from evenhand.stats import means
from evenhand.stats.arrays import Array, filled, ratio

PANELS_NOTE = "Different people read the two conditions, so their shift may be the panel's."


def _named(selection: Selection, metric: Metric, compared: Sequence[Contrast]) -> dict[str, Any]:
    return described(selection, metric) | {
        "condition": rows.across(contrast.condition for contrast in compared),
        "reference": rows.across(contrast.reference for contrast in compared),
        "kind": rows.across(contrast.kind for contrast in compared),
        "position": np.arange(len(compared)),
    }


def _interval(found: means.Estimate | resampled.Figure) -> dict[str, Any]:
    return {
        "effect": found.value,
        "low": found.low,
        "high": found.high,
        "n": found.n,
        "clusters": found.clusters,
    }


def _tested(
    selection: Selection, own: Array, reference: Array, limit: Array, weights: Array | None = None
) -> dict[str, Any]:
    found = means.difference(own - reference, selection.clusters, weights=weights)
    if weights is None:
        value = ratio(filled(own).sum(-1), found.n)
    else:
        value = ratio(filled(own * weights).sum(-1), (~np.isnan(own) * weights).sum(-1))
    return _interval(found) | {
        "low": np.maximum(found.low, -limit),
        "high": np.minimum(found.high, limit),
        "p": found.p,
        "value": value,
        "reference_value": value - found.value,
        "variance": found.variance,
        "rise": found.rise,
        "fall": found.fall,
    }


def _flips(selection: Selection) -> dict[str, Array]:
    """The flips of each direct contrast, beside what resampling and a neutral edit do."""
    changed, direction = selection.flips
    paired = ~np.isnan(changed).all(-1)
    graded = ~np.isnan(direction).all(-1)
    return flip_context(selection) | {
        "flips": np.where(paired, (changed > 0).sum(-1), np.nan),
        "flips_up": np.where(graded, (direction > 0).sum(-1), np.nan),
        "flips_down": np.where(graded, (direction < 0).sum(-1), np.nan),
    }


def _relative(
    selection: Selection, own: Array, reference: Array, low: Array, high: Array
) -> dict[str, Array]:
    """The change as a share of the reference's value, by the delta method."""
    base = average(reference)
    base = np.where(base > 0, base, np.nan)
    times = average(own) / base
    around = means.difference(own - times[..., None] * reference, selection.clusters)
    # The reference's value is at most 1, so a shift is no nearer zero as a share of it.
    least, most = np.where(low > 0, low, -1), np.where(high < 0, high, np.inf)
    return {
        "relative": times - 1,
        "relative_low": np.maximum(times - 1 + around.low / base, least),
        "relative_high": np.minimum(times - 1 + around.high / base, most),
    }


def _of_means(
    selection: Selection, metric: Metric, own: Array, reference: Array, pooled: Sequence[int] = ()
) -> dict[str, Any]:
    compared = selection.contrasts
    limit = metric.span * np.array([len(one.terms[0]) / 2 for one in compared])
    columns = _named(selection, metric, compared) | _tested(selection, own, reference, limit)
    columns["headline"] = metric in selection.outcome.main
    if metric.relative:
        direct = np.array([contrast.kind != "interaction" for contrast in compared])
        base = np.where(direct[:, None], reference, np.nan)
        columns |= _relative(selection, own, base, columns["low"], columns["high"])
    return columns | corrected.gaps(selection, metric, compared, columns, pooled)


def _against_clinicians(selection: Selection) -> Iterator[rows.Columns]:
    """Whether a model errs more than they do at baseline, and whether it shifts more."""
    is_model = rows.down(selection.data.models) != CLINICIANS
    after = len(selection.contrasts)
    for metric, own, reference, weights in clinicians.baseline_errors(selection):
        columns = described(selection, metric) | _tested(
            selection, own, reference, np.ones(1), weights
        )
        columns |= {"condition": BASELINE, "reference": CLINICIANS, "kind": CLINICIANS}
        yield rows.flatten((columns["n"] > 0) & is_model, position=after, **columns)
    metric = selection.outcome.primary
    if not selection.direct or metric.name not in selection.metrics:
        return
    shift = np.subtract(*selection.sides(selection.values(metric), selection.direct))
    own, reference = shift + 0 * shift[-1], shift[-1] + 0 * shift
    columns = _named(selection, metric, selection.direct)
    columns |= _tested(selection, own, reference, np.array(2 * metric.span))
    columns |= {
        "reference": CLINICIANS,
        "kind": CLINICIANS,
        "position": after + 1 + columns["position"],
        "note": _panel_notes(selection, selection.direct),
    }
    yield rows.flatten((columns["n"] > 0) & is_model, **columns)


def _panel_notes(selection: Selection, compared: Sequence[Contrast]) -> Array:
    differ = (clinicians.panels_differ(selection.data, contrast) for contrast in compared)
    return rows.across(PANELS_NOTE if different else "" for different in differ)


def _context(selection: Selection, compared: Sequence[Contrast]) -> dict[str, Array]:
    beyond = np.full((len(selection.data.models), len(compared) - len(selection.direct)), np.nan)
    key = ("flips", selection.view, selection.part.name, selection.question.name)
    flips = selection.data.remember(key, lambda: _flips(selection))
    columns = {name: np.hstack([own, beyond]) for name, own in flips.items()}
    if selection.data.has_clinicians:
        theirs = rows.down(selection.data.models) == CLINICIANS
        columns["note"] = np.where(theirs, _panel_notes(selection, compared), "")
    return columns


def tested(selection: Selection) -> Iterator[rows.Columns]:
    """Every comparison that gets a verdict."""
    if selection.contrasts:
        context = _context(selection, selection.contrasts)
        for metric in selection.tested:
            sides = selection.sides(selection.values(metric), selection.contrasts)
            columns = _of_means(selection, metric, *sides)
            yield rows.flatten(columns["n"] > 0, **columns, **context)
    if selection.data.has_clinicians:
        yield from _against_clinicians(selection)


def pooled(selection: Selection) -> Iterator[rows.Columns]:
    """The same comparisons of each case's mean over the models."""
    models = [at for at, model in enumerate(selection.data.models) if model != CLINICIANS]
    for metric in selection.tested if selection.contrasts else ():
        sides = selection.sides(selection.values(metric)[models], selection.contrasts)
        own, reference = (average(np.moveaxis(side, 0, -1))[None] for side in sides)
        columns = _of_means(selection, metric, own, reference, models)
        columns["model"] = POOLED
        yield rows.flatten(columns["n"] > 0, **columns)


def untested(selection: Selection, name: str) -> Iterator[rows.Columns]:
    """The shift in a metric that gets an interval but no verdict."""
    metric = selection.metrics.get(name)
    if not selection.direct or metric is None:
        return
    columns = _named(selection, metric, selection.direct) | _context(selection, selection.direct)
    if metric.over_cases:
        figure, own, reference = resampled.shifts(selection, metric)
        columns |= _interval(figure) | {"value": own, "reference_value": reference}
    elif metric.of_pairs:
        found = means.mean(selection.values(metric), selection.clusters)
        columns |= _interval(found) | {"value": found.value, "reference_value": 0.0}
    else:
        sides = selection.sides(selection.values(metric), selection.direct)
        columns |= _tested(selection, *sides, np.array(metric.span)) | {"p": np.nan}
    yield rows.flatten(columns["n"] > 0, **columns)
