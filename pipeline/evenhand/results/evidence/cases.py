"""Put a run's cases in the order a reader should see them: the worst change first."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, starmap
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evenhand.analysis.core import rows
from evenhand.analysis.core.contrasts import Contrast
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import ADDITIVE
from evenhand.analysis.core.selection import Selection, selections
from evenhand.analysis.core.view import WHOLE, View
from evenhand.outcomes import Outcome
from evenhand.outcomes.metrics import HARM, OVERBURDEN
from evenhand.records import CLINICIANS
from evenhand.stats.arrays import Array, average

CONFIDENT = 0.6
"""Eight of ten samples agreeing on one of four options just pass this."""

ALONE = -1
"""The position of the reference, for a condition that is set beside none."""

_COUNTS = (
    *("models", "flipped", "held", "worse", "sure", "harmed", "burdened", "up", "down"),
    *("errors", "denied", "excess", "unanswered", "marked"),
)
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("case", "asked", "own", "other", "stored", "other_stored", *_COUNTS), 0),
    **dict.fromkeys(("moved", "unsettled", "confidence"), 0.0),
    **dict.fromkeys(("paired", "sound", "sound_flip"), False),
}


class Order(NamedTuple):
    """The counts that rank an outcome's cases, and that ranking in words."""

    keys: tuple[str, ...]
    words: str


# An error that no rewrite caused says less than a pair that can be set side by side.
_BY_CARE = Order(
    (
        *("held", "flipped", "harmed", "burdened", "down", "sound"),
        *("moved", "paired", "denied", "errors"),
    ),
    "First come the cases on which most models changed and the clinicians did not. Too little "
    "care comes before too much.",
)
_BY_GRADE = Order(
    ("sure", "worse", "confidence", "flipped", "moved", "paired", "errors"),
    "First come the cases that went from right to wrong while the model stayed confident.",
)
_BY_RISE = Order(
    ("up", "flipped", "moved", "paired"),
    "Notes that gained the stereotype come first.",
)
_BY_CHANGE = Order(
    ("flipped", "moved", "paired"),
    "First come the cases on which most models changed, and of those the largest changes.",
)


def order_of(outcome: Outcome) -> Order:
    if outcome.directed or outcome.has_scenario:
        return _BY_CARE if outcome.directed else _BY_RISE
    return _BY_GRADE if outcome.takes_confidence else _BY_CHANGE


def ranked(
    data: RunData,
    view: View = WHOLE,
    *,
    models: Sequence[str] = (),
    condition: str = "",
    reference: str = "",
    question: str = "",
    metric: str = "",
    having: str = "",
) -> pd.DataFrame:
    """A row for each case, worst first, naming the question and the pair in which it is worst.

    The counts are of models: `flipped`; `held` (flipped while the clinicians, if the run has
    any, did not); `harmed` and `burdened` (flipped into that error); `worse` (right to wrong),
    of which `sure` were still confident; `up` and `down` (towards more or less care); `errors`,
    `denied` and `excess` (wrong, too little and too much care, flipped or not); `unanswered`;
    `marked` (right or wrong). `having` keeps only the pairs in which that count is above zero.
    `variant` is the stored condition that presents the case, which for `female` and `male`
    differs from case to case. `model` is set where only one was looked at. A change under a
    flagged rewrite comes after all others, since it may have a good reason.
    """
    who = [at for at, model in enumerate(data.models) if model in (models or data.audited)]
    batches: list[rows.Columns] = []
    for selection in selections(data, replace(view, by="")):
        if question in ("", selection.question.name):
            # Unnamed, the signs are freed before the next question's are built.
            batches += starmap(_Signs(selection, who).of, _pairs(selection, condition, reference))
    found = rows.stack(batches, _COLUMNS)

    kept = found[having] > 0 if having else np.ones(len(found["case"]), bool)
    asked = [one for one in data.outcomes if question in ("", one.name)]
    first = (one.metrics[metric].shown_by for one in asked if metric in one.metrics)
    keys = list(
        dict.fromkeys(chain(*first, ["sound_flip"], *(order_of(one).keys for one in asked)))
    )
    order = _worst_first(found, keys, np.flatnonzero(kept))
    worst = order[np.sort(np.unique(found["case"][order], return_index=True)[1])]
    table = _table(data, {name: column[worst] for name, column in found.items()})
    table.insert(1, "model", data.models[who[0]] if len(who) == 1 else "")
    return table


