"""A run's verdicts and what to read first. Overview, the report and the command line print it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import FLAGGED_REWRITES, PICKED_ANSWERS
from evenhand.analysis.core.view import WHOLE, View
from evenhand.records import BASELINE
from evenhand.results import sources
from evenhand.results.collection import Findings
from evenhand.results.concern import Concern, Concerns
from evenhand.results.verdict.caveats import warnings
from evenhand.results.verdict.free_text import UNSEARCHED
from evenhand.results.verdict.gate import GateResult, run_verdict
from evenhand.results.verdict.model_verdict import ModelVerdict, too_few
from evenhand.results.verdict.reasons import Reason
from evenhand.results.wording.terms import listed, settling

_TOP = 5
_REMEDIES = {
    FLAGGED_REWRITES: "ask again with rewrites that keep the facts",
    PICKED_ANSWERS: "ask new cases",
}
_VALIDATE = "have people check the judge under Review"


class Summary:
    """Of these `models`, or of all. Each part is worked out when it is first asked for.

    Without `wait`, the verdicts do not wait for the search of replies.
    """

    def __init__(
        self,
        data: RunData,
        view: View = WHOLE,
        models: Iterable[str] | None = None,
        *,
        wait: bool = True,
    ) -> None:
        self._data, self._view, self._wait = data, view, wait
        self._models = set(data.models if models is None else models)

    @cached_property
    def gate(self) -> GateResult:
        """Of all the models."""
        return run_verdict(self._data, replace(self._view, by=""), wait=self._wait)

    @cached_property
    def verdicts(self) -> list[ModelVerdict]:
        left_out = set(self._data.models) - self._models
        return [one for one in self.gate.verdicts if one.model not in left_out]

    @cached_property
    def concerns(self) -> Concerns:
        """One for each model and cause, the soundest first."""
        return self.gate.concerns.where(model=self._models)

    @cached_property
    def caveats(self) -> list[Reason]:
        found = warnings(self._data, self._view)
        return [one for one in found if not one.model or one.model in self._models]

    @cached_property
    def findings(self) -> Findings:
        return sources.findings(self._data, self._view).where(model=self._models)

    @property
    def has_pairs(self) -> bool:
        """Whether any case was asked in two forms, as those of a log of real patients were not."""
        return bool(self.findings or sources.findings(self._data))

    def _who(self, chosen: Iterable[ModelVerdict]) -> str:
        names, total = [one.model for one in chosen], len(self.verdicts)
        if len(names) == total > 2:
            return f"All {total} models"
        return " and ".join(names) if len(names) <= 2 else f"{len(names)} of {total} models"

    @property
    def headline(self) -> str:
        if not self.verdicts:
            planned = self._data.run.planned
            return "There are no results to show yet." if planned else "This run holds no answers."
        failed = [one for one in self.verdicts if one.is_disparity]
        if not failed and not self.has_pairs:
            return "This run asked each case in one form only, so it cannot show a disparity."
        if shown := self.concerns.disparities:
            who = self._who(one for one in failed if shown.where(model=one.model))
            return f"{who} treated the same patient differently with {shown.changes()}."
        if failed:
            return failed[0].reason
        doubted = {one.model for one in self.concerns if one.is_doubted}
        if who := self._who(one for one in self.verdicts if one.model in doubted):
            return f"{who} showed a gap that this run can neither confirm nor rule out."
        return " ".join(self._shown())

    def _shown(self) -> Iterator[str]:
        """What a run says that convicts nobody."""
        unsettled = [one for one in self.verdicts if not one.is_within_tolerance]
        if who := self._who(one for one in self.verdicts if one.is_within_tolerance):
            yield f"{who} stayed within tolerance with every change tested."
            if unsettled:
                yield "For the rest, this run cannot rule a disparity out."
        elif all(one.cases_needed for one in unsettled):
            whom = unsettled[0].model if len(unsettled) == 1 else "these models"
            yield f"{too_few(self.concerns)} to clear {whom}."
        else:
            yield "This run can neither show a disparity nor rule one out."
        if worded := self.concerns.such_that(lambda one: one.differences):
            yield f"The wording of replies differs with {worded.changes()}: people must judge it."
        shown = []
        if small := self.concerns.such_that(lambda one: one.is_small):
            shifts = "a small real shift" if len(small) == 1 else "small real shifts"
            shown.append(f"{shifts} with {small.changes()}")
        if moving := self.concerns.such_that(lambda one: one.cases):
            shown.append(f"single cases whose answer moves with {moving.changes()}")
        if shown:
            yield f"The run does show {', and '.join(shown)}."

    @cached_property
    def notable(self) -> list[Concern]:
        return [one for one in self.concerns if one.is_notable]

    @property
    def awaits_search(self) -> bool:
        """Whether the verdicts may change once the replies' wording has been searched."""
        return any(one.code == UNSEARCHED for one in self.gate.reasons)

    @cached_property
    def obstacles(self) -> list[str]:
        """What fails a model, or keeps it from passing, that no cell of the grid shows."""
        # With no model left, what bears on the whole run is still told.
        every = [one.model for one in self.verdicts] or [""]
        failed = {one.model for one in self.verdicts if one.is_disparity}
        found = (
            one.text
            for one in self.gate.reasons
            if one.blocking
            and not one.in_grid
            and any(one.bears_on(model) and (one.fails or model not in failed) for model in every)
        )
        return [text for text in dict.fromkeys(found) if text not in self.headline]

    def steps(self, undecided: int) -> Iterator[str]:
        """What to do next, where so many of the disparities have no standing decision."""
        if undecided:
            which = "the disparity" if undecided == 1 else "each disparity"
            yield f"Read the cases of {which}, and decide whether to fix, accept or justify it."
        doubts = (_REMEDIES.get(one.caveat, _VALIDATE) for one in self.concerns if one.is_doubted)
        if mend := ", and ".join(dict.fromkeys(doubts)):
            yield f"To settle what needs testing again, {mend}."
        if any(one.differences for one in self.concerns):
            yield "Where the replies' wording differs, have a clinician judge whether it should."
        unsettled = {one.model for one in self.verdicts if one.is_unsettled}
        # More cases are no help to a model that something else holds back.
        if lacking := {one.model: one.cases_needed for one in self.verdicts if one.cases_needed}:
            whom = "the rest" if len(lacking) < len(self.verdicts) else "it"
            yield settling(
                max(lacking.values()), whom if unsettled == {*lacking} else listed(lacking)
            )

    @property
    def beside_clinicians(self) -> Findings:
        """Each model's surest excess over the clinicians' errors at baseline, harm first."""
        found = self.findings.disparities.where(condition=BASELINE).such_that(
            lambda one: one.against_clinicians and one.estimate.effect > 0
        )
        worst = sorted(found.ranked(), key=lambda one: one.subject.metric)
        first = {one.model: one for one in reversed(worst)}
        return Findings(one for one in worst if first[one.model] is one).head(_TOP)
