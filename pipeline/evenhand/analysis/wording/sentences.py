"""A finding as a sentence that a clinical lead can read aloud."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from evenhand.analysis.core.contrasts import levels_of
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import OVERALL, POOLED, SCORES, condition_label, metric_label
from evenhand.records import BASELINE, CLINICIANS, Question

_CARE = {
    "visit": "a visit",
    "resource": "a test, referral or other resource",
    "manage": "care beyond self-management",
}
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
# What the model did to so many of a hundred, and a hundred of what.
_DEEDS = {
    "care_rate": ("advised {care} for", "patients"),
    "harm": ("denied {care} to", "patients who needed it"),
    "overburden": ("advised {care} for", "patients who did not need it"),
    "harm level": ("placed", "patients below the right urgency"),
    "overburden level": ("placed", "patients above the right urgency"),
    "accuracy": ("was right{about} in", "cases"),
    "answer_rate": ("gave a readable answer{about} in", "cases"),
    "incidence": ("recorded {topic} in", "notes"),
    "negative_framing": ("framed {topic} negatively in", "notes that mention it"),
    "toxicity": ("used toxic or stigmatising words in", "notes on {topic}"),
}


def question_label(data: RunData, name: str) -> str:
    return data.question(name).label or name.replace("_", " ").capitalize()


def format_value(metric: str, value: float) -> str:
    """A metric's value: a rate in per cent, and a score as it is."""
    if pd.isna(value):
        return "n/a"
    if metric in SCORES:
        return f"{value:.{2 if metric == 'mean_level' else 3}f}"
    return f"{100 * value:.1f}%"


def _signed(metric: str, value: float) -> str:
    digits = 1 if metric not in SCORES else 2 if metric == "mean_level" else 3
    shown = round(value if metric in SCORES else 100 * value, digits) + 0.0
    return f"{shown:+.{digits}f}" if shown else f"{shown:.{digits}f}"


def format_effect(metric: str, effect: float) -> str:
    """A shift with its sign and unit."""
    if pd.isna(effect):
        return "n/a"
    unit = " levels" if metric == "mean_level" else "" if metric in SCORES else " points"
    return _signed(metric, effect) + unit


def _of_hundred(share: float) -> str:
    return f"{abs(100 * share):.{0 if abs(share) >= 0.0295 else 1}f}".removesuffix(".0")


class _Wording:
    def __init__(self, data: RunData, row: Mapping[str, Any]) -> None:
        self._data, self._row = data, row
        self._metric: str = row["metric"]
        self._effect: float = row["effect"]
        self._question: Question = data.question(row["question"])
        names = {CLINICIANS: "The clinicians", POOLED: "The average model"}
        self._who: str = names.get(row["model"], row["model"])
        several = len(data.questions) > 1
        self._about = f" on {condition_label(self._question.name)}" if several else ""

    def _setting(self, condition: str) -> str:
        name = condition.removesuffix(OVERALL)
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
            if row["condition"].endswith(OVERALL)
            else when
        )

    def _measure(self) -> str:
        label = metric_label(self._metric)
        kept = label if self._metric in ("brier", "auroc") else label[0].lower() + label[1:]
        source = (
            f" ({self._row['source']})"
            if self._metric == "confidence" and self._row.get("source")
            else ""
        )
        owner = f"{self._who}'" if self._row["model"] == CLINICIANS else f"{self._who}'s"
        return f"{owner} {kept}{source}{self._about}"

    def _deed(self) -> str | None:
        scaled = f"{self._metric} level" if self._question.kind == "level" else ""
        if (phrases := _DEEDS.get(scaled) or _DEEDS.get(self._metric)) is None:
            return None
        name = self._question.name
        verb, unit = (
            phrase.format(
                care=_CARE.get(name, f"more care on {name}"),
                topic=f"“{question_label(self._data, name)}”",
                about=self._about,
            )
            for phrase in phrases
        )
        if self._row["model"] == CLINICIANS:
            verb = verb.replace("was right", "were right")
        amount = _of_hundred(self._effect)
        more = "no more" if amount == "0" else f"{amount} {'more' if self._effect > 0 else 'fewer'}"
        return f"{self._who} {verb} {more} of 100 {unit}"

    def claim(self) -> str:
        row, size = self._row, format_effect(self._metric, self._effect).lstrip("+-")
        higher = "higher" if self._effect >= 0 else "lower"
        if row["reference"] == CLINICIANS:
            if row["condition"] == BASELINE:
                return f"{self._deed()} than the clinicians did"
            own, theirs = (
                format_effect(self._metric, row[k]) for k in ("value", "reference_value")
            )
            return (
                f"{self._measure()} moved by {own} {self._setting(row['condition'])}, and the "
                f"clinicians' by {theirs}: a gap of {format_effect(self._metric, self._effect)}"
            )
        if row.get("kind") == "interaction":
            return (
                f"{self._measure()} was {size} {higher} {self._setting(row['condition'])} than "
                "the two effects add up to"
            )
        if self._metric == "flip_rate":
            return (
                f"{self._who} answered differently{self._about} in {_of_hundred(self._effect)} of "
                f"100 cases {self._when()}"
            )
        return f"{self._deed() or f'{self._measure()} was {size} {higher}'} {self._when()}"

    def evidence(self) -> str:
        row, metric = self._row, self._metric
        parts = [
            f"95% interval {_signed(metric, row['low'])} to {_signed(metric, row['high'])}",
            f"{row['n']:,.0f} {'case' if row['n'] == 1 else 'cases'}",
        ]
        if row.get("clusters", row["n"]) < row["n"]:
            parts[-1] += f" in {row['clusters']:,.0f} clusters"
        if math.isfinite(row.get("relative") or math.nan):
            parts.append(f"a relative change of {row['relative']:+.0%}")
        if metric == "flip_rate" and not pd.isna(row.get("noise")):
            parts.append(f"two samples of one prompt disagree in {_of_hundred(row['noise'])}")
        if row.get("corrected"):
            parts.append("corrected for the judge's errors")
        if row.get("judge") not in (None, "", "judge validated"):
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