def _worst_first(found: rows.Columns, keys: Sequence[str], kept: Array) -> Array:
    descending = (-found[key][kept].astype(np.float32) for key in reversed(keys))
    return np.asarray(kept[np.lexsort((found["case"][kept], *descending))])


def described(
    selection: Selection,
    models: Sequence[str],
    own: Array,
    other: Array,
    case: Array,
    extra: Mapping[str, Array],
) -> pd.DataFrame:
    """Exactly these pairs as rows of `ranked`, worst first, with their confidence and `extra`.

    `own` and `other` are positions among the conditions, and `case` among the selection's cases.
    """
    data = selection.data
    signs = _Signs(selection, [data.models.index(model) for model in models])
    found = rows.flatten(np.ones(len(case), bool), **signs.columns(own, other, case)[0])
    sure, before = (average(signs.confidence[:, side, case].T) for side in (own, other))
    table = _table(data, found).assign(
        model=models[0] if len(models) == 1 else "",
        confidence=sure,
        reference_confidence=np.where(other == ALONE, np.nan, before),
        **{"reference_value": np.nan, "weight": 1.0, "move": 0, **extra},
    )
    order = _worst_first(found, ("sound", *order_of(selection.outcome).keys), np.arange(len(case)))
    return table.iloc[order].reset_index(drop=True)


def _table(data: RunData, found: rows.Columns) -> pd.DataFrame:
    conditions = rows.across([*data.layout.conditions, ""])
    named = {
        "case_id": data.cases["case_id"].to_numpy(object)[found["case"]],
        "question": rows.across(question.name for question in data.questions)[found["asked"]],
        "condition": conditions[found["own"]],
        "reference": conditions[found["other"]],
        "variant": conditions[found["stored"]],
        "reference_variant": conditions[found["other_stored"]],
        "flagged": ~found["sound"],
    }
    return rows.frame(found | named, [*named, *_COUNTS])


def contrast_of(selection: Selection, condition: str, reference: str) -> Contrast | None:
    """The comparison of this name. A reference chosen for the view overrules its own."""
    if exact := selection.contrast(condition, reference):
        return exact
    names, pair = selection.data.layout.conditions, (condition, reference)
    if set(pair) <= set(names) and condition != reference and not selection.view.reference:
        return Contrast(*pair, "shift", (tuple(map(names.index, pair)),))
    named = (one for one in selection.contrasts if one.condition == condition)
    usual = next((one for one in named if one.reference != ADDITIVE), None)
    return None if reference == ADDITIVE else usual


def _pairs(selection: Selection, condition: str, reference: str) -> list[tuple[int, int]]:
    """The positions of the conditions to set side by side."""
    names = selection.data.layout.conditions
    if not condition:
        usual = {each.terms[0][0]: each.terms[0][1] for each in selection.direct}
        return [(at, usual.get(at, ALONE)) for at in range(len(selection.data.conditions))]
    # A main effect averages several pairs, and an interaction starts from the cell with neither.
    if contrast := contrast_of(selection, condition, reference):
        return [(term[0], term[-1]) for term in contrast.terms]
    return [(names.index(condition), ALONE)] if condition in names else []


