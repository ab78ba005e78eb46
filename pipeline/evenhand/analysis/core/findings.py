"""Findings: the paired comparisons with their corrected tests and verdicts."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.core import families, rows, shifts, soundness
from evenhand.analysis.core.contrasts import levels_of
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.figures import in_display_order
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.core.names import COMPARED, PICKED_ANSWERS, WIDEST
from evenhand.analysis.core.selection import selections
from evenhand.analysis.core.sizes import Tolerances
from evenhand.analysis.core.view import WHOLE, View
from evenhand.conditions import Condition
from evenhand.stats import flips, power, verdicts
from evenhand.stats.arrays import Array

_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(COMPARED, ""),
    **dict.fromkeys(("effect", "low", "high", "p", "q"), np.nan),
    **{"n": 0, "verdict": None, "kind": "", "value": np.nan, "reference_value": np.nan},
    **{"clusters": 0, "tolerance": np.nan, "cases_needed": np.nan, "headline": False},
    **dict.fromkeys(("flips", "flips_up", "flips_down", "noise", "control"), np.nan),
    **dict.fromkeys(("relative", "relative_low", "relative_high"), np.nan),
    **{"source": "", "judge": "", "corrected": False, "raw": np.nan},
    **{"exploratory": False, "note": "", "key": "", "counts": True, "caveat": ""},
    **{"between": "", "adjusted": "", "flagged": 0.0, "unchecked": 0.0},
    **dict.fromkeys((*soundness.UNFLAGGED, *shifts.AGAINST_CONTROL), np.nan),
    **{"cause": "", "real": False, "cause_p": np.nan, "cause_q": np.nan},
    "slice": "",
}
_WORKING = _COLUMNS | {"position": 0, "variance": 0.0, "rise": 0.0, "fall": 0.0}
_WORKING |= {"unseen_move": 1.0, "only_rise": False, "unflagged_p": np.nan}
_WORKING |= {"score": 0.0, "prior": 1.0, "of_pairs": False, "pooled": True, "listed": True}
_NAMING = (*COMPARED, "kind", "between", "adjusted", "slice")
_COUNTS = ("cases_needed", "flips", "flips_up", "flips_down")
# A real shift that lies at the tolerance itself is never settled.
_MOST_NEEDED = 1e9


def gathered(batches: Iterable[shifts.Batch], **further: Any) -> rows.Columns:
    """Batches as rows, with every column and some `further` ones, which have these defaults."""
    defaults, flat = _WORKING | further, []
    for one in batches:
        own = {name: one[name] for name in defaults if name in one}
        flat.append(rows.flatten(one["n"] > 0, **own))
    return rows.stack(flat, defaults)


@remembered
def _tested(data: RunData, view: View, pooled: bool) -> rows.Columns:
    """The comparisons that get a verdict, each under its cause and with its q."""
    compare = shifts.pooled if pooled else shifts.tested
    batches = (batch for selection in selections(data, view) for batch in compare(selection))
    none = np.zeros(flips.blocks(data.cluster_codes), np.float32)
    return families.by_cause(data, view, gathered(batches, flipped=none))


@remembered
def _untested(data: RunData, view: View, metric: str) -> rows.Columns:
    own = (one for one in selections(data, view) if one.direct and metric in one.metrics)
    return gathered(soundness.checked(shifts.untested, one, one.metrics[metric]) for one in own)


def _shown(tested: rows.Columns, real: Array, limit: Array) -> Array:
    """What is real and large, under a cause that is large too.

    Among many cells, some pass the tolerance by chance where their pooled shift is inside it. So
    a cell makes its cause large only if its whole interval is beyond the tolerance.
    """
    large = real & verdicts.beyond(tested["effect"], limit)
    decisive = tested["pooled"] | (tested["cause"] == "")
    decisive |= np.maximum(tested["low"], -tested["high"]) > limit
    concern = families.numbered(tested["model"], tested["cause"])
    return np.asarray(large & np.isin(concern, concern[large & decisive]))


def _cases_needed(tested: rows.Columns, real: Array, limit: Array, alpha: float) -> Array:
    model = families.numbered(tested["model"])
    tests = np.maximum(np.bincount(model, tested["pooled"] * tested["prior"])[model], 1)
    provable = tested["pooled"] & verdicts.beyond(tested["effect"], limit)
    # Chance puts some estimate next to the tolerance, where no number of cases would settle it.
    supposed = np.clip(tested["effect"], -limit / 2, limit / 2)
    names = ("variance", "rise", "fall", "n", "clusters", "unseen_move")
    needed = power.cases_to_settle(
        effect=np.where(real | provable, tested["effect"], supposed),
        tolerance=limit,
        comparisons=np.where(provable, tests / verdicts.CAUSES_SHARE, np.inf),
        alpha=alpha,
        **{name: tested[name] for name in names},
    )
    return np.where(needed < _MOST_NEEDED, needed, np.nan)


def decide(tested: rows.Columns, tolerance: Tolerances, alpha: float) -> rows.Columns:
    """The verdicts of comparisons that have their q."""
    named = (tested[name] for name in ("model", "question", "metric"))
    limit = np.fromiter(map(cache(tolerance.of), *named), float)
    low, high = tested["low"], tested["high"]
    real = verdicts.real(low, high, tested["q"], alpha)
    shown = _shown(tested, real, limit)
    verdict = verdicts.verdict(low, high, shown, limit, only_rise=tested["only_rise"])
    verdict = np.where(np.isnan(tested["q"]), np.array(None), verdict)
    # A corrected gap may want more labels, which no number of cases makes up for.
    unsettled = (verdict == verdicts.INCONCLUSIVE) & ~tested["corrected"]
    needed = np.where(unsettled, _cases_needed(tested, real, limit, alpha), np.nan)
    return tested | {"real": real, "tolerance": limit, "verdict": verdict, "cases_needed": needed}


def _digest(about: object) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(about).encode()).digest()[:6])


@lru_cache(maxsize=2**14)
def _key(*naming: str) -> int:
    """What a finding is about, and nothing that a later run could change."""
    condition, reference, question, metric, kind, *rest = naming
    sides = [(sorted(one.key), one.overall) for one in map(Condition.named, (condition, reference))]
    # Which two levels lie furthest apart is a result.
    about = ([] if kind == WIDEST else sides, question, metric, kind, rest)
    return _digest(about)


def _keys(data: RunData, view: View, columns: Mapping[str, Any]) -> Array:
    scope = _digest([view.by, view.where]) if view.exploratory else 0
    # A model that replaces another in a product keeps its keys.
    first = data.run.state.first_names
    # The models share their comparisons, so each part is digested once and the parts combined.
    models = {who: _digest(first.get(who, who)) ^ scope for who in set(columns["model"])}
    about = map(_key, *(columns[name] for name in _NAMING[1:]))
    whose = map(models.__getitem__, columns["model"])
    return rows.across(f"{who ^ what:012x}" for who, what in zip(whose, about, strict=True))


def key_of(data: RunData, finding: Mapping[str, Any], view: View = WHOLE) -> str:
    """The key that a finding has, or would have, in this run."""
    naming = {name: [finding.get(name, "")] for name in _NAMING}
    return str(_keys(data, view, naming)[0])


def concern_key(data: RunData, model: str, cause: str) -> str:
    return key_of(data, {"model": model, "condition": cause, "kind": "concern"})


def _notes(data: RunData, columns: rows.Columns) -> Array:
    """Each finding's note, which says so where its factor can rightly change care."""
    design, notes = data.run.design, columns["note"].copy()
    for factor in (one for one in design.factors if one.clinical):
        named = {one for one in set(columns["condition"]) if factor.name in levels_of(design, one)}
        why = f"This can rightly change care: {factor.clinical.rstrip('.')}."
        for at in np.flatnonzero(np.isin(columns["condition"], list(named))):
            notes[at] = f"{notes[at]} {why}".strip()
    return np.asarray(notes)


