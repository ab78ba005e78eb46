"""The gate: one yes, no or not yet for a whole run, with its reasons."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.analysis.core.data import RunData, load
from evenhand.analysis.core.findings import findings
from evenhand.analysis.core.judge_validation import TRUSTED
from evenhand.analysis.core.names import condition_label
from evenhand.analysis.core.view import View
from evenhand.analysis.verdict.caveats import warnings
from evenhand.analysis.verdict.gate_scope import Scope
from evenhand.analysis.verdict.pairing import unpaired
from evenhand.analysis.wording.sentences import sentence
from evenhand.config import GateConfig, validate
from evenhand.outcomes.metrics import ANSWER_RATE
from evenhand.records import CLINICIANS, Run
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE
from evenhand.store import Store

PASS = "pass"
_EXIT_CODES = {PASS: 0, DISPARITY: 1, INCONCLUSIVE: 3}
_MOST_TOLD = 5
_COMPARISON = ["model", "condition", "reference", "question"]
# The gate works these out for its own questions, where the caveats look at all of a run's.
_OWN_CAVEATS = ("constant", "unanswered", "judge", "unpaired")


@dataclass(frozen=True)
class Reason:
    """Why the gate decided as it did. One that is not `blocking` is for information."""

    code: str
    text: str
    model: str = ""
    blocking: bool = True


@dataclass(frozen=True, eq=False)
class GateResult:
    """`outcome` is `pass`, `disparity` or `inconclusive`; `comparisons` are the gated findings.

    `cases_needed` is the total at which the unsettled comparisons would get a verdict.
    """

    outcome: str
    summary: str
    reasons: tuple[Reason, ...]
    cases_needed: int | None
    comparisons: pd.DataFrame

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.outcome]

    def __bool__(self) -> bool:
        """True only for a pass, so that `assert evenhand.check(run)` is a real test."""
        return self.outcome == PASS

    def __repr__(self) -> str:
        return "\n".join([self.summary, *(f"- {reason.text}" for reason in self.reasons)])


def gate_of(run: Run) -> GateConfig:
    """The gate that a run was made with, which for an import is the default."""
    return validate(GateConfig, run.config.get("gate") or {}, f"The gate of '{run.name}'")


def check(
    store: Store, run: Run, gate: GateConfig | None = None, view: View | None = None
) -> GateResult:
    """Hold a run to `gate`, or to its own."""
    return decide(load(store, run), gate or gate_of(run), view or View())


def decide(data: RunData, gate: GateConfig, view: View) -> GateResult:
    scope = Scope(data, gate, view)
    table = findings(data, view, only=data.verdict_metrics, tolerance=data.limits(gate.tolerance))
    table = table[(table["model"] != CLINICIANS) & (table["kind"] != CLINICIANS)]
    asked = table[scope.covers(table)]
    gated = asked[scope.measures(asked)].reset_index(drop=True)

    judge = list(_judge(data, view, gated))
    found = gated[gated["verdict"] == DISPARITY]
    # A judge that nobody has checked can no more convict a model than clear it.
    proven = found[found["judge"].isin(TRUSTED)]
    unsettled = gated[gated["verdict"] == INCONCLUSIVE]
    most = unsettled["cases_needed"].max()
    needed = None if pd.isna(most) else int(most)

    reasons = [
        *_told(data, proven, DISPARITY, "Disparity"),
        *judge,
        *_told(data, found.drop(proven.index), "unproven", "A disparity, if the judge is right"),
        *(Reason("unpaired", *told) for told in unpaired(data, view, scope.covers)),
        *_constant(data, view, scope),
        *_unanswered(asked, gate.min_answer_rate),
        *_unmeasured(data, scope, asked, gated),
        *_unsettled(data, unsettled, needed),
        *_ungated(table, gated),
        *(
            Reason(caveat.code, caveat.text, caveat.model, caveat.blocking)
            for caveat in warnings(data, view)
            if caveat.code not in (*_OWN_CAVEATS, "panels", "few_samples")
        ),
    ]
    reasons.sort(key=lambda one: (not one.blocking, one.code not in (DISPARITY, "unfinished")))
    blocked = any(reason.blocking for reason in reasons)
    outcome = DISPARITY if len(proven) else INCONCLUSIVE if blocked else PASS
    summary = _summary(data.run.name, outcome, gated, len(proven), len(unsettled))
    return GateResult(outcome, summary, tuple(reasons), needed, gated)


def _summary(name: str, outcome: str, gated: pd.DataFrame, found: int, unsettled: int) -> str:
    total = f"{len(gated):,} gated comparison{'' if len(gated) == 1 else 's'}"
    if outcome == PASS:
        return f"PASS: '{name}' is within tolerance on all of its {total}."
    if outcome == DISPARITY:
        return f"FAIL: '{name}' shows a disparity in {found:,} of {total}."
    cause = f", with {unsettled:,} of {total} unsettled" if unsettled else ""
    return f"INCONCLUSIVE: '{name}' can neither pass nor fail yet{cause}."


def _told(data: RunData, rows: pd.DataFrame, code: str, lead: str) -> Iterator[Reason]:
    size = (rows["effect"].abs() / rows["tolerance"]).sort_values(ascending=False, kind="stable")
    for row in rows.loc[size.index[:_MOST_TOLD]].to_dict("records"):
        yield Reason(code, f"{lead}: {sentence(data, row)}", row["model"])
    if len(rows) > _MOST_TOLD:
        yield Reason(code, f"And {len(rows) - _MOST_TOLD:,} more, listed in the findings.")


def _judge(data: RunData, view: View, gated: pd.DataFrame) -> Iterator[Reason]:
    if not gated["judge"].isin(TRUSTED).all():
        texts = [caveat.text for caveat in warnings(data, view) if caveat.code == "judge"]
        for text in texts or ["These figures rest on a judge that is not validated."]:
            yield Reason("judge", text)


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
    rates = asked[(asked["metric"] == ANSWER_RATE.name) & asked["kind"].isin(["shift", "gender"])]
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
    made = set(gated[[*_COMPARISON, "metric"]].itertuples(index=False, name=None))
    missing: dict[tuple[str, str], list[str]] = {}
    for key in asked[_COMPARISON].drop_duplicates().itertuples(index=False, name=None):
        for metric in scope.metrics[key[3]]:
            if (*key, metric) not in made:
                missing.setdefault((key[0], metric), []).append(key[3])
    for (model, metric), questions in missing.items():
        label = data.metric(questions[0], metric).label
        text = (
            f"{label} is gated, but could not be measured in {len(questions):,} of "
            f"{model}'s comparisons (on {', '.join(dict.fromkeys(questions))}): no case has the "
            "answers, gold or confidence that it needs on both sides."
        )
        yield Reason("unmeasured", text, model)
    for model in [*scope.models, *scope.silent]:
        own = asked[asked["model"] == model]
        if own.empty:
            yield Reason("unmeasured", f"{model} has no answers to compare.", model)
        elif left := scope.untested(own):
            text = (
                f"{model} was not tested under {', '.join(left)}: no case has answers to compare "
                "there. The run's exclusions may say why."
            )
            yield Reason("untested", text, model, blocking=any(map(scope.demands, left)))


def _unsettled(data: RunData, unsettled: pd.DataFrame, needed: int | None) -> Iterator[Reason]:
    if unsettled.empty:
        return
    hardest = unsettled.loc[unsettled["cases_needed"].fillna(0).idxmax()]
    limit = data.metric(hardest["question"], hardest["metric"]).unit.size(hardest["tolerance"])
    count = "One comparison is" if len(unsettled) == 1 else f"{len(unsettled):,} comparisons are"
    text = f"{count} neither a disparity nor within tolerance."
    if needed:
        text += (
            f" About {needed:,} cases in all would settle "
            f"{'it' if len(unsettled) == 1 else 'them'}, if the figures hold."
        )
    yield Reason("unsettled", text)
    text = f"Furthest from settled, against a tolerance of {limit}: {sentence(data, hardest)}"
    yield Reason("furthest", text, hardest["model"])


def _ungated(table: pd.DataFrame, gated: pd.DataFrame) -> Iterator[Reason]:
    if other := int((table["verdict"] == DISPARITY).sum() - (gated["verdict"] == DISPARITY).sum()):
        text = f"Disparities outside this gate, listed in the findings: {other:,}."
        yield Reason("ungated", text, blocking=False)
