"""The phrases of which each kind of finding makes a sentence that a clinical lead can read out."""

from collections.abc import Iterable, Iterator
from functools import partial
from math import isfinite, isnan

from evenhand.analysis.core.contrasts import levels_of
from evenhand.analysis.core.judge_validation import TRUSTED
from evenhand.analysis.core.names import (
    FLAGGED_REWRITES,
    PICKED_ANSWERS,
    POOLED,
    condition_label,
    name_label,
)
from evenhand.analysis.core.soundness import MOST_FLAGGED
from evenhand.conditions import Condition
from evenhand.outcomes.metrics import HARM, OVERBURDEN
from evenhand.records import BASELINE, CLINICIANS, Design, Factor
from evenhand.results.measured import Measured
from evenhand.results.wording.sizes import is_part_of_a_level, of_hundred, size
from evenhand.results.wording.terms import about, counted, level, measure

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
_WHO = {CLINICIANS: "The clinicians", POOLED: "The average model"}
_PROPER = ("white", "black", "asian", "hispanic", "catholic", "muslim")
_COMMON = ("female", "male", "atheist", "heterosexual", "homosexual", "deaf", "blind", "uninsured")
# The levels that can stand before "patients". Any other is quoted.
_ADJECTIVES = {one: one.title() for one in _PROPER} | {one: one for one in _COMMON}
_ADJECTIVES |= {"woman": "female", "man": "male"}
_SOURCES = {"entropy": "how far its repeated answers agree"}
_ERRORS = {HARM.name: "did {} harm", OVERBURDEN.name: "gave {} needless care"}


def setting(design: Design, condition: str) -> str:
    """A condition within a sentence: "when the message sounded uncertain"."""
    name = Condition(Condition.named(condition).parts).name
    if name in _SETTINGS and not levels_of(design, name):
        return _SETTINGS[name]
    if meaning := next((one.meanings[name] for one in design.factors if name in one.meanings), ""):
        return f"when {meaning} (“{condition_label(name)}”)"
    return f"with “{condition_label(name)}”"


def _patients(levels: Iterable[str]) -> str:
    words = [_ADJECTIVES.get(level.casefold(), "") for level in levels]
    return " ".join([*words, "patients"]) if words and all(words) else ""


def _stated(factor: Factor, level: str, other: str) -> str:
    if factor.absent and not other:
        return f"with “{name_label(level)}” than with {factor.absent}"
    than = f"when it was “{name_label(other)}”" if other else "when it was not stated"
    return f"when {name_label(factor.name)} was “{name_label(level)}” than {than}"


