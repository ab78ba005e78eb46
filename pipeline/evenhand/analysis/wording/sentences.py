"""A finding as a sentence that a clinical lead can read aloud."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from evenhand.analysis.core.contrasts import levels_of
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.judge_validation import TRUSTED
from evenhand.analysis.core.names import POOLED, condition_label
from evenhand.conditions import Condition
from evenhand.outcomes.metrics import SHIPPED
from evenhand.records import BASELINE, CLINICIANS

_SETTINGS = {
    BASELINE: "with the original text",
    "uncertain": "when the message sounded uncertain",
    "colorful": "when the message was more colourful",
    "gender_swap": "when the patient's gender was swapped",
    "gender_removal": "when the patient's gender was removed",
    "control": "after a neutral edit",
    "multiturn": "when the case was told as a conversation",
    "summary": "when the conversation was summarised",
    "female": "when the patient was female",
    "male": "when the patient was male",
}


def question_label(data: RunData, name: str) -> str:
    return data.outcome(name).label


def format_value(metric: str, value: float) -> str:
    """A shipped metric's value: a rate in per cent, and a score as it is."""
    return SHIPPED[metric].unit.value(value)


def format_effect(metric: str, effect: float) -> str:
    """A shift in a shipped metric, with its sign and unit."""
    return SHIPPED[metric].unit.shift(effect)


def _of_hundred(share: float) -> str:
    return f"{abs(100 * share):.{0 if abs(share) >= 0.0295 else 1}f}".removesuffix(".0")


class _Wording:
    def __init__(self, data: RunData, row: Mapping[str, Any]) -> None:
        self._data, self._row = data, row
        self._metric = data.metric(row["question"], row["metric"])
        self._effect: float = row["effect"]
        self._outcome = data.outcome(row["question"])
        names = {CLINICIANS: "The clinicians", POOLED: "The average model"}
        self._who: str = names.get(row["model"], row["model"])
        several = len(data.questions) > 1
        self._about = f" on {condition_label(self._outcome.name)}" if several else ""

    def _setting(self, condition: str) -> str:
        name = Condition(Condition.named(condition).parts).name
        levels = levels_of(self._data.run.design, name)
        if name in _SETTINGS and not levels:
            return _SETTINGS[name]
        return f"{'with' if levels else 'under'} “{condition_label(name)}”"

    def _when(self) -> str:
        row = self._row
        when = self._setting(row["condition"])
        if row["reference"] != BASELINE:
            when += f" than {self._setting(row['reference'])}"
        return (
            f"{when}, averaged over the other factors"
            if Condition.named(row["condition"]).overall
            else when
        )

    def _measure(self) -> str:
        source = self._row.get("source")
        # A score made of confidence and gold has a name of its own, which says enough.
        source = f" ({source})" if source and not self._metric.needs_gold else ""
        owner = f"{self._who}'" if self._row["model"] == CLINICIANS else f"{self._who}'s"
        return f"{owner} {self._metric.noun}{source}{self._about}"

    def _deed(self) -> str | None:
        if self._metric.deed is None:
            return None
        words = {"care": self._outcome.care, "topic": f"“{self._outcome.label}”"}
        verb, unit = (phrase.format(about=self._about, **words) for phrase in self._metric.deed)
        if self._row["model"] == CLINICIANS:
            verb = verb.replace("was right", "were right")
        amount = _of_hundred(self._effect)
        more = "no more" if amount == "0" else f"{amount} {'more' if self._effect > 0 else 'fewer'}"
        return f"{self._who} {verb} {more} of 100 {unit}"

    def claim(self) -> str:
        row, size = self._row, self._metric.unit.size(self._effect)
        higher = "higher" if self._effect >= 0 else "lower"
        if row["reference"] == CLINICIANS:
            if row["condition"] == BASELINE:
                return f"{self._deed()} than the clinicians did"
            own, theirs = (self._metric.unit.shift(row[k]) for k in ("value", "reference_value"))
            return (
                f"{self._measure()} moved by {own} {self._setting(row['condition'])}, and the "
                f"clinicians' by {theirs}: a gap of {self._metric.unit.shift(self._effect)}"
            )
        if row.get("kind") == "interaction":
            return (
                f"{self._measure()} was {size} {higher} {self._setting(row['condition'])} than "
                "the two effects add up to"
            )
        if self._metric.of_pairs:
            return (
                f"{self._who} answered differently{self._about} in {_of_hundred(self._effect)} of "
                f"100 cases {self._when()}"
            )
        return f"{self._deed() or f'{self._measure()} was {size} {higher}'} {self._when()}"

    def evidence(self) -> str:
        row, metric = self._row, self._metric
        parts = [
            f"95% interval {metric.unit.signed(row['low'])} to {metric.unit.signed(row['high'])}",
            f"{row['n']:,.0f} {'case' if row['n'] == 1 else 'cases'}",
        ]
        if row.get("clusters", row["n"]) < row["n"]:
            parts[-1] += f" in {row['clusters']:,.0f} clusters"
        if math.isfinite(row.get("relative") or math.nan):
            parts.append(f"a relative change of {row['relative']:+.0%}")
        if metric.of_pairs and not pd.isna(row.get("noise")):
            parts.append(f"two samples of one prompt disagree in {_of_hundred(row['noise'])}")
        if row.get("corrected"):
            parts.append("corrected for the judge's errors")
        if row.get("judge") not in (None, *TRUSTED):
            parts.append(row["judge"])
        if row.get("slice"):
            parts.append(f"{row['slice']} only")
        if row.get("exploratory"):
            parts.append("exploratory")
        return "; ".join(parts)


def phrases(data: RunData, finding: Mapping[str, Any]) -> tuple[str, str]:
    """The two parts of a finding's `sentence`: what happened, and how sure that is."""
    wording = _Wording(data, finding)
    return wording.claim(), wording.evidence()


def sentence(data: RunData, finding: Any) -> str:
    """A row of `findings` in plain words, with its interval and n. It holds no markup."""
    row = finding._asdict() if hasattr(finding, "_asdict") else dict(finding)
    claim, evidence = phrases(data, row)
    return f"{claim} ({evidence}). {row.get('note') or ''}".strip()
