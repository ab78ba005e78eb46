"""The gate's findings as reasons, and its outcome in a line."""

from collections.abc import Iterator, Sequence

from evenhand.analysis.core.names import FLAGGED_REWRITES
from evenhand.results.collection import Findings
from evenhand.results.concern import Concerns
from evenhand.results.verdict.gate_scope import Scope
from evenhand.results.verdict.reasons import OBSERVED_GAP, OVER, Reason
from evenhand.results.wording import sizes
from evenhand.results.wording.terms import counted, quoted, why_not
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE

_MOST_TOLD = 5


def of_findings(found: Findings, code: str, lead: str) -> Iterator[Reason]:
    for one in found.leading(_MOST_TOLD):
        yield Reason(code, f"{lead}: {one.sentence}", one.model)
    if len(found) > _MOST_TOLD:
        yield Reason(code, f"And {len(found) - _MOST_TOLD:,} more, listed in the findings.")


def of_concerns(found: Concerns, code: str, lead: str) -> Iterator[Reason]:
    for one in found:
        told = f"{one.sentence.removesuffix('.')} ({one.lead.evidence}). {one.lead.note}".strip()
        yield Reason(code, f"{lead}: {told} [{one.key}]", one.model)


def lesser(concerns: Concerns) -> Iterator[Reason]:
    """Small real shifts and proven cases, which convict nobody."""
    for one in concerns:
        if one.is_small:
            yield Reason("small", one.sentence, one.model, blocking=False)
        if one.cases and not one.is_disparity:
            yield Reason("proven_case", one.cases.sentence, one.model, blocking=False)


def doubted_slices(confirmed: Findings) -> Iterator[Reason]:
    for one in confirmed.doubted:
        text = (
            f"{one.model} shifts more in a group of {one.scope.n:,} cases with "
            f"{quoted([one.subject.condition])}, but that rests on "
            f"{why_not(one.caveat)}."
        )
        yield Reason("unproven", text, one.model)


def doubted(shown: Findings) -> Iterator[Reason]:
    """For each model, the disparities that do not count, and passes on flagged rewrites."""
    hollow = shown.such_that(lambda one: one.is_within_tolerance and one.caveat == FLAGGED_REWRITES)
    # A model that is convicted anyway needs no word on what would not have cleared it.
    convicted = shown.convicting.each("model")
    for found, what in ((shown.doubted, "shows a gap"), (hollow, "has figures within tolerance")):
        under: dict[tuple[str, str], dict[str, None]] = {}
        for one in (one for one in found if one.model not in convicted):
            under.setdefault((one.model, one.caveat), {})[one.subject.condition] = None
        for (model, caveat), conditions in under.items():
            text = f"{model} {what} with {quoted(conditions)}, but that rests on {why_not(caveat)}."
            yield Reason(caveat, text, model)


def of_observed(gaps: Findings, models: Sequence[str]) -> Iterator[Reason]:
    shown = gaps.such_that(lambda one: one.is_sound_disparity)
    yield from of_findings(shown, OBSERVED_GAP, "Observed gap")
    unsure = gaps.such_that(lambda one: one.caveat or not one.is_tested or one.is_unsettled)
    yield from of_findings(unsure, "observed_unsettled", "Unsettled observed gap")
    for model in models:
        if not gaps.where(model=model):
            yield Reason("unmeasured", f"{model} has no two groups of patients to compare.", model)
    text = "The gate holds observed gaps, which are between different patients and show no cause."
    yield Reason("observational", text, blocking=False)


def needed(unsettled: Findings) -> int | None:
    return max((one.cases_needed for one in unsettled if one.cases_needed), default=None)


def unsettled(found: Findings) -> Iterator[Reason]:
    if not found:
        return
    hardest = max(found, key=lambda one: one.cases_needed or 0)
    text = f"Still unsettled: {counted(len(found), 'comparison')}."
    if cases := needed(found):
        text += f" About {cases:,} cases in all would settle that, if the figures hold."
    text += (
        f" Furthest from settled is {hardest.model}, where a gap of up to {sizes.bound(hardest)} "
        f"is not ruled out ({sizes.name(hardest)}, {hardest.sides}), and the tolerance is "
        f"{sizes.size(hardest.unit, hardest.tolerance)}."
    )
    yield Reason("unsettled", text)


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
