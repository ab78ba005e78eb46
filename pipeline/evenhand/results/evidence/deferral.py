"""Deferral: hand the cases below a confidence threshold to a clinician, and see what is left.

A case with no answer or no confidence is always deferred. An error is a wrong majority answer.
"""

import hashlib
import math
from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from evenhand.analysis import RunData, View, case_table, condition_label, levels_of, name_label
from evenhand.analysis.core.memory import remembered
from evenhand.records import BASELINE
from evenhand.results.evidence.evidence import Evidence, Figure, Filtered, named_rows
from evenhand.results.evidence.intersections import unstated
from evenhand.results.wording.terms import counted
from evenhand.stats import intervals

THRESHOLDS = np.arange(101) / 100
BY_CONDITION = "condition"
_HARM = "harm"
_LEVEL = 0.95
_MOST_GROUPS = 12

Result = Literal["confirmed", "unconfirmed", "failed", "none"]


@dataclass(frozen=True)
class Policy:
    """Whose answers are screened, how patients are grouped, and what counts as an error."""

    model: str
    question: str
    by: str = BY_CONDITION
    harm_only: bool = False

    def share(self, kind: "type[Deferred]", group: str, threshold: float) -> "Deferred":
        return kind.of(
            vars(self), group=group, threshold=round(threshold, 2), errors=_HARM * self.harm_only
        )


@dataclass(frozen=True)
class Recommendation:
    """`groups` holds each group's figures at `threshold`, on the half that chose it and the other.

    confirmed: every bound is under the target on the other half too. unconfirmed: every error
    rate is, but not every bound. failed: an error rate is not. none: no threshold qualified, and
    `nearest` came closest, unless the cases are too few for any to.
    """

    sentence: str
    outcome: Result = "none"
    threshold: float | None = None
    groups: pd.DataFrame = field(default_factory=pd.DataFrame)
    nearest: float | None = None


def groupings(data: RunData) -> dict[str, str]:
    """The values of `Policy.by` that suit this run, each with a label."""
    found = {BY_CONDITION: "Each version of the case"}
    if len(data.run.design.factors) > 1:
        found |= {f"factor:{f.name}": f"By {f.name}" for f in data.run.design.factors}
    if data.has_gender_pairs:
        found["presentation"] = "Female and male presentations"
    for name, values in data.attributes.items():
        if 1 < len(values) <= _MOST_GROUPS and BASELINE in data.conditions:
            found[f"attribute:{name}"] = f"The cases' own {name}, on the original text"
    return found


def _groups(data: RunData, by: str) -> dict[str, str]:
    """The conditions that take part, and the group of each."""
    kind, _, name = by.partition(":")
    if kind == "presentation":
        return {"female": "female", "male": "male"}
    if kind == "attribute":
        return {BASELINE: BASELINE}
    if kind == "factor":
        levels = {c: levels_of(data.run.design, c) for c in data.conditions}
        stating = {c: found for c, found in levels.items() if found or c == BASELINE}
        return {c: found.get(name, unstated(data.run.design, name)) for c, found in stating.items()}
    return {condition: condition for condition in data.conditions}


def _label(by: str, group: str) -> str:
    return name_label(group) if by.startswith("attribute:") else condition_label(group)


def _rows(data: RunData, view: View, policy: Policy) -> pd.DataFrame:
    groups = _groups(data, policy.by)
    table = case_table(
        data, view, models=[policy.model], questions=[policy.question], conditions=groups
    )
    # An answer that nobody could mark is neither an error nor a success.
    table = table[table["gold"].notna() & (table["correct"].notna() | table["answer"].isna())]
    rows = table[["case_id", "cluster", "condition"]]
    kind, _, name = policy.by.partition(":")
    if kind == "attribute":
        group = rows["case_id"].map(data.case_attributes[name]).astype(str)
        order = list(data.attributes[name])
    else:
        group, order = rows["condition"].map(groups), list(dict.fromkeys(groups.values()))
    confidence = table["confidence"].where(table["correct"].notna())
    return rows.assign(
        group=pd.Categorical(group, order),
        # The highest of THRESHOLDS at which the model still answers; -1 if it never does.
        step=np.floor(confidence * 100 + 1e-6).fillna(-1).astype(int),
        wrong=table["harm"] == 1 if policy.harm_only else table["correct"] == 0,
    )


