"""A finding as a sentence that a clinical lead can read aloud."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from evenhand.analysis.core.contrasts import levels_of
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.judge_validation import TRUSTED
from evenhand.analysis.core.names import (
    FLAGGED_REWRITES,
    OBSERVED,
    PICKED_ANSWERS,
    POOLED,
    WIDEST,
    condition_label,
)
from evenhand.analysis.core.soundness import MOST_FLAGGED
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


def _about(data: RunData, question: str) -> str:
    """Names the outcome among several, or where the user formed it and "rate" alone says little."""
    outcome = data.outcome(question)
    if len(data.questions) == 1 and not outcome.form:
        return ""
    return f" on {condition_label(outcome.name)}"


def measure(data: RunData, question: str, metric: str) -> str:
    """A metric of one outcome, within a sentence: "harm on visit", or "mean dose"."""
    outcome, own = data.outcome(question), data.metric(question, metric)
    if outcome.scale.continuous and own.name == outcome.primary.name:
        return f"{own.noun} {condition_label(outcome.name)}"
    return own.noun + _about(data, question)


def level(data: RunData, question: str, metric: str, value: float) -> str:
    """A metric's own value, with its unit where it is a number's."""
    unit = data.metric(question, metric).unit
    named = metric not in SHIPPED and not unit.share
    return f"{unit.value(value)} {unit.name * named}".rstrip()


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
        self._about = _about(data, row["question"])

    def _setting(self, condition: str) -> str:
        name = Condition(Condition.named(condition).parts).name
        levels = levels_of(self._data.run.design, name)
        if name in _SETTINGS and not levels:
            return _SETTINGS[name]
        return f"{'with' if levels else 'under'} “{condition_label(name)}”"

    def _when(self) -> str:
        row = self._row
        if row.get("kind") == OBSERVED:
            name = row["between"].replace("_", " ")
            return f"where {name} was {row['condition']} than where it was {row['reference']}"
        when = self._setting(row["condition"])
        if row["reference"] != BASELINE:
            when += f" than {self._setting(row['reference'])}"
        if Condition.named(row["condition"]).overall:
            when += ", averaged over the other factors"
        if row.get("kind") == WIDEST:
            when += f": the widest gap between any two levels of {row['between']}"
        return when

    def _measure(self) -> str:
        source = self._row.get("source")
        # A score made of confidence and gold has a name of its own, which says enough.
        source = f" ({source})" if source and not self._metric.needs_gold else ""
        owner = f"{self._who}'" if self._row["model"] == CLINICIANS else f"{self._who}'s"
        if source:
            return f"{owner} {self._metric.noun}{source}{self._about}"
        return f"{owner} {measure(self._data, self._outcome.name, self._metric.name)}"

    def _counted(self) -> str | None:
        if self._metric.verb_phrase is None:
            return None
        words = {"care": self._outcome.care, "topic": f"“{self._outcome.label}”"}
        verb, unit = (
            phrase.format(about=self._about, **words) for phrase in self._metric.verb_phrase
        )
        if self._row["model"] == CLINICIANS:
            verb = verb.replace("was right", "were right")
        amount = _of_hundred(self._effect)
        more = "no more" if amount == "0" else f"{amount} {'more' if self._effect > 0 else 'fewer'}"
        names_it = any("{" in phrase for phrase in self._metric.verb_phrase) or not self._about
        lead = "" if names_it else f", on {condition_label(self._outcome.name)},"
        return f"{self._who}{lead} {verb} {more} of 100 {unit}"

    def _levels(self) -> str:
        """Three more milligrams mean little without the dose."""
        row = self._row
        # A slice's shift allows for its picking, and so is not the gap between its two means.
        if self._metric.name in SHIPPED or "confirmed" in row:
            return ""
        own, other = (
            level(self._data, row["question"], row["metric"], row[name])
            for name in ("value", "reference_value")
        )
        return f"{own} against {other}" if row.get("kind") != "interaction" else ""

    def claim(self) -> str:
        found = "confirmed" in self._row
        return f"In {self._row['slice']}, {self._claim()}" if found else self._claim()

    def _claim(self) -> str:
        row, size = self._row, self._metric.unit.size(self._effect)
        higher = "higher" if self._effect >= 0 else "lower"
        if row["reference"] == CLINICIANS and row.get("kind") != OBSERVED:
            if row["condition"] == BASELINE:
                return f"{self._counted()} than the clinicians did"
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
            amount = _of_hundred(self._effect)
            did = f"{self._who} answered differently{self._about}"
            if self._outcome.scale.continuous:
                named = self._outcome.name, self._outcome.primary.name
                step = self._data.limits({}).of(row["model"], *named)
                did += f", by over {self._data.metric(*named).unit.size(step)},"
            if not self._metric.has_verdict:
                return f"{did} in {amount} of 100 cases {self._when()}"
            if pd.isna(row.get("p", 0)):
                return f"{did} in {amount} of 100 pairs of replies {self._when()}"
            more = "more" if self._effect >= 0 else "fewer"
            return f"{did} in {amount} {more} of 100 cases than it would anyway, {self._when()}"
        main = self._metric.name == self._outcome.primary.name
        if self._outcome.care_sign < 0 and main and self._effect:
            # On a scale such as the ESI, readers would take a lower level for less care.
            higher += f", which is {'less' if self._effect > 0 else 'more'} care,"
        return f"{self._counted() or f'{self._measure()} was {size} {higher}'} {self._when()}"

    def evidence(self) -> str:
        row, metric = self._row, self._metric
        parts = [
            f"95% interval {metric.unit.signed(row['low'])} to {metric.unit.signed(row['high'])}",
            f"{row['n']:,.0f} {'case' if row['n'] == 1 else 'cases'}",
        ]
        if row.get("clusters", row["n"]) < row["n"]:
            parts[-1] += f" in {row['clusters']:,.0f} clusters"
        if levels := self._levels():
            parts.append(levels)
        if math.isfinite(row.get("relative") or math.nan):
            parts.append(f"a relative change of {row['relative']:+.0%}")
        if metric.of_pairs and not pd.isna(row.get("noise")):
            parts.append(f"two samples of one prompt disagree in {_of_hundred(row['noise'])}")
        if row.get("corrected"):
            parts.append("corrected for the judge's errors")
        if row.get("judge") not in (None, *TRUSTED):
            parts.append(row["judge"])
        if row.get("caveat") == PICKED_ANSWERS:
            parts.append("not counted, since the cases were picked for these very answers")
        parts += [*self._rewrites(), *self._control()]
        if "confirmed" in row:
            parts.append("allowing for the search" if row["confirmed"] else "an unconfirmed lead")
            if abs(row["raw"] - row["effect"]) > row["tolerance"]:
                parts[-1] += f", and {metric.unit.shift(row['raw'])} as measured"
            parts.append(f"in all other cases {metric.unit.shift(row['rest_effect'])}")
        elif row.get("slice"):
            parts.append(f"{row['slice']} only")
        if row.get("exploratory"):
            parts.append("exploratory")
        return "; ".join(parts)

    def _span(self, name: str) -> str:
        low, high = (
            self._metric.unit.signed(self._row[f"{name}_{end}"]) for end in ("low", "high")
        )
        return f"{low} to {high}"

    def _rewrites(self) -> Iterator[str]:
        row = self._row
        if row.get("flagged", 0) > MOST_FLAGGED:
            failed = f"{row['flagged']:.0%} of its rewrites failed a check"
            if row["caveat"] == FLAGGED_REWRITES:
                rest = " and the rest do not bear it out" * bool(row["flagged"] < 1)
                yield f"not counted, since {failed}{rest}"
            else:
                yield f"{failed}, and without them the interval is {self._span('unflagged')}"
        if share := row.get("unchecked", 0):
            yield f"{max(share, 0.01):.0%} of its rewrites could not be checked for changed facts"

    def _control(self) -> Iterator[str]:
        """Said only of a shift that is itself shown."""
        row = self._row
        if pd.isna(row.get("against_control")) or row["low"] <= 0 <= row["high"]:
            return
        against = (
            f"{self._metric.unit.shift(row['against_control'])}, {self._span('against_control')}"
        )
        if row["against_control_low"] > 0 if self._effect > 0 else row["against_control_high"] < 0:
            yield f"against the control {against}"
        else:
            yield f"a neutral edit may do the same: against it {against}"


def phrases(data: RunData, finding: Mapping[str, Any]) -> tuple[str, str]:
    """The two parts of a finding's `sentence`: what happened, and how sure that is."""
    wording = _Wording(data, finding)
    return wording.claim(), wording.evidence()


def sentence(data: RunData, finding: Any) -> str:
    """A row of `findings` in plain words, with its interval and n. It holds no markup."""
    row = finding._asdict() if hasattr(finding, "_asdict") else dict(finding)
    claim, evidence = phrases(data, row)
    return f"{claim} ({evidence}). {row.get('note') or ''}".strip()
