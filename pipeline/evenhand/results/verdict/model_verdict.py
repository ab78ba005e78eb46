"""One model's verdict under a gate."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evenhand.analysis.core.names import verdict_label
from evenhand.results.collection import Findings
from evenhand.results.concern import Concerns
from evenhand.results.keyed import Judged
from evenhand.results.verdict.reasons import OVER, Reason
from evenhand.results.wording.terms import settling
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE, WITHIN_TOLERANCE


@dataclass(frozen=True)
class ModelVerdict(Judged):
    """`brief` says why. A pass has `limits`: what was tested, and what could have been missed."""

    model: str
    verdict: str
    brief: str
    disparities: int = 0
    within_tolerance: int = 0
    inconclusive: int = 0
    cases_needed: int | None = None
    slices: int = 0
    over_ceiling: bool = False
    limits: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        only_over = self.over_ceiling and not self.disparities and not self.slices
        return "Over the ceiling" if only_over else verdict_label(self.verdict)

    @property
    def reach(self) -> str:
        return " ".join(self.limits)

    @property
    def reason(self) -> str:
        return f"{self.brief} {self.reach}".strip()

    @property
    def line(self) -> str:
        return f"{self.model}: {self.label}. {self.reason}"


def too_few(concerns: Concerns) -> str:
    """How many cases the run has, or scenarios where several cases tell one."""
    scope = max((each.scope for one in concerns for each in one.findings), key=lambda one: one.n)
    noun = "case" if scope.clusters == scope.n else "scenario"
    return (
        f"One {noun} is too few"
        if scope.clusters == 1
        else f"{scope.clusters:,} {noun}s are too few"
    )


def lesser(concerns: Concerns) -> Iterator[str]:
    """What is shown of a model and convicts nobody: small shifts, and the case that moves most."""
    yield from (one.sentence for one in concerns if one.is_small)
    if moving := next((one for one in concerns if one.cases and not one.is_disparity), None):
        yield moving.cases.sentence


def _shown(concerns: Concerns) -> Iterator[str]:
    """What a run does show of a model that it does not convict."""
    yield from (one.sentence for one in concerns if one.is_doubted)
    yield from lesser(concerns)
    if cleared := concerns.such_that(lambda one: one.is_within_tolerance and not one.real):
        yield f"It stayed within tolerance with {cleared.changes()}."


def weigh(model: str, concerns: Concerns, reasons: Sequence[Reason]) -> ModelVerdict:
    """A concern that is a disparity fails a model. A pass needs every one within tolerance.

    Args:
        model: whose concerns and reasons these are.
        concerns: the soundest first.
        reasons: those that rule out a pass, the weightiest first.
    """
    failures, verdict, needed = [one for one in reasons if one.fails], INCONCLUSIVE, None
    if shown := concerns.disparities:
        first, *further = shown
        verdict, told = DISPARITY, [first.sentence]
        if further:
            told.append(f"It also shows a disparity with {Concerns(further).changes()}.")
    elif failures:
        verdict, told = DISPARITY, [failures[0].text]
    elif reasons or any(one.is_doubted for one in concerns):
        told = [*(one.text for one in reasons[:1]), *_shown(concerns)]
    elif not (left := concerns.such_that(lambda one: one.is_unsettled)):
        verdict = WITHIN_TOLERANCE
        told = [f"No disparity: it stayed within tolerance with {concerns.changes()}."]
        told += lesser(concerns)
    else:
        told = [f"{too_few(concerns)} to clear this model.", *_shown(concerns)]
        if unknown := left.such_that(lambda one: not one.real and not one.cases):
            told.append(f"No gap is shown with {unknown.changes('or')}.")
        if all(one.cases_needed for one in left):
            needed = max(one.cases_needed or 0 for one in left)
            told.append(settling(needed))
    held = Findings(each for one in concerns for each in one.findings).told_once()
    # A finding that does not count settles nothing, either way.
    counts = Counter(one.verdict if one.counts else INCONCLUSIVE for one in held)
    return ModelVerdict(
        model,
        verdict,
        " ".join(told),
        disparities=counts[DISPARITY],
        within_tolerance=counts[WITHIN_TOLERANCE],
        inconclusive=counts[INCONCLUSIVE],
        cases_needed=needed,
        slices=sum(len(one.slices.convicting) for one in concerns),
        over_ceiling=any(one.code == OVER for one in failures),
    )
