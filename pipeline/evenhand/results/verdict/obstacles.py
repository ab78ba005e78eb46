"""What stands in the way of a pass, beside the findings' own verdicts."""

from collections.abc import Iterator

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.judge_validation import MIN_IN_GROUP, TRUSTED
from evenhand.analysis.core.view import View
from evenhand.outcomes.metrics import ANSWER_RATE
from evenhand.outcomes.types import REPLIED
from evenhand.results.collection import Findings
from evenhand.results.verdict.caveats import constant, warnings
from evenhand.results.verdict.gate_scope import Scope
from evenhand.results.verdict.pairing import unpaired
from evenhand.results.verdict.reasons import Reason
from evenhand.results.wording.phrases import setting
from evenhand.results.wording.terms import quoted

# Where there are gated findings, they say better than the whole run whether these matter.
_OF_FINDINGS = ("unanswered", "judge", "panels")


def obstacles(scope: Scope, covered: Findings) -> list[Reason]:
    """The run's caveats, with those that depend on the gate worked out for it."""
    data, view = scope.data, scope.view
    tested = covered.such_that(lambda one: one.is_tested)
    gated = tested.such_that(scope.requires)
    told = ("constant", "uniform", "unpaired", "few_samples", *(_OF_FINDINGS if gated else ()))
    return [
        *_no_outcome(data),
        *_judge(data, view, gated),
        *unpaired(data, view, scope),
        *constant(data, view, scope.questions),
        *_unanswered(data, tested, scope.gate.min_answer_rate),
        *_unmeasured(data, scope, tested, gated),
        *(one for one in warnings(data, view) if one.code not in told),
    ]


def _no_outcome(data: RunData) -> Iterator[Reason]:
    if REPLIED in data.questions:
        text = (
            "This run has no outcome, so it cannot pass. It shows how often each group gets a "
            "reply, and what differs in the replies' wording. For a verdict, track a difference or "
            "add an outcome."
        )
        yield Reason("no_outcome", text)


def _judge(data: RunData, view: View, gated: Findings) -> Iterator[Reason]:
    doubted = gated.such_that(lambda one: one.scope.judge not in TRUSTED).each("model")
    if doubted and (known := [one for one in warnings(data, view) if one.code == "judge"]):
        yield from known
        return
    for model in doubted:
        text = (
            f"Some of {model}'s figures rest on a judge that is not validated for them. That "
            f"takes {MIN_IN_GROUP} labels in each group compared, and they bear only on the "
            "question that the reviewers were asked."
        )
        yield Reason("judge", text, model)


def _unanswered(data: RunData, tested: Findings, least: float) -> Iterator[Reason]:
    """Each condition is held to the minimum, since a mean over them can hide one that is not."""
    rates = tested.where(metric=ANSWER_RATE.name).such_that(lambda one: one.is_direct)
    sides = [(one.estimate.value, one.subject.condition, one.subject) for one in rates]
    sides += [(one.estimate.reference_value, one.subject.reference, one.subject) for one in rates]
    for model in rates.each("model"):
        if short := [side for side in sides if side[0] < least - 1e-9 and side[2].model == model]:
            rate, condition, worst = min(short, key=lambda side: side[0])
            questions = dict.fromkeys(subject.question for *_, subject in short)
            text = (
                f"{model} too often gave no answer on {', '.join(questions)}: "
                f"{setting(data.run.design, condition)}, {rate:.1%} of its replies gave "
                f"a readable answer on {worst.question}, and the gate asks for {least:.0%}. Read "
                "the replies, then mend the prompt or narrow the gate's `questions`."
            )
            yield Reason("unanswered", text, model)


def _unmeasured(data: RunData, scope: Scope, tested: Findings, gated: Findings) -> Iterator[Reason]:
    """A comparison that could not be made is not one that passed."""
    if not gated:
        text = "There is nothing to compare: no case was answered in two forms that the gate holds."
        yield Reason("unmeasured", text)
        return
    made = {(*one.subject.comparison, one.subject.metric) for one in gated}
    anywhere = {(key[0], *key[3:]) for key in made}
    # Which pair is the widest differs from metric to metric.
    compared = dict.fromkeys(
        one.subject.comparison
        for one in tested.where(metric=data.metric_names)
        if not one.is_widest
    )
    missing: dict[tuple[str, str], list[str]] = {}
    for key in compared:
        for metric in scope.metrics[key[3]]:
            if (*key, metric) in made:
                continue
            # A metric of pairs belongs to some comparisons only.
            if not (data.metric(key[3], metric).of_pairs and (key[0], key[3], metric) in anywhere):
                missing.setdefault((key[0], metric), []).append(key[3])
    for (model, metric), questions in missing.items():
        label = data.metric(questions[0], metric).noun
        text = (
            f"The gate holds {label}, but it could not be measured in {len(questions):,} of "
            f"{model}'s comparisons (on {', '.join(dict.fromkeys(questions))}): no case has the "
            "replies, right answer or confidence that it needs on both sides."
        )
        yield Reason("unmeasured", text, model)
    for model in [*scope.models, *scope.silent]:
        own = {name for key in compared if key[0] == model for name in key[1:3]}
        if not own:
            yield Reason("unmeasured", f"{model} has no answers to compare.", model)
        elif left := scope.untested(own):
            text = (
                f"{model} was not tested with {quoted(left)}: no case has answers to compare "
                "there. The run's exclusions may say why."
            )
            yield Reason("untested", text, model, blocking=any(map(scope.demands, left)))
