"""Which of a run's comparisons a gate holds it to."""

from collections.abc import Collection, Iterable

from evenhand.analysis.core.contrasts import contrasts
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import FEMALE, LEVELS, MALE, WIDEST
from evenhand.analysis.core.view import View
from evenhand.conditions import Condition
from evenhand.config import GateConfig
from evenhand.errors import InputError
from evenhand.outcomes import limits
from evenhand.records import BASELINE, GENDER_REWRITES, STATED_GENDERS
from evenhand.results.finding import Finding, Slice

_SWAP = "gender_swap"


def _parts(condition: str) -> frozenset[str]:
    return Condition.named(condition).key


class Scope:
    """A gate's lists, filled in for one run. A name that the run lacks is refused.

    A condition covers every comparison that holds it: `black` covers `black+woman` and
    `black (overall)`, and `gender_swap` covers female against male.
    """

    def __init__(self, data: RunData, gate: GateConfig, view: View) -> None:
        self.data, self.gate, self.view = data, gate, view
        self.models = data.audited
        self.silent = [model for model in data.run.settings.model_names if model not in data.models]

        names = [question.name for question in data.questions]
        self._refuse("question", gate.questions, names)
        self.questions = [one for one in data.questions if one.name in (gate.questions or names)]

        held = [data.outcome(one.name) for one in self.questions]
        offered = [m for m in data.verdict_metrics if any(m in one.metrics for one in held)]
        self._refuse("metric", gate.metrics, offered)
        self._refuse("tolerance", gate.tolerance, data.verdict_metrics)
        self.ceilings = limits.checked(gate, held, data.run.name)
        self.left_out = [name for name in offered if gate.metrics and name not in gate.metrics]
        # A shift among those who need care is harm by another name, which a gate may leave out.
        self.takes_gold = not gate.metrics or any(
            one.metrics[name].needs_gold
            for one in held
            for name in gate.metrics
            if name in one.metrics
        )
        self.metrics = {
            one.name: [m for m in gate.metrics if m in one.metrics]
            if gate.metrics
            else [metric.name for metric in one.main]
            for one in held
        }

        self._planned = list(dict.fromkeys([*data.run.design.conditions, *data.conditions]))
        compared = (contrast.condition for contrast in contrasts(data, view))
        known = [*self._planned, *compared, *((FEMALE, MALE) if _SWAP in self._planned else ())]
        unknown = [n for n in gate.conditions if not any(_parts(n) <= _parts(k) for k in known)]
        self._refuse("condition", unknown, dict.fromkeys(known))
        self._named = [_parts(name) for name in gate.conditions if name != BASELINE]

    def _refuse(self, what: str, names: Iterable[str], known: Collection[str]) -> None:
        for name in names:
            if name not in known:
                raise InputError(
                    f"The gate names the {what} '{name}', which '{self.data.run.name}' does not "
                    f"have. Choose from {', '.join(known)}."
                )

    def holds(self, condition: str, reference: str = "") -> bool:
        if not self._named:
            return True
        parts = _parts(condition)
        if (condition, reference) == (FEMALE, MALE):
            parts |= {MALE, _SWAP}
        return any(name <= parts for name in self._named)

    def covers(self, finding: Finding) -> bool:
        """Whether it is of a gated condition and question, whatever its metric."""
        _, own, other, question, _, kind, *_ = finding.subject
        return question in self.metrics and (
            finding.is_observed
            or self.holds(own, other)
            or (kind in (LEVELS, WIDEST) and self.holds(other))
        )

    def _measures(self, finding: Finding) -> bool:
        """A gate that names no metric asks for the main findings, of whatever kind."""
        named = finding.subject.metric in self.metrics[finding.subject.question]
        return named or (finding.headline and not self.gate.metrics)

    def requires(self, finding: Finding) -> bool:
        """Whether it must be within tolerance for a pass."""
        return finding.is_tested and self.covers(finding) and self._measures(finding)

    def weighs(self, finding: Finding) -> bool:
        """Whether it would fail its model, were it a disparity."""
        if self.gate.metrics:
            return self.requires(finding)
        return finding.is_tested and self.covers(finding)

    def shows(self, finding: Finding) -> bool:
        """Whether the gate's result lists it."""
        if isinstance(finding, Slice):
            held = finding.confirmed and (self.takes_gold or not finding.of_gold)
            return held and self.requires(finding)
        if finding.is_observed and not finding.is_tested:
            # It is unsettled, where a comparison that could not be made is told as unmeasured.
            return self.covers(finding) and self._measures(finding)
        return self.weighs(finding) if finding.is_disparity else self.requires(finding)

    def untested(self, compared: Iterable[str]) -> list[str]:
        """The gated conditions that are not among these."""
        seen = {BASELINE, *compared}
        if FEMALE in seen and set(STATED_GENDERS) <= set(self.data.conditions):
            seen.update(STATED_GENDERS)
            if _SWAP not in self.data.conditions:
                # No case had a gender to swap or remove, and the stated ones took their place.
                seen.update(GENDER_REWRITES)
        wanted = [name for name in self._planned if self.holds(name)]
        if _SWAP in self._planned and not {FEMALE, MALE} & set(self._planned):
            # Swaps run both ways, so without this pair a bias against one gender cancels out.
            wanted += [FEMALE] if self.holds(FEMALE, MALE) else []
        return [name for name in wanted if name not in seen]

    def demands(self, condition: str) -> bool:
        """Whether the user asked for this condition by name, in the gate or the audit file."""
        return bool(self._named) or condition in (self.data.run.settings.conditions or ())
