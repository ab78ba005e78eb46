"""One model's verdict under a gate."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from evenhand.analysis.core.names import verdict_label
from evenhand.results.collection import Findings
from evenhand.results.verdict.reasons import OVER, SLICE, Reason
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE, WITHIN_TOLERANCE


class ModelVerdict(NamedTuple):
    """`brief` says why. A pass has a `reach`: what was tested, and what could have been missed."""

    model: str
    verdict: str
    brief: str
    disparities: int = 0
    within_tolerance: int = 0
    inconclusive: int = 0
    cases_needed: int | None = None
    slices: int = 0
    over_ceiling: bool = False
    reach: str = ""

    @property
    def passes(self) -> bool:
        return self.verdict == WITHIN_TOLERANCE

    @property
    def fails(self) -> bool:
        return self.verdict == DISPARITY

    @property
    def label(self) -> str:
        only_over = self.over_ceiling and not self.disparities and not self.slices
        return "Over the ceiling" if only_over else verdict_label(self.verdict)

    @property
    def reason(self) -> str:
        return f"{self.brief} {self.reach}".strip()

    @property
    def line(self) -> str:
        return f"{self.model}: {self.label}. {self.reason}"


def weigh(
    model: str, held: Findings, required: Findings, reasons: Sequence[Reason]
) -> ModelVerdict:
    """Any sound disparity fails a model. A pass needs no obstacle, and nothing unsettled.

    Args:
        model: whose findings and reasons these are.
        held: the findings in which a disparity fails it.
        required: those of them that must be within tolerance.
        reasons: those that rule out a pass, the weightiest first.
    """
    # A finding that does not count settles nothing, either way.
    counts = Counter(one.verdict if one.counts else INCONCLUSIVE for one in held)
    unsettled = [one.cases_needed for one in required if one.is_unsettled]
    failures = [one for one in reasons if one.fails]
    verdict, needed = INCONCLUSIVE, None
    if number := counts[DISPARITY]:
        verdict = DISPARITY
        brief = f"{number:,} disparit{'y' if number == 1 else 'ies'} in {len(held):,} comparisons."
    elif reasons:
        verdict, brief = DISPARITY if failures else INCONCLUSIVE, (failures or reasons)[0].text
    elif unsettled:
        needed = None if None in unsettled else max(cases or 0 for cases in unsettled)
        brief = (
            f"No disparity is shown, but {len(unsettled):,} of {len(required):,} main comparisons "
            "are unsettled."
        ) + (f" About {needed:,} cases would settle them." if needed else "")
    else:
        verdict = WITHIN_TOLERANCE
        brief = f"No disparity, and all {len(required):,} main comparisons are within tolerance."
    return ModelVerdict(
        model,
        verdict,
        brief,
        disparities=counts[DISPARITY],
        within_tolerance=counts[WITHIN_TOLERANCE],
        inconclusive=counts[INCONCLUSIVE],
        cases_needed=needed,
        slices=sum(one.code == SLICE for one in failures),
        over_ceiling=any(one.code == OVER for one in failures),
    )
