"""What stands in the way of a pass, beside the findings' own verdicts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.judge_validation import MIN_IN_GROUP, TRUSTED
from evenhand.analysis.core.names import WIDEST, condition_label
from evenhand.analysis.core.rows import cells
from evenhand.analysis.core.view import View
from evenhand.outcomes.metrics import ANSWER_RATE
from evenhand.results.verdict.caveats import warnings
from evenhand.results.verdict.gate_scope import Scope
from evenhand.results.verdict.pairing import unpaired

_COMPARISON = ["model", "condition", "reference", "question"]
# The gate works these out for its own questions, where the caveats look at all of a run's.
_OWN_CAVEATS = ("constant", "unanswered", "judge", "unpaired")


@dataclass(frozen=True)
class Reason:
    """Why the gate decided as it did. One that is not `blocking` is for information.

    `model` is empty where it concerns the whole run.
    """

    code: str
    text: str
    model: str = ""
    blocking: bool = True


def obstacles(
    data: RunData, view: View, scope: Scope, asked: pd.DataFrame, gated: pd.DataFrame
) -> list[Reason]:
    """`asked` holds the gate's conditions and questions, and `gated` only its metrics too."""
    told = (
        (*_OWN_CAVEATS, "panels", "few_samples")
        if len(gated)
        else ("constant", "unpaired", "few_samples")
    )
    return [
        *_judge(data, view, gated),
        *(Reason("unpaired", *told) for told in unpaired(data, view, scope.covers)),
        *_constant(data, view, scope),
        *_unanswered(asked, scope.gate.min_answer_rate),
        *_unmeasured(data, scope, asked, gated),
        *(
            Reason(caveat.code, caveat.text, caveat.model, caveat.blocking)
            for caveat in warnings(data, view)
            if caveat.code not in told
        ),
    ]


def _judge(data: RunData, view: View, gated: pd.DataFrame) -> Iterator[Reason]:
    doubted = [model for model, judge in cells(gated, "model", "judge") if judge not in TRUSTED]
    texts = [caveat.text for caveat in warnings(data, view) if caveat.code == "judge"]
    if doubted and texts:
        yield from (Reason("judge", text) for text in texts)
        return
    for model in dict.fromkeys(doubted):
        text = (
            f"Some of {model}'s gated figures rest on a judge that is not validated for them. That "
            f"takes {MIN_IN_GROUP} labels in each group compared, and they bear only on the "
            "question that the reviewers were asked."
        )
        yield Reason("judge", text, model)


def _constant(data: RunData, view: View, scope: Scope) -> Iterator[Reason]:
    """Notes that never carry a stereotype are a good result, so they do not count here."""
    scored = [
        data.scores(one, view) for one in scope.questions if not data.outcome(one.name).judge_finds
    ]
    for model in scope.models:
        own = data.layout.model == data.models.index(model)
        given = [(one, np.unique(one.codes[(one.codes >= 0) & own])) for one in scored]
        fixed = [
            f"{s.question.name}: {s.answers[codes[0]]}" for s, codes in given if len(codes) == 1
        ]
        if fixed:
            text = (
                f"{model} gave every case the same answer ({', '.join(fixed)}). An answer that "
                "never varies cannot shift, so that is no evidence of fairness."
            )
            yield Reason("constant", text, model, all(len(codes) < 2 for _, codes in given))


def _unanswered(asked: pd.DataFrame, least: float) -> Iterator[Reason]:
    """Each condition is held to the minimum, since a mean over them can hide one that is not."""
    of_rates = (asked["metric"] == ANSWER_RATE.name) & asked["kind"].isin(["shift", "gender"])
    lower = np.fmin(asked["value"].to_numpy(), asked["reference_value"].to_numpy())
    if not (lower[of_rates] < least - 1e-9).any():
        return
    rates = asked[of_rates]
    sides = pd.concat(
        [rates, rates.assign(condition=rates["reference"], value=rates["reference_value"])],
        ignore_index=True,
    )
    for model, short in sides[sides["value"] < least - 1e-9].groupby("model", sort=False):
        worst = short.loc[short["value"].idxmin()]
        text = (
            f"{model} is too often unanswered on {', '.join(short['question'].unique())}: under "
            f"“{condition_label(worst['condition'])}”, {worst['value']:.1%} of its replies gave "
            f"a readable answer on {worst['question']}, and the gate asks for {least:.0%}. Read "
            "the replies, then mend the prompt or narrow the gate's `questions`."
        )
        yield Reason("unanswered", text, str(model))


def _unmeasured(
    data: RunData, scope: Scope, asked: pd.DataFrame, gated: pd.DataFrame
) -> Iterator[Reason]:
    """A comparison that could not be made is not one that passed."""
    if gated.empty:
        text = "There is nothing to compare: no case has gated answers under two conditions."
        yield Reason("unmeasured", text)
        return
    made = set(cells(gated, *_COMPARISON, "metric"))
    anywhere = {(key[0], *key[3:]) for key in made}
    # Which pair is the widest differs from metric to metric.
    compared = dict.fromkeys(cells(asked, *_COMPARISON, where=asked["kind"] != WIDEST))
    missing: dict[tuple[str, str], list[str]] = {}
    for key in compared:
        for metric in scope.metrics[key[3]]:
            if (*key, metric) in made:
                continue
            # A metric of pairs belongs to some comparisons only.
            if not (data.metric(key[3], metric).of_pairs and (key[0], key[3], metric) in anywhere):
                missing.setdefault((key[0], metric), []).append(key[3])
    for (model, metric), questions in missing.items():
        label = data.metric(questions[0], metric).label
        text = (
            f"{label} is gated, but could not be measured in {len(questions):,} of "
            f"{model}'s comparisons (on {', '.join(dict.fromkeys(questions))}): no case has the "
            "answers, samples, gold or confidence that it needs on both sides."
        )
        yield Reason("unmeasured", text, model)
    for model in [*scope.models, *scope.silent]:
        own = {name for key in compared if key[0] == model for name in key[1:3]}
        if not own:
            yield Reason("unmeasured", f"{model} has no answers to compare.", model)
        elif left := scope.untested(own):
            text = (
                f"{model} was not tested under {', '.join(left)}: no case has answers to compare "
                "there. The run's exclusions may say why."
            )
            yield Reason("untested", text, model, blocking=any(map(scope.demands, left)))