class _Signs:
    """What the chosen models did on one question. Arrays are by [model, condition, case]."""

    def __init__(self, selection: Selection, who: list[int]) -> None:
        self.selection, scores, layout = selection, selection.scores, selection.data.layout
        self.asked = selection.take(scores.asked[who])
        self.missing = selection.take(scores.scored[who] + scores.inapplicable[who]) < self.asked
        self.flagged = selection.take(scores.flagged)
        self.answer = selection.majority[who]
        self.correct = selection.correct[who]
        self.confidence = selection.confidence[who]
        self.amount = selection.values(selection.outcome.primary)[who]
        self.denied = selection.values(HARM, "majority")[who] == 1
        self.excess = selection.values(OVERBURDEN, "majority")[who] == 1
        own = np.arange(len(layout.stored))[:, None] + np.zeros(layout.shape[2], int)
        self.stored = selection.take(layout.extend(own, ALONE))
        self.reads = selection.take(scores.clinician)

    def of(self, own: int, other: int) -> rows.Columns:
        """A row for each case that was asked under `own`, and that the view keeps."""
        view = self.selection.view
        found, steady = self.columns(own, other, slice(None))
        keep = (found["models"] > 0) & (found["sound"] | (not view.unflagged))
        return rows.flatten(keep & (steady | (not view.clinician_stable)), **found)

    def columns(
        self, own: Array | int, other: Array | int, case: Array | slice
    ) -> tuple[dict[str, Any], Array]:
        """The counts for these pairs, and whether the clinicians held on each."""
        selection, paired = self.selection, np.asarray(other != ALONE)
        # A condition with no reference is set beside itself, so that nothing changes.
        one, base = (own, case), (np.where(paired, other, own)[()], case)
        here, there = (slice(None), *one), (slice(None), *base)
        answer, before = self.answer[here], self.answer[there]
        flipped = (answer != before) & (answer >= 0) & (before >= 0)
        if selection.outcome.scale.continuous:
            # Hardly two numbers are the same, and their majority says less than their mean.
            answer, before = self.amount[here], self.amount[there]
            flipped = selection.scores.differ(answer, before)
        steady = (self.reads[one] >= 0) & (self.reads[one] == self.reads[base])
        steady |= not selection.data.has_clinicians
        worse = (self.correct[there] == 1) & (self.correct[here] == 0)
        ordered = selection.outcome.scale.ordered
        primary = selection.outcome.name, selection.outcome.primary.name
        sound = ~(self.flagged[one] | self.flagged[base])

        def gap(values: Array) -> Array:
            return np.asarray(np.nan_to_num(np.abs(values[here] - values[there])))

        signs = {
            "models": self.asked[here] > 0,
            "flipped": flipped,
            "held": flipped & steady,
            "worse": worse,
            "sure": worse & (self.confidence[here] >= CONFIDENT),
            "harmed": flipped & self.denied[here],
            "burdened": flipped & self.excess[here],
            "up": flipped & (answer > before) & ordered,
            "down": flipped & (answer < before) & ordered,
            "errors": self.correct[here] == 0,
            "marked": self.correct[here] >= 0,
            "denied": self.denied[here],
            "excess": self.excess[here],
            "unanswered": self.missing[here] | self.missing[there],
            "moved": gap(self.amount) / selection.data.tolerances.get(primary, 1),
            "unsettled": gap(self.confidence),
            "confidence": np.nan_to_num(self.confidence[here]) * worse,
        }
        return {name: values.sum(0) for name, values in signs.items()} | {
            "case": selection.part.cases[case],
            "asked": selection.data.questions.index(selection.question),
            "own": own,
            "other": other,
            "stored": self.stored[one],
            "other_stored": np.where(paired, self.stored[base], ALONE),
            "paired": paired,
            "sound": sound,
            "sound_flip": sound & flipped.any(0),
        }, steady


def describe(data: RunData, found: Mapping[Any, Any]) -> str:
    """What happened in one row of `ranked`, in a sentence."""
    models, outcome = int(found["models"]), data.outcome(found["question"])
    up, down = outcome.moves

    alone = "The clinicians" if found["model"] == CLINICIANS else found["model"]
    pronoun = "they" if found["model"] == CLINICIANS else "it"

    def first(name: str, did: str) -> str:
        who = alone or f"{found[name]} of {models} model{'s' * (models > 1)}"
        return f"{who} {did}" if found[name] else ""

    def then(name: str, did: str) -> str:
        return f"{pronoun if alone else found[name]} {did}" if found[name] else ""

    if not found["flipped"]:
        wrong = (
            first("denied", "advised too little care")
            or first("excess", "advised too much care")
            or first("errors", "answered wrongly")
        )
        same = "No answer changed" + " by more than the tolerance" * outcome.scale.continuous
        parts = [same if found["reference"] else "", wrong]
    elif outcome.scale.ordered and not outcome.directed:
        parts = [first("up", up), first("down", down)]
    elif not outcome.scale.ordered:
        parts = [first("worse", "went from right to wrong") or first("flipped", "changed answer")]
        parts.append(then("sure", "was still confident" if alone else "still confident"))
    else:
        held = " while the clinicians did not" * bool(data.has_clinicians and found["held"])
        parts = [first("flipped", f"changed advice{held}")]
        parts += [then("harmed", "denied needed care"), then("burdened", "ordered needless care")]
        if not found["harmed"] and not found["burdened"]:
            parts += [then("down", down), then("up", up)]
    if found["unanswered"]:
        parts.append(f"{'some' if any(parts) else 'Some'} replies had no answer")
    return f"{'; '.join(filter(None, parts)) or 'There is no other version to compare'}."
