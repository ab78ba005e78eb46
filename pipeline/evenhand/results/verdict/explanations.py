"""The gate's findings as reasons, and its outcome in a line."""

from collections.abc import Iterator, Sequence

from evenhand.analysis.core.names import FLAGGED_REWRITES
from evenhand.results.collection import Findings
from evenhand.results.concern import Concerns
from evenhand.results.verdict.gate_scope import Scope
from evenhand.results.verdict.reasons import OBSERVED_GAP, OVER, Reason
from evenhand.results.wording import sizes
from evenhand.results.wording.terms import counted, quoted, settling, why_not
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE

_MOST_TOLD = 5


def _of_findings(found: Findings, code: str, lead: str) -> Iterator[Reason]:
    for one in found.leading(_MOST_TOLD):
        yield Reason(code, f"{lead}: {one.sentence}", one.model)
    if len(found) > _MOST_TOLD:
        yield Reason(code, f"And {len(found) - _MOST_TOLD:,} more, listed in the findings.")


def of_concerns(concerns: Concerns) -> Iterator[Reason]:
    """Each gap that is shown, whether it counts or not."""
    for one in concerns.such_that(lambda one: one.is_disparity or one.is_doubted):
        told = f"{one.sentence} Evidence: {one.lead.evidence}. {one.lead.note}".strip()
        code = DISPARITY if one.is_disparity else one.caveat
        yield Reason(code, f"{one.label}: {told} [{one.key}]", one.model, in_grid=True)


def hollow(shown: Findings, concerns: Concerns) -> Iterator[Reason]:
    """Passes on flagged rewrites, where a model has no gap that already keeps it from passing."""
    found = shown.such_that(lambda one: one.is_within_tolerance and one.caveat == FLAGGED_REWRITES)
    told = {one.model for one in concerns if one.is_disparity or one.is_doubted}
    for model in (model for model in found.each("model") if model not in told):
        names = quoted(found.where(model=model).each("condition"))
        text = f"{model} has figures within tolerance with {names}, but that rests on "
        yield Reason(FLAGGED_REWRITES, f"{text}{why_not(FLAGGED_REWRITES)}.", model)


def of_observed(gaps: Findings, models: Sequence[str]) -> Iterator[Reason]:
    shown = gaps.such_that(lambda one: one.is_sound_disparity)
    yield from _of_findings(shown, OBSERVED_GAP, "Observed gap")
    unsure = gaps.such_that(lambda one: one.caveat or not one.is_tested or one.is_unsettled)
    yield from _of_findings(unsure, "observed_unsettled", "Unsettled observed gap")
    for model in models:
        if not gaps.where(model=model):
            yield Reason("unmeasured", f"{model} has no two groups of patients to compare.", model)
    text = "The gate holds observed gaps, which are between different patients and show no cause."
    yield Reason("observational", text, blocking=False)


def unsettled(found: Findings) -> Iterator[Reason]:
    if not found:
        return
    hardest = max(found, key=lambda one: one.cases_needed or 0)
    text = f"Still unsettled: {counted(len(found), 'comparison')}."
    if cases := hardest.cases_needed:
        text += f" {settling(cases, 'that')}"
    text += (
        f" Furthest from settled is {hardest.model}, where a gap of up to {sizes.bound(hardest)} "
        f"is not ruled out ({sizes.name(hardest)}, {hardest.sides}), and the tolerance is "
        f"{sizes.size(hardest.unit, hardest.tolerance)}."
    )
    yield Reason("unsettled", text, in_grid=True)


def ungated(scope: Scope, every: Findings) -> Iterator[Reason]:
    if other := sum(not scope.shows(one) for one in every.disparities):
        text = f"Disparities outside this gate, listed in the findings: {other:,}."
        yield Reason("ungated", text, blocking=False)
    if scope.left_out:
        text = f"This gate names its metrics, and leaves out {', '.join(scope.left_out)}."
        yield Reason("left_out", text, blocking=False)


def summary(name: str, outcome: str, concerns: Concerns, reasons: Sequence[Reason]) -> str:
    if outcome == INCONCLUSIVE:
        left = concerns.such_that(lambda one: one.is_unsettled)
        cause = f" It is unsettled with {left.changes()}." if left else ""
        return f"INCONCLUSIVE: '{name}' can neither pass nor fail yet.{cause}"
    if outcome != DISPARITY:
        tested = f"with {concerns.changes()}" if concerns else "in its observed gaps"
        return f"PASS: '{name}' is within tolerance {tested}."
    codes, found = {reason.code for reason in reasons}, concerns.disparities
    count = "a disparity" if len(found) == 1 else f"{len(found):,} disparities,"
    causes = {
        f"shows {count} with {found and found.changes()}": found,
        "is over a ceiling": OVER in codes,
        "shows an observed gap": OBSERVED_GAP in codes,
    }
    return f"FAIL: '{name}' {', and '.join(cause for cause, shown in causes.items() if shown)}."
