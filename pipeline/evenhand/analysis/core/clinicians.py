"""Models against clinicians, and clinicians against each other."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evenhand.analysis.core.contrasts import Contrast
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.selection import Selection, selections
from evenhand.analysis.core.view import WHOLE, View
from evenhand.outcomes import Metric
from evenhand.outcomes.metrics import HARM, OVERBURDEN
from evenhand.records import BASELINE
from evenhand.stats import agreement
from evenhand.stats.arrays import Array, floats, ratio
from evenhand.stats.means import Clusters

ALL_CONDITIONS = "all"


def _reads(selection: Selection, at: int) -> Array:
    """The clinicians' answers under one condition, counted by [case, answer]."""
    return np.asarray(selection.scores.counts(at, slice(-1, None))[0, selection.part.cases])


def _model_shares(selection: Selection, at: int) -> Array:
    """The share of each model's samples that gave each answer, by [model, case, answer]."""
    scores, majority = selection.scores, selection.majority[:, at, :, None]
    if selection.view.vote == "majority":
        return np.where(majority >= 0, majority == np.arange(len(scores.answers)), np.nan)
    counts = scores.counts(at)[:, selection.part.cases]
    return counts / np.where(majority >= 0, counts.sum(-1, keepdims=True), np.nan)


def _trials(selection: Selection, at: int) -> tuple[Array, Array]:
    """By [case, standard, answer]: the reads with that answer that are held to that standard.

    A read is held to the answer on which all the other readers agree, since its own vote in the
    gold would flatter it. Also returns the top of each standard's range, by [case, standard].
    """
    reads = _reads(selection, at)
    size, same = reads.shape[1], np.eye(reads.shape[1])
    total = reads.sum(1)[:, None, None]
    agreed = (reads[:, :, None] - same == total - 1) & (total > 1)
    tops = np.broadcast_to(np.arange(size), reads.shape)
    scores = selection.scores
    panel = scores.scored[-1, at].max(initial=0) > 1
    if panel or set_the_gold(selection):
        return agreed * reads[:, None, :], tops
    # Lone readers can only be held to a gold answer that is not theirs.
    low, high = selection.take(scores.gold_low[at]), selection.take(scores.gold_high[at])
    return (low[:, None] == tops)[..., None] * reads[:, None, :], high[:, None] + 0 * tops


def baseline_errors(selection: Selection) -> Iterator[tuple[Metric, Array, Array, Array]]:
    """Harm and overburden by case: the models' rate, the readers' rate, and the case's weight."""
    data, outcome = selection.data, selection.outcome
    if BASELINE not in data.conditions or not outcome.directed:
        return
    at = data.conditions.index(BASELINE)
    trials, tops = _trials(selection, at)
    shares = _model_shares(selection, at)
    scale = np.arange(trials.shape[1])
    below = np.broadcast_to(scale[None, :] < scale[:, None], trials.shape)
    for metric, errs in ((HARM, below), (OVERBURDEN, scale > tops[..., None])):
        counted = trials * errs.any(-1, keepdims=True) if outcome.scale.binary else trials
        weights = np.einsum("csa->c", counted)
        exposure = np.einsum("csa,cse->ce", counted, floats(errs))
        models = ratio(np.einsum("mca,ca->mc", shares, exposure), weights)
        readers = ratio(np.einsum("csa,csa->c", counted, floats(errs)), weights)
        yield metric, models[:, None], (readers + 0 * models)[:, None], weights


def set_the_gold(selection: Selection) -> bool:
    """Whether the gold is the readers' own answer to the baseline, wherever there are both."""
    if BASELINE not in selection.data.conditions:
        return False
    scores, at = selection.scores, selection.data.conditions.index(BASELINE)
    gold, read = scores.gold_low[at], scores.clinician[at]
    return bool((gold == read)[(gold >= 0) & (read >= 0)].all())


def panels_differ(data: RunData, contrast: Contrast) -> bool:
    """Whether different people read the conditions that a contrast compares."""
    layout = data.layout
    stored = [at for term in contrast.terms for at in term if at < len(layout.stored)]
    compared = stored or [at for at in range(len(layout.stored)) if at in layout.presented]
    panels = (data.tallies.panels.get(layout.stored[at]) for at in compared)
    return len({panel for panel in panels if panel}) > 1


def reader_agreement(data: RunData, view: View = WHOLE) -> pd.DataFrame:
    """Krippendorff's alpha for each question and condition, and over `all` conditions."""
    found = []
    for selection in selections(data, view) if data.has_clinicians else ():
        if selection.outcome.judged:
            continue
        reads = np.array([_reads(selection, at) for at in range(len(data.conditions))])
        usable = (reads.sum(-1) > 1) & selection.counted[: len(reads)]
        scopes = [(name, [at]) for at, name in enumerate(data.conditions) if usable[at].any()]
        if len(scopes) > 1:
            scopes.append((ALL_CONDITIONS, [at for _, (at,) in scopes]))
        for name, scope in scopes:
            cases = np.nonzero(usable[scope])[1]
            alpha = agreement.alpha_interval(
                reads[scope][usable[scope]],
                Clusters(selection.clusters.codes[cases]),
                ordinal=selection.outcome.scale.ordered and not selection.outcome.scale.binary,
            )
            people = {
                one for at in scope for one in data.tallies.panels.get(data.conditions[at], ())
            }
            counts = (len(set(cases)), len(people))
            found.append((selection.question.name, name, *alpha, *counts))
    names = ["question", "condition", "alpha", "low", "high", "n", "readers"]
    return pd.DataFrame(found, columns=names)