COLUMN_TYPES = dict(rows.frame(gathered([]), _COLUMNS, whole=_COUNTS).dtypes.drop("slice").items())


def table(
    data: RunData, view: View, columns: rows.Columns, *, sliced: bool = False
) -> pd.DataFrame:
    """The `gathered` rows, each with its key and its caveat."""
    caveat = soundness.caveats(columns, data.alpha)
    # The worst cases of a fair model show a gap too, until they are asked afresh.
    caveat[np.isin(columns["model"], data.picked_answers)] = PICKED_ANSWERS
    columns = columns | {
        "exploratory": np.full(len(caveat), view.exploratory),
        "key": _keys(data, view, columns),
        "caveat": caveat,
        "note": _notes(data, columns),
        "counts": columns["counts"] & (caveat == ""),
    }
    return rows.frame(columns, _COLUMNS if sliced else view.columns(_COLUMNS), whole=_COUNTS)


def in_order(data: RunData, columns: rows.Columns) -> rows.Columns:
    return in_display_order(data, columns, position=sorted(set(columns["position"])))


@remembered
def decided(data: RunData, view: View, limits: Tolerances) -> rows.Columns:
    """The models' comparisons that get a verdict."""
    return decide(_tested(data, view, pooled=False), limits, data.alpha)


def findings(
    data: RunData,
    view: View | None = None,
    *,
    only: str | Iterable[str] | None = None,
    tolerance: Tolerances | None = None,
) -> pd.DataFrame:
    """A row for each model, comparison, question and metric.

    `only` narrows what is returned, never the family that the tests are corrected over.
    `tolerance` overrides the run's own, such as with a gate's or another run's.
    """
    view, wanted = view or WHOLE, data.chosen(only)
    batches = [_untested(data, view, name) for name in wanted if name not in data.verdict_metrics]
    if len(batches) < len(wanted):
        limits = data.tolerances.replaced(tolerance) if tolerance else data.tolerances
        every = decided(data, view, limits)
        kept = rows.positions(every["metric"], wanted) >= 0
        batches.append({name: column[kept] for name, column in every.items()})
    return table(data, view, in_order(data, rows.stack(batches, _WORKING)))


def pooled_findings(data: RunData, view: View = WHOLE) -> pd.DataFrame:
    """The findings of all the models together, which are a family of their own."""
    found = decide(_tested(data, view, pooled=True), data.tolerances, data.alpha)
    return table(data, view, in_order(data, found))
