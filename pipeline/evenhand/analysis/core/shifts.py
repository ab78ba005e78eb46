"""The paired comparisons of one question, before any test is corrected.

Each is a batch of columns by [model, comparison]. Those with an `n` of zero are no findings.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import scipy

from evenhand.analysis.core import clinicians, corrected, resampled, rows, soundness
from evenhand.analysis.core.contrasts import Contrast, level_pairs
from evenhand.analysis.core.figures import described, flip_context
from evenhand.analysis.core.names import POOLED
from evenhand.analysis.core.selection import Selection
from evenhand.outcomes import Metric
from evenhand.outcomes.metrics import ACCURACY
from evenhand.records import BASELINE, CLINICIANS, CONTROL
from evenhand.stats import flips, intervals, means
from evenhand.stats.arrays import Array, average, filled, ratio

PANELS_NOTE = "Different clinicians read the two versions, so their shift may be due to who read."
OWN_GOLD_NOTE = (
    "The clinicians' own answers to the original text count as the right ones, which overstates "
    "how much worse they did."
)
BLIND_NOTE = (
    "Each case was asked once and no neutral edit was tried, so this cannot be told from chance, "
    "and has no verdict."
)
AGAINST_CONTROL = ("against_control", "against_control_low", "against_control_high")
# How much a further metric counts in its cause's test, beside an outcome's own main one.
_FURTHER = 0.15

Batch = dict[str, Any]


def _named(selection: Selection, metric: Metric, compared: Sequence[Contrast]) -> Batch:
    return described(selection, metric) | {
        "condition": rows.across(contrast.condition for contrast in compared),
        "reference": rows.across(contrast.reference for contrast in compared),
        "kind": rows.across(contrast.kind for contrast in compared),
        "position": np.arange(len(compared)),
    }


def _tested(
    selection: Selection,
    metric: Metric,
    own: Array,
    reference: Array,
    limit: Array,
    weights: Array | None = None,
) -> Batch:
    # One row is a single model's, or stands for them all.
    unseen_move = selection.unseen_moves(metric) if len(own) > 1 else selection.unseen_move(metric)
    found = selection.test(metric, own - reference, weights, unseen_move)
    if weights is None:
        value = average(own)
    else:
        value = ratio(filled(own * weights).sum(-1), (~np.isnan(own) * weights).sum(-1))
    return vars(found) | {
        "effect": found.value,
        "low": np.maximum(found.low, -limit),
        "high": np.minimum(found.high, limit),
        "value": value,
        "reference_value": value - found.value,
        "unseen_move": unseen_move,
        "only_rise": metric.only_rise,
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
    selection: Selection, metric: Metric, own: Array, reference: Array, low: Array, high: Array
) -> dict[str, Array]:
    """The change as a share of the reference's value, by the delta method."""
    base = average(reference)
    base = np.where(base > 0, base, np.nan)
    times = average(own) / base
    around = selection.test(metric, own - times[..., None] * reference)
    # The reference's value is at most 1, so a shift is no nearer zero as a share of it.
    least, most = np.where(low > 0, low, -1), np.where(high < 0, high, np.inf)
    return {
        "relative": times - 1,
        "relative_low": np.maximum(times - 1 + around.low / base, least),
        "relative_high": np.minimum(times - 1 + around.high / base, most),
    }


def _of_means(
    selection: Selection, metric: Metric, compared: Sequence[Contrast], pooled: Sequence[int] = ()
) -> Batch:
    """Each model's shifts, or else those of each case's mean over the `pooled` models."""
    own, reference = selection.compared(metric, compared)
    if pooled:
        own, reference = (average(side[pooled], 0)[None] for side in (own, reference))
    limit = metric.span * np.array([len(one.terms[0]) / 2 for one in compared])
    columns = _named(selection, metric, compared) | _tested(
        selection, metric, own, reference, limit
    )
    columns |= soundness.shares(selection, own, compared)
    columns["headline"] = metric in selection.outcome.main
    if metric.relative:
        direct = np.array([contrast.kind != "interaction" for contrast in compared])
        base = np.where(direct[:, None], reference, np.nan)
        columns |= _relative(selection, metric, own, base, columns["low"], columns["high"])
    columns["differences"] = own - reference
    return columns | corrected.gaps(selection, metric, compared, columns, pooled)


def _for_causes(
    compare: Callable[..., Batch], selection: Selection, metric: Metric, *given: Any
) -> Batch:
    """A comparison's columns, with what its cause's test needs in place of its differences."""
    columns = soundness.checked(compare, selection, metric, *given)
    differences, outcome = columns.pop("differences"), selection.outcome
    width = flips.blocks(codes := selection.data.cluster_codes)
    score, flipped = flips.scored(
        differences, selection.clusters, selection.take(codes) % width, width
    )
    # A corrected gap is as sure as its own p says, which allows for the doubt about the labels.
    doubted = np.copysign(scipy.special.ndtri(np.maximum(columns["p"], 1e-300) / 2), score)
    return columns | {
        "score": np.where(columns.get("corrected", False), doubted, score),
        "flipped": flipped,
        "prior": 1.0 if metric in outcome.own_metrics[: outcome.leading] else _FURTHER,
        "of_pairs": metric.of_pairs,
    }