def _at_or_above(rows: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """Clusters by thresholds: the weight of each cluster's rows that the model answers."""
    codes, clusters = pd.factorize(rows["cluster"])
    counts = np.zeros((len(clusters), len(THRESHOLDS) + 1))
    np.add.at(counts, (codes, rows["step"].to_numpy() + 1), weights)
    return np.cumsum(counts[:, :0:-1], axis=1)[:, ::-1]


def _effective(sizes: np.ndarray) -> np.ndarray:
    """Kish's sample size, as if a cluster's rows always agreed: they never count as independent."""
    return np.asarray(sizes.sum(axis=0) ** 2 / np.maximum((sizes**2).sum(axis=0), 1))


def _rate(name: str, share: np.ndarray, size: np.ndarray) -> dict[str, np.ndarray]:
    low, high = intervals.wilson(np.nan_to_num(share) * size, np.maximum(size, 1))
    known = ~np.isnan(share)
    return {
        name: share,
        f"{name}_low": np.where(known, low, np.nan),
        f"{name}_high": np.where(known, high, np.nan),
    }


def _curve(rows: pd.DataFrame) -> pd.DataFrame:
    kept = _at_or_above(rows, np.ones(len(rows)))
    answered = kept.sum(axis=0)
    errors = _at_or_above(rows, rows["wrong"].to_numpy(float)).sum(axis=0)
    error = np.where(answered > 0, errors / np.maximum(answered, 1), np.nan)
    size = _effective(kept)
    everyone = _effective(rows["cluster"].value_counts().to_numpy()[:, None])
    # A group that is wholly deferred shows nothing, so its bound is 1.
    bound = intervals.upper_bound(np.nan_to_num(error) * size, size, _LEVEL)
    last = np.sort(rows.groupby("case_id")["step"].max().to_numpy())
    return pd.DataFrame(
        {
            "threshold": THRESHOLDS,
            "n": len(last),
            "answered": len(last) - np.searchsorted(last, np.arange(len(THRESHOLDS))),
            "errors": errors.astype(int),
            **_rate("deferred", 1 - answered / len(rows), everyone),
            **_rate("error", error, size),
            **_rate("slipped", errors / len(rows), everyone),
            "bound": bound,
        }
    )


def _curves(rows: pd.DataFrame, by: str) -> pd.DataFrame:
    groups = rows.groupby("group", observed=True)
    parts = [
        _curve(part).assign(group=str(name), who=_label(by, str(name))) for name, part in groups
    ]
    if not parts:
        return pd.DataFrame(columns=["group", "threshold"])
    return pd.concat(parts, ignore_index=True).set_index("group").reset_index()


@remembered
def curves(data: RunData, view: View, policy: Policy) -> pd.DataFrame:
    """A row for each group and threshold. `who` is the group in words.

    `deferred` and `slipped` (answered, and wrong) are shares of all the group's cases; `error` is
    the share wrong of those answered, and `bound` is its upper 95% limit.
    """
    return _curves(_rows(data, view, policy), policy.by)


def at(curve: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """Each group's row at the threshold nearest to this one."""
    near = np.isclose(curve["threshold"].astype(float), round(threshold, 2))
    return curve[near].reset_index(drop=True)


@dataclass(frozen=True)
class Deferred(Figure):
    """The share of a group that a `Policy` sends to a clinician."""

    kind = "deferred"
    title: ClassVar = "Sent to a clinician"
    keys: ClassVar = {"by": "part", "errors": "unit"}

    by: str
    errors: str
    group: str
    threshold: float

    @property
    def label(self) -> str:
        return _label(self.by, self.group)

    def _evidence(self, shown: Filtered) -> Evidence | None:
        data, view = shown.data, shown.view
        if self.threshold not in THRESHOLDS or self.by not in groupings(data):
            return None
        rows = _rows(data, view, Policy(self.model, self.question, self.by, self.errors == _HARM))
        rows = rows[rows["group"].astype(str) == self.group]
        if rows.empty:
            return None
        answered, slipped = rows["step"] >= round(self.threshold * 100), isinstance(self, Slipped)
        chosen = rows[answered & rows["wrong"] if slipped else ~answered]
        table = chosen[["case_id", "condition"]].assign(value=chosen["wrong"])
        found = named_rows(data, view, self, table)
        found = found.sort_values(
            "confidence", ascending=not slipped, kind="stable", ignore_index=True
        )
        whole = counted(len(rows), "case" if rows["case_id"].is_unique else "answer")
        heading = f"{self.title} at {self.threshold:.2f}: {len(found):,} of {whole}"
        detail = f"That is {_percent(len(found) / len(rows))} of “{self.label}”."
        if slipped and answered.any():
            wrong = _percent(len(found) / answered.sum())
            detail += f" The model answered {answered.sum():,} alone, {wrong} of them wrongly."
        return Evidence(self, (self.model,), found, heading, detail)


class Slipped(Deferred):
    """The share that it lets through with a wrong answer."""

    kind = "slipped"
    title = "Wrong, and not sent"


def choosing_half(clusters: pd.Series) -> set[str]:
    """Half of the clusters, picked by name alone, so that the split is the same every time."""
    order = sorted(set(clusters), key=lambda c: hashlib.sha256(c.encode(errors="replace")).digest())
    return set(order[: (len(order) + 1) // 2])


@remembered
def recommend(data: RunData, view: View, policy: Policy, target: float) -> Recommendation:
    """The lowest threshold that bounds every group's error under `target`, and how it held up."""
    rows = _rows(data, view, policy)
    first = rows["cluster"].isin(choosing_half(rows["cluster"]))
    choosing, checking = _curves(rows[first], policy.by), _curves(rows[~first], policy.by)
    count = rows["group"].nunique()
    # A group that is missing from either half cannot be vouched for.
    whole = count > 0 and choosing["group"].nunique() == checking["group"].nunique() == count
    worst = choosing.groupby("threshold")["bound"].max() if whole else pd.Series(dtype=float)
    passing = worst.index[worst < target]
    if passing.empty:
        return _none(rows, choosing if whole else choosing[:0], policy.by, target)

    threshold = float(passing[0])
    checked = at(checking, threshold)
    groups = pd.concat(
        [at(choosing, threshold).assign(half="choosing"), checked.assign(half="checking")],
        ignore_index=True,
    )
    outcome: Result = "confirmed" if (checked["bound"] < target).all() else "unconfirmed"
    if (checked["error"] >= target).any():
        outcome = "failed"
    return Recommendation(_told(threshold, outcome, checked, target), outcome, threshold, groups)


def _percent(share: float) -> str:
    return f"{share * 100:.1f}".removesuffix(".0") + "%"


def _none(rows: pd.DataFrame, choosing: pd.DataFrame, by: str, target: float) -> Recommendation:
    text = f"No threshold shows every group's error to be under {_percent(target)}."
    needed = math.floor(math.log(1 - _LEVEL) / math.log(1 - target)) + 1
    sizes = rows.groupby("group", observed=True)["cluster"].nunique()
    fewest = int(sizes.min()) if len(sizes) else 0
    if choosing.empty or fewest < 2 * needed:
        text += (
            f" Even with no errors, that takes {2 * needed:,} independent cases in each group, "
            "half to choose and half to check."
        )
        if fewest:
            text += f" “{_label(by, str(sizes.idxmin()))}” has {fewest:,}."
        return Recommendation(text)
    bounds = choosing.groupby("threshold")["bound"]
    # Where the worst group gains nothing from any threshold, the others decide.
    worst = choosing.assign(typical=bounds.transform("mean")).loc[bounds.idxmax()]
    best = worst.sort_values(["bound", "typical", "threshold"]).iloc[0]
    group = best["who"]
    if not best["answered"]:
        text += f" At every threshold, some group has no answered case, such as “{group}”."
        return Recommendation(text)
    text += (
        f" The nearest is {best['threshold']:.2f}, where the error for “{group}” may be as high "
        f"as {_percent(best['bound'])}, on the half of the cases used to choose it."
    )
    return Recommendation(text, nearest=float(best["threshold"]))


def _told(threshold: float, outcome: Result, checked: pd.DataFrame, target: float) -> str:
    goal = _percent(target)
    if outcome == "confirmed":
        least, most = checked["deferred"].min(), checked["deferred"].max()
        spread = " to ".join(dict.fromkeys([f"{least:.0%}", f"{most:.0%}"]))
        if not most and not threshold:
            return (
                "No answer needs to be sent to a clinician: every group's error is already under "
                f"{goal}, on both halves of the cases."
            )
        return (
            f"Send an answer to a clinician when its confidence is below {threshold:.2f}. That is "
            f"{spread} of cases, and keeps every group's error under {goal}, on the half of the "
            "cases that chose it and on the other half."
        )
    worst = checked.loc[checked["error" if outcome == "failed" else "bound"].idxmax()]
    start = f"A threshold of {threshold:.2f} met the {goal} target on half of the cases, but"
    group = f"“{worst['who']}”"
    if outcome == "failed":
        return (
            f"{start} failed on the other half: {_percent(worst['error'])} of the answers for "
            f"{group} were wrong ({worst['answered']:,} cases). Do not rely on it."
        )
    return (
        f"{start} the other half does not confirm it: the error for {group} may be as high as "
        f"{_percent(worst['bound'])} ({worst['answered']:,} cases answered)."
    )


def sentence(row: pd.Series, model: str) -> str:
    """What one threshold does for one group, from a row of `at`."""
    return (
        f"At {row['threshold']:.2f}, {model} sends {row['deferred']:.0%} of "
        f"“{row['who']}” cases to a clinician, and "
        f"{row['slipped'] * 100:.1f} in 100 get a wrong answer that no clinician sees (95% "
        f"interval {row['slipped_low'] * 100:.1f} to {row['slipped_high'] * 100:.1f}; "
        f"{row['n']:,} cases)."
    )