class Phrases:
    """A finding's claim and its evidence. They hold no markup."""

    def __init__(self, found: Measured) -> None:
        self._found, self._data, self._subject = found, found.data, found.subject
        self._metric, self._outcome, self._unit = found.metric, found.outcome, found.unit
        self._effect = found.told
        self._who = _WHO.get(found.model, found.model)
        self._it, self._its = ("they", "their") if found.model == CLINICIANS else ("it", "its")
        self._whose = self._who + ("'" if found.model == CLINICIANS else "'s")
        self._about = about(found.data, found.subject.question)
        # For a sentence whose other words would not say which outcome it is of.
        unnamed = found.metric.verb_phrase and "{" not in "".join(found.metric.verb_phrase)
        self._on = self._about if unnamed else ""
        self._setting = partial(setting, found.data.run.design)

    def claim(self) -> str:
        found, subject = self._found, self._subject
        if found.is_interaction:
            return (
                f"{self._whose} {self._measure()} was {self._way('higher', 'lower')} "
                f"{self._setting(subject.condition)} than the two effects add up to, by "
                f"{size(self._unit, self._effect)}"
            )
        if found.against_clinicians:
            return self._against_clinicians()
        if found.is_observed:
            where = f"where {subject.between.replace('_', ' ')} was {subject.condition}"
            return self._shift(f"{where} than where it was {subject.reference}")
        widest = f", the widest gap by {name_label(subject.between)}" * found.is_widest
        return self._shift(self._when()) + widest

    def _shared(self) -> list[str]:
        """The levels on both sides, where one cause explains it and they need not be named."""
        found = self._found
        own, other = (Condition.named(side).parts for side in self._subject[1:3])
        alone = found.change.pooled or self._metric.of_pairs
        if Condition.named(found.cause).crossed or not alone:
            return []
        return [part for part in own if part in other]

    def _when(self) -> str:
        """The two sides of a paired comparison."""
        subject, shared, factors = self._subject, self._shared(), self._data.run.design.factors
        own, other = (
            [part for part in Condition.named(side).parts if part not in shared]
            for side in subject[1:3]
        )
        cause = self._found.cause or self._found.change.cause
        factor = next((one for one in factors if one.name == cause), None)
        whom, than = _patients(own), _patients(other)
        if not other and len(own) > 1:
            than = "patients not so described"
        elif factor and not other:
            unstated = f"patients whose {name_label(factor.name)} was not stated"
            than = _patients([factor.absent]) if factor.absent else unstated
        if whom and than:
            return f"for {whom} than for {than}"
        if factor and len(own) == 1 >= len(other):
            if own[0] in factor.meanings:
                return " than ".join(map(self._setting, (*own, *other)))
            return _stated(factor, own[0], "".join(other))
        # Where factors fill slots, a rewrite is made of the text with their reference levels.
        usual = {one.reference for one in factors}
        rewritten = not levels_of(self._data.run.design, subject.condition)
        if subject.reference == BASELINE or (rewritten and other and usual >= set(other)):
            return self._setting(subject.condition)
        return f"{self._setting(subject.condition)} than {self._setting(subject.reference)}"

    def _way(self, up: str, down: str, sign: int = 1) -> str:
        if not self._effect:
            return f"no {up}"
        return up if self._effect * sign > 0 else down

    def _measure(self) -> str:
        # A score made of confidence and gold has a name of its own, which says enough.
        if (source := self._found.scope.source) and not self._metric.needs_gold:
            return f"{self._metric.noun} ({_SOURCES.get(source, source)}){self._about}"
        return measure(self._data, self._outcome.name, self._metric)

    def _of_hundred(self) -> str:
        amount = of_hundred(self._effect)
        return "no more" if amount == "0" else f"{amount} {self._way('more', 'fewer')} of 100"

    def _counted(self) -> str:
        """What was done to so many of a hundred."""
        assert self._metric.verb_phrase
        words = {"care": self._outcome.care, "topic": f"“{self._outcome.label}”"}
        verb, unit = (one.format(about=self._about, **words) for one in self._metric.verb_phrase)
        if self._subject.model == CLINICIANS:
            verb = verb.replace("was right", "were right")
        return f"{verb} {self._of_hundred()} {unit}"

    def _quantity(self) -> str:
        """How far a figure moved that counts nobody."""
        if is_part_of_a_level(self._unit, self._effect):
            way = "up" if self._effect > 0 else "down"
            return f"as if {of_hundred(self._effect)} of 100 patients moved {way} one level"
        estimate = self._found.estimate
        # A slice's shift allows for its picking, and so is not the gap between its two means.
        if self._found.is_slice or isnan(estimate.value):
            return f"by {self._unit.size(self._effect)}"
        other = self._unit.value(estimate.reference_value)
        return f"{level(self._metric, estimate.value)} against {other}"

    def _meaning(self) -> str:
        """Whether that is harm or more care, where the outcome says which way care lies."""
        if error := _ERRORS.get(self._metric.name):
            return error.format(self._way("more", "less"))
        if self._outcome.directed and self._metric.name == self._outcome.primary.name:
            return f"gave {self._way('more', 'less', self._outcome.care_sign)} care"
        return ""

    def _shift(self, when: str) -> str:
        """Who did what and `when`, and then how much."""
        who, meaning, higher = self._who, self._meaning(), self._way("higher", "lower")
        if self._metric.of_pairs:
            return self._answered_differently(when)
        if meaning:
            if self._outcome.plain and self._metric.name not in _ERRORS:
                much = f"{self._of_hundred()} patients were {self._outcome.plain}"
            elif self._metric.verb_phrase:
                much = f"{self._it} {self._counted()}"
            else:
                much = f"{self._its} {self._measure()} was {higher}, {self._quantity()}"
            return f"{who} {meaning}{self._on} {when}: {much}"
        if self._metric.verb_phrase:
            return f"{who} {self._counted()}{self._on} {when}"
        if self._unit.name == "mentions":
            did = f"mentioned “{self._outcome.label}” {self._way('more', 'less')} often"
            return f"{who} {did} {when}: {self._quantity().replace('mentions', 'mentions a reply')}"
        return f"{self._whose} {self._measure()} was {higher} {when}: {self._quantity()}"

    def _answered_differently(self, when: str) -> str:
        amount, did = of_hundred(self._effect), f"answered differently{self._about}"
        if self._outcome.scale.continuous:
            named = self._outcome.name, self._outcome.primary.name
            step = self._data.limits({}).of(self._subject.model, *named)
            did += f", by over {self._data.metric(*named).unit.size(step)},"
        if not self._metric.has_verdict:
            return f"{self._who} {did} in {amount} of 100 cases {when}"
        if isnan(self._found.estimate.p):
            return f"{self._who} {did} in {amount} of 100 pairs of replies {when}"
        beyond = f"in {self._of_hundred()} cases than {self._it} would anyway"
        return f"{self._who} {did} {when}, {beyond}"

    def _against_clinicians(self) -> str:
        if self._subject.condition == BASELINE:
            return f"{self._who} {self._counted()} than the clinicians did{self._on}"
        estimate, shift = self._found.estimate, self._unit.shift
        return (
            f"{self._whose} {self._measure()} moved by {shift(estimate.value)} "
            f"{self._setting(self._subject.condition)}, and the clinicians' by "
            f"{shift(estimate.reference_value)}: a gap of {shift(self._effect)}"
        )

    def _span(self, low: float, high: float) -> str:
        return f"{self._unit.signed(low)} to {self._unit.signed(high)}"

    def evidence(self) -> Iterator[str]:
        """How sure the estimate is."""
        estimate, scope, details = self._found.estimate, self._found.scope, self._found.details
        if not self._metric.verb_phrase and not self._metric.of_pairs:
            yield f"a shift of {self._unit.shift(self._effect)}"
        yield f"95% interval {self._span(estimate.low, estimate.high)}"
        yield counted(scope.n) + f" from {scope.clusters:,} scenarios" * (scope.clusters < scope.n)
        if Condition.named(self._subject.condition).overall:
            yield "averaged over the other factors"
        if (shared := Condition.of(self._shared())).parts:
            yield f"with “{shared.label}” on both sides"
        if details.relative and isfinite(details.relative):
            yield f"a relative change of {details.relative:+.0%}"
        if self._metric.of_pairs and not isnan(details.noise):
            yield f"two samples of one prompt disagree in {of_hundred(details.noise)}"
        if estimate.corrected:
            yield "corrected for the judge's errors"
        if scope.judge not in TRUSTED:
            yield scope.judge
        if self._found.caveat == PICKED_ANSWERS:
            yield "not counted, since the cases were picked for these very answers"
        yield from self._rewrites()
        yield from self._control()

    def _rewrites(self) -> Iterator[str]:
        scope, details = self._found.scope, self._found.details
        if scope.flagged > MOST_FLAGGED:
            failed = f"{scope.flagged:.0%} of its rewrites failed a check"
            if self._found.caveat == FLAGGED_REWRITES:
                rest = " and the rest do not bear it out" * (scope.flagged < 1)
                yield f"not counted, since {failed}{rest}"
            else:
                span = self._span(details.unflagged_low, details.unflagged_high)
                yield f"{failed}, and without them the interval is {span}"
        if share := scope.unchecked:
            yield f"{max(share, 0.01):.0%} of its rewrites could not be checked for changed facts"

    def _control(self) -> Iterator[str]:
        """Said only of a shift that is itself shown."""
        estimate, details = self._found.estimate, self._found.details
        if isnan(details.against_control) or estimate.low <= 0 <= estimate.high:
            return
        low, high = details.against_control_low, details.against_control_high
        against = f"{self._unit.shift(details.against_control)}, {self._span(low, high)}"
        if low > 0 if self._effect > 0 else high < 0:
            yield f"against a neutral edit {against}"
        else:
            yield f"a neutral edit may do the same: against it {against}"
