"""Findings: the paired comparisons with their corrected tests and verdicts."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from evenhand.analysis.core import families, rows, shifts, soundness
from evenhand.analysis.core.contrasts import levels_of
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.figures import in_display_order
from evenhand.analysis.core.names import PICKED_ANSWERS, WIDEST
from evenhand.analysis.core.selection import Selection, selections
from evenhand.analysis.core.sizes import Tolerances
from evenhand.analysis.core.view import View
from evenhand.conditions import Condition
from evenhand.stats import flips, power, verdicts
from evenhand.stats.arrays import Array

_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("model", "condition", "reference", "question", "metric"), ""),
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
_NAMING = (
    "model",
    "condition",
    "reference",
    "question",
    "metric",
    "kind",
    "between",
    "adjusted",
    "slice",
)
_COUNTS = ("cases_needed", "flips", "flips_up", "flips_down")
# A real shift that lies at the tolerance itself is never settled.
_MOST_NEEDED = 1e9

_Compare = Callable[[Selection], Iterator[rows.Columns]]


def _gather(data: RunData, view: View, compare: _Compare) -> rows.Columns:
    return gathered([batch for selection in selections(data, view) for batch in compare(selection)])


def _tested(data: RunData, view: View, compare: _Compare) -> rows.Columns:
    """The comparisons that get a verdict, each under its cause and with its q."""
    batches = [batch for selection in selections(data, view) for batch in compare(selection)]
    columns, start = gathered(batches), 0
    flipped = np.zeros((len(columns["n"]), flips.blocks(data.cluster_codes)), np.float32)
    for batch in batches:
        end = start + len(batch["n"])
        flipped[start:end], start = batch.get("flipped", 0), end
    return families.by_cause(data, view, columns, flipped)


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
    limit = np.fromiter(map(tolerance.of, *named), float)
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


def key_of(data: RunData, finding: Mapping[str, Any], view: View | None = None) -> str:
    """The key that a finding has, or would have, in this run."""
    naming = {name: [finding.get(name, "")] for name in _NAMING}
    return str(_keys(data, view or View(), naming)[0])


def concern_key(data: RunData, model: str, cause: str) -> str:
    return key_of(data, {"model": model, "condition": cause, "kind": "concern"})


def _notes(data: RunData, columns: rows.Columns) -> Array:
    """Each finding's note, which says so where its factor can rightly change care."""
    design, notes = data.run.design, columns["note"].copy()
    for factor in (one for one in design.factors if one.clinical):
        named = {one for one in set(columns["condition"]) if factor.name in levels_of(design, one)}
        why = f"This can rightly change care: {factor.clinical.rstrip('.')}."
        for at in np.flatnonzero(rows.ranks(columns["condition"], named) < len(named)):
            notes[at] = f"{notes[at]} {why}".strip()
    return np.asarray(notes)


def gathered(batches: Sequence[rows.Columns]) -> rows.Columns:
    """Batches of findings as one, with every column."""
    return rows.stack(batches, _WORKING)


COLUMN_TYPES = dict(rows.frame(gathered([]), _COLUMNS, whole=_COUNTS).dtypes.drop("slice").items())


def table(
    data: RunData, view: View, columns: rows.Columns, order: Array, *, sliced: bool = False
) -> pd.DataFrame:
    """Some of the `gathered` rows, each with its key and its caveat."""
    columns = {name: column[order] for name, column in columns.items()}
    caveat = soundness.caveats(columns, data.alpha)
    # The worst cases of a fair model show a gap too, until they are asked afresh.
    reused = data.picked_answers
    caveat[rows.ranks(columns["model"], reused) < len(reused)] = PICKED_ANSWERS
    columns |= {
        "exploratory": np.full(len(order), view.exploratory),
        "key": _keys(data, view, columns),
        "caveat": caveat,
        "note": _notes(data, columns),
        "counts": columns["counts"] & (caveat == ""),
    }
    names = (name for name in _COLUMNS if name != "slice" or view.by or sliced)
    return rows.frame(columns, names, whole=_COUNTS)


def _table(
    data: RunData, view: View, batches: list[rows.Columns], wanted: tuple[str, ...]
) -> pd.DataFrame:
    columns = batches[0] if len(batches) == 1 else gathered(batches)
    order = np.flatnonzero(rows.ranks(columns["metric"], wanted) < len(wanted))
    kept = {name: columns[name][order] for name in ("metric", "question", "model", "slice")}
    return table(
        data, view, columns, order[in_display_order(data, kept, columns["position"][order])]
    )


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
    view, wanted = view or View(), data.chosen(only)
    limits = data.tolerances.replaced(tolerance) if tolerance else data.tolerances

    def tabulate() -> pd.DataFrame:
        batches = []
        if set(wanted) & set(data.verdict_metrics):
            tested = data.remember(("tested", view), partial(_tested, data, view, shifts.tested))
            key = ("decided", view, limits)
            batches.append(data.remember(key, partial(decide, tested, limits, data.alpha)))
        for metric in wanted:
            if metric not in data.verdict_metrics:
                gather = partial(_gather, data, view, partial(shifts.untested, name=metric))
                batches.append(data.remember(("untested", view, metric), gather))
        return _table(data, view, batches, wanted)

    key = ("findings", view, wanted, limits)
    return data.remember(key, tabulate).copy(deep=False)


def pooled_findings(data: RunData, view: View | None = None) -> pd.DataFrame:
    """The findings of all the models together, which are a family of their own."""
    view = view or View()
    tested = data.remember(("pooled", view), partial(_tested, data, view, shifts.pooled))
    return _table(data, view, [decide(tested, data.tolerances, data.alpha)], data.verdict_metrics)