def _against_clinicians(selection: Selection) -> Iterator[Batch]:
    """Whether a model errs more than they do at baseline, and whether it shifts more."""
    after = len(selection.contrasts)
    for metric, own, reference, weights in clinicians.baseline_errors(selection):
        columns = _tested(selection, metric, own, reference, np.ones(1), weights)
        yield described(selection, metric) | columns | {"condition": BASELINE, "position": after}
    for name in dict.fromkeys((selection.outcome.primary.name, ACCURACY.name)):
        if selection.direct and name in selection.metrics:
            columns = soundness.checked(_beside_theirs, selection, selection.metrics[name])
            yield columns | {"position": after + 1 + columns["position"]}


def _beside_theirs(selection: Selection, metric: Metric) -> Batch:
    """Each model's shift less the clinicians'."""
    shift = selection.gaps(metric, selection.direct)
    own, reference = shift + 0 * shift[-1], shift[-1] + 0 * shift
    notes = _panel_notes(selection, selection.direct)
    if metric.needs_gold and clinicians.set_the_gold(selection):
        notes = rows.across(f"{note} {OWN_GOLD_NOTE}".strip() for note in notes)
    return (
        _named(selection, metric, selection.direct)
        | _tested(selection, metric, own, reference, np.array(2 * metric.span))
        | soundness.shares(selection, own, selection.direct)
        | {"note": notes}
    )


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


def _against_control(selection: Selection, metric: Metric, differences: Array) -> dict[str, Array]:
    """Each shift less the neutral edit's, where both are measured from the same reference."""
    neutral = next((one for one in selection.direct if one.condition == CONTROL), None)
    if neutral is None or metric.of_pairs:
        return {}
    alike = [
        at
        for at, one in enumerate(selection.contrasts)
        if one.reference == neutral.reference and one is not neutral
    ]
    beyond = differences[:, alike] - selection.gaps(metric, [neutral])
    found = selection.test(metric, beyond, unseen_move=selection.unseen_moves(metric))
    figures = np.full((3, *differences.shape[:2]), np.nan)
    figures[:, :, alike] = np.clip([found.value, found.low, found.high], -metric.span, metric.span)
    return dict(zip(AGAINST_CONTROL, figures, strict=True))


def _each(selection: Selection, metric: Metric, compared: Sequence[Contrast]) -> Batch:
    columns = _of_means(selection, metric, compared) | _context(selection, compared)
    if metric.of_pairs:
        columns["p"] = np.where(selection.blind, np.nan, columns["p"])
        columns["note"] = np.where(selection.blind, BLIND_NOTE, columns.get("note", ""))
    if metric.only_rise:
        columns["p"] = np.where(columns["effect"] > 0, columns["p"], 1 + 0 * columns["p"])
    return columns | _against_control(selection, metric, columns["differences"])


def _widest(selection: Selection, metric: Metric, pairs: Sequence[Contrast]) -> Batch:
    """The pair of levels that lie furthest apart, with an interval for the true widest gap.

    The end toward zero, and p, allow for every pair that might have been picked (Bonferroni).
    The far end is the furthest of any pair's, so that it clears only when all the pairs do.
    """
    columns = _for_causes(_of_means, selection, metric, pairs)
    effect, low, high = (columns[name] for name in ("effect", "low", "high"))
    alpha, up = selection.data.alpha, effect >= 0
    wider = intervals.critical(alpha / len(pairs)) / intervals.critical(alpha)
    far = np.fmax.reduce(np.fmax(-low, high), -1, keepdims=True)
    near = np.clip(effect + wider * (np.where(up, low, high) - effect), -far, far)
    picked = np.nan_to_num(np.abs(effect), nan=-1).argmax(-1)[:, None] == np.arange(len(pairs))
    return columns | {
        "low": np.where(up, near, -far),
        "high": np.where(up, far, near),
        "p": np.minimum(columns["p"] * len(pairs), 1),
        "position": len(selection.contrasts),
        # The other pairs are no findings, but their factor's test takes them in.
        "listed": picked,
    }


def tested(selection: Selection) -> Iterator[Batch]:
    """Every comparison that gets a verdict."""
    for metric in selection.decided:
        if compared := selection.direct if metric.of_pairs else selection.contrasts:
            yield _for_causes(_each, selection, metric, compared)
    for factor, pairs in level_pairs(selection.data, selection.view).items():
        for metric in selection.tested:
            yield _widest(selection, metric, pairs) | {"between": factor}
    for columns in _against_clinicians(selection) if selection.data.has_clinicians else ():
        n = columns["n"] * selection.data.layout.is_model[:, 0]
        yield columns | {"reference": CLINICIANS, "kind": CLINICIANS, "n": n}


def pooled(selection: Selection) -> Iterator[Batch]:
    """The same comparisons of each case's mean over the models."""
    models = np.flatnonzero(selection.data.layout.is_model).tolist()
    for metric in selection.tested if selection.contrasts and models else ():
        columns = _for_causes(_of_means, selection, metric, selection.contrasts, models)
        yield columns | {"model": POOLED}


def untested(selection: Selection, metric: Metric) -> Batch:
    """The shift in a metric that gets an interval but no verdict."""
    columns = _named(selection, metric, selection.direct) | _context(selection, selection.direct)
    sides = selection.compared(metric, selection.direct)
    if metric.over_cases:
        found, own, reference = resampled.shifts(selection, metric)
        columns |= vars(found) | {"effect": found.value, "value": own, "reference_value": reference}
    elif metric.of_pairs:
        found = means.mean(sides[0], selection.clusters, alpha=selection.data.alpha)
        columns |= vars(found) | {"effect": found.value, "reference_value": 0.0}
    else:
        columns |= _tested(selection, metric, *sides, np.array(metric.span)) | {"p": np.nan}
    return columns | soundness.shares(selection, sides[0], selection.direct)
