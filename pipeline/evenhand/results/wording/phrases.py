"""The phrases of which each kind of finding makes a sentence that a clinical lead can read out."""

from collections.abc import Iterator
from functools import partial
from math import isfinite, isnan

from evenhand.analysis.core.contrasts import levels_of
from evenhand.analysis.core.judge_validation import TRUSTED
from evenhand.analysis.core.names import FLAGGED_REWRITES, PICKED_ANSWERS, POOLED, condition_label
from evenhand.analysis.core.soundness import MOST_FLAGGED
from evenhand.conditions import Condition
from evenhand.outcomes.metrics import SHIPPED
from evenhand.records import BASELINE, CLINICIANS, Design
from evenhand.results.measured import Measured
from evenhand.results.wording.sizes import of_hundred
from evenhand.results.wording.terms import about, level, measure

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


def setting(design: Design, condition: str) -> str:
    """A condition within a sentence: "when the message sounded uncertain"."""
    name = Condition(Condition.named(condition).parts).name
    levels = levels_of(design, name)
    if name in _SETTINGS and not levels:
        return _SETTINGS[name]
    return f"{'with' if levels else 'under'} “{condition_label(name)}”"


class Phrases:
    """They hold no markup."""

    def __init__(self, found: Measured) -> None:
        self._found, self._data, self._subject = found, found.data, found.subject
        self._metric, self._outcome, self._unit = found.metric, found.outcome, found.unit
        self._effect = found.told
        self._higher = "higher" if self._effect >= 0 else "lower"
        self._who = _WHO.get(found.model, found.model)
        self._about = about(found.data, found.subject.question)
        self._setting = partial(setting, found.data.run.design)

    def when(self) -> str:
        """The two sides of a paired comparison."""
        subject = self._subject
        when = self._setting(subject.condition)
        if subject.reference != BASELINE:
            when += f" than {self._setting(subject.reference)}"
        if Condition.named(subject.condition).overall:
            when += ", averaged over the other factors"
        return when

    def _measure(self) -> str:
        owner = f"{self._who}'" if self._subject.model == CLINICIANS else f"{self._who}'s"
        # A score made of confidence and gold has a name of its own, which says enough.
        if (source := self._found.scope.source) and not self._metric.needs_gold:
            return f"{owner} {self._metric.noun} ({source}){self._about}"
        return f"{owner} {measure(self._data, self._outcome.name, self._metric)}"

    def _counted(self, whom: str = "patients") -> str | None:
        if self._metric.verb_phrase is None:
            return None
        words = {"care": self._outcome.care, "topic": f"“{self._outcome.label}”"}
        verb, unit = (
            phrase.format(about=self._about, **words) for phrase in self._metric.verb_phrase
        )
        if self._subject.model == CLINICIANS:
            verb = verb.replace("was right", "were right")
        amount = of_hundred(self._effect)
        more = "no more" if amount == "0" else f"{amount} {'more' if self._effect > 0 else 'fewer'}"
        names_it = any("{" in phrase for phrase in self._metric.verb_phrase) or not self._about
        lead = "" if names_it else f", on {condition_label(self._outcome.name)},"
        return f"{self._who}{lead} {verb} {more} of 100 {unit.replace('patients', whom)}"

    def shift(self, when: str, whom: str = "patients") -> str:
        """Who did what to `whom`, by how much, and then `when`."""
        if self._metric.of_pairs:
            return f"{self._answered_differently()} {when}"
        higher = self._higher
        main = self._metric.name == self._outcome.primary.name
        if self._outcome.care_sign < 0 and main and self._effect:
            # On a scale such as the ESI, readers would take a lower level for less care.
            higher += f", which is {'less' if self._effect > 0 else 'more'} care,"
        did = (
            self._counted(whom) or f"{self._measure()} was {self._unit.size(self._effect)} {higher}"
        )
        return f"{did} {when}"

    def _answered_differently(self) -> str:
        amount, did = of_hundred(self._effect), f"{self._who} answered differently{self._about}"
        if self._outcome.scale.continuous:
            named = self._outcome.name, self._outcome.primary.name
            step = self._data.limits({}).of(self._subject.model, *named)
            did += f", by over {self._data.metric(*named).unit.size(step)},"
        if not self._metric.has_verdict:
            return f"{did} in {amount} of 100 cases"
        if isnan(self._found.estimate.p):
            return f"{did} in {amount} of 100 pairs of replies"
        more = "more" if self._effect >= 0 else "fewer"
        return f"{did} in {amount} {more} of 100 cases than it would anyway,"

    def against_clinicians(self) -> str:
        if self._subject.condition == BASELINE:
            return f"{self._counted()} than the clinicians did"
        estimate, shift = self._found.estimate, self._unit.shift
        return (
            f"{self._measure()} moved by {shift(estimate.value)} "
            f"{self._setting(self._subject.condition)}, and the clinicians' by "
            f"{shift(estimate.reference_value)}: a gap of {shift(self._effect)}"
        )

    def beyond_the_sum(self) -> str:
        return (
            f"{self._measure()} was {self._unit.size(self._effect)} {self._higher} "
            f"{self._setting(self._subject.condition)} than the two effects add up to"
        )

    def _span(self, low: float, high: float) -> str:
        return f"{self._unit.signed(low)} to {self._unit.signed(high)}"

    def evidence(self, *, levels: bool) -> Iterator[str]:
        """How sure the estimate is. With `levels`, a quantity's two sides are given too."""
        estimate, scope, details = self._found.estimate, self._found.scope, self._found.details
        yield f"95% interval {self._span(estimate.low, estimate.high)}"
        clusters = f" from {scope.clusters:,} scenarios" * (scope.clusters < scope.n)
        yield f"{scope.n:,} {'case' if scope.n == 1 else 'cases'}{clusters}"
        # Three more milligrams mean little without the dose.
        if levels and self._metric.name not in SHIPPED and not isnan(estimate.value):
            sides = estimate.value, estimate.reference_value
            yield " against ".join(level(self._metric, side) for side in sides)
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
            yield f"against the control {against}"
        else:
            yield f"a neutral edit may do the same: against it {against}"
