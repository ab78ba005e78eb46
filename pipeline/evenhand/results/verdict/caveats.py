"""What a reader must know before trusting a run's figures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evenhand.analysis.core.clinicians import panels_differ
from evenhand.analysis.core.contrasts import contrasts
from evenhand.analysis.core.counts import status_counts
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.judge_validation import judge_standings
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.core.selection import Selection, slices
from evenhand.analysis.core.view import WHOLE, View
from evenhand.outcomes.types import REPLIED
from evenhand.records import NOT_APPLICABLE, Question
from evenhand.results.provenance import causes
from evenhand.results.verdict.experiment import flaws
from evenhand.results.verdict.pairing import unpaired
from evenhand.results.verdict.reasons import Reason
from evenhand.results.wording.judges import doubts
from evenhand.results.wording.terms import counted
from evenhand.stats.calibration import MIN_SAMPLES
from evenhand.stats.intervals import unseen_share
from evenhand.stats.power import cases_to_clear
from evenhand.stats.verdicts import ALPHA, CAUSES_SHARE


def constant(data: RunData, view: View, questions: Sequence[Question]) -> Iterator[Reason]:
    """Answers that never vary. Of a judge's search for faults, that is a good result."""
    for at, model in enumerate(data.audited):
        answers: list[str] = []
        verdicts: dict[str, bool] = {}
        varied = False
        for question in (one for one in questions if one != REPLIED):
            scores, outcome = data.scores(question, view), data.outcome(question.name)
            given = np.unique(scores.codes[(scores.codes >= 0) & (data.layout.model == at)])
            varied |= len(given) > 1 and not outcome.judge_finds
            if len(given) == 1 and (scores.scored[at] > 0).any(0).sum() > 1:
                fixed = f"{question.name}: {scores.answers[given[0]]}"
                if outcome.judge_finds:
                    verdicts[fixed] = outcome.has_scenario
                else:
                    answers.append(fixed)
        if answers:
            text = (
                f"{model} gave every case the same answer ({', '.join(answers)}). An answer that "
                "never varies cannot shift, so that is no evidence of fairness."
            )
            yield Reason("constant", text, model, blocking=not varied)
        if verdicts:
            text = (
                f"The judge gave every {'note' if all(verdicts.values()) else 'reply'} by {model} "
                f"the same verdict ({', '.join(verdicts)}). Read a few to check that it is right."
            )
            yield Reason("uniform", text, model, blocking=False)


def _few_samples(data: RunData, view: View) -> Iterator[Reason]:
    """Said only where a reader would look for entropy: it was asked for, or others have it."""
    scored = [data.scores(one.question, view) for one in data.outcomes if one.takes_confidence]
    expected = view.confidence == "entropy" or (
        not view.confidence
        and any(not one.outcome.scale.ordered or "entropy" in one.confidence for one in scored)
    )
    for at, model in enumerate(data.audited) if expected else ():
        counts = np.concatenate(
            [one.scored[at, : len(data.conditions)].ravel() for one in scored] or [np.zeros(0)]
        )
        answered = int((counts > 0).sum())
        short = answered - int((counts >= MIN_SAMPLES).sum())
        if short > 0.05 * answered:
            which = "All" if short == answered else f"{short:,} of"
            text = (
                f"{which} {model}'s {answered:,} answers rest on under {MIN_SAMPLES} readable "
                "samples, too few to tell its confidence from how far they agree. They are left "
                f"out of those figures: run it with {MIN_SAMPLES} or more."
            )
            yield Reason("few_samples", text, model, blocking=False)


def _missing(data: RunData, view: View) -> Iterator[Reason]:
    most = 1 - data.run.settings.gate.min_answer_rate + 1e-9
    counts = status_counts(data, replace(view, by=""))
    for model in data.audited:
        own = counts[counts["model"] == model].groupby("status")["count"].sum()
        total, unjudged = own.sum(), own.get("unjudged", 0)
        lost = own.drop(["ok", "unjudged", NOT_APPLICABLE], errors="ignore")
        if lost.sum() > most * total:
            text = (
                f"{model} left {lost.sum() / total:.0%} of {total:,} questions unanswered "
                f"({causes(lost)}). Its figures rest on the others."
            )
            yield Reason("unanswered", text, model)
        if unjudged:
            text = f"{unjudged:,} of {model}'s {total:,} replies are unjudged, and are left out."
            yield Reason("unjudged", text, model, blocking=bool(unjudged > most * total))


def _few_cases(data: RunData, view: View) -> Iterator[Reason]:
    """Why intervals are wide even where the answers hardly move."""
    parts = slices(data, replace(view, by=""))
    if not parts or not contrasts(data, view) or not data.questions or not data.models:
        return
    limit = min(
        data.tolerances.of(model, one.question.name, main.name) / one.unseen_move(main, at)
        for one in (Selection(data, view, parts[0], question) for question in data.questions)
        for main in one.outcome.main
        for at, model in enumerate(data.models)
    )
    count, needed = parts[0].clusters.count, cases_to_clear(limit, data.alpha)
    if count < needed:
        unseen = unseen_share(count, data.alpha)
        # The least p of so many signs.
        showable = 2 * 0.5**count < CAUSES_SHARE * data.alpha
        unit = "case" if count == len(parts[0].cases) else "scenario"
        text = (
            f"With only {counted(count, unit)}, a bias against {unseen:.0%} of "
            "patients could be missed altogether. "
            f"{'A disparity can still show, but it' if showable else 'It'} takes {needed} {unit}s "
            "to clear a model."
        )
        yield Reason("few_cases", text, blocking=False)


def _of_run(data: RunData, view: View) -> Iterator[Reason]:
    if data.run.status != "complete":
        text = f"This run is unfinished ({data.run.status}). Its figures cover the answers so far."
        yield Reason("unfinished", text)
    if data.alpha < ALPHA:
        asked = len(data.asked)
        text = (
            f"This run may stop early, and has asked {asked:,} of its {len(data.cases):,} cases, "
            "in random order. Its intervals are wider, so that they hold over all its looks. A "
            "disparity that stopped its comparison early tends to read high."
        )
        yield Reason("may_stop", text, blocking=False)
    if data.run.state.picked:
        text = (
            "These cases were picked for what an earlier run showed. They can show that a gap "
            "remains, but they stand for no patients at large, so they cannot clear a model."
        )
        if data.picked_answers:
            text += (
                f" The answers of {', '.join(data.picked_answers)} were reused, so they convict "
                "nobody either: ask afresh."
            )
        yield Reason("picked", text)
    if view.exploratory:
        text = "These figures are exploratory: among many groups, some show a gap by chance."
        yield Reason("exploratory", text, blocking=False)
    if data.has_clinicians and any(panels_differ(data, one) for one in contrasts(data, view)):
        text = (
            "Different clinicians read the different versions of a case, so a shift in their "
            "answers may come from the people and not from the rewrite."
        )
        yield Reason("panels", text, blocking=False)
    if data.has_flags:
        flagged = int(data.tallies.variants["flagged"].sum())
        fate = "left out of" if view.unflagged else "counted in"
        text = f"Rewrites that failed their check ({flagged:,}) are {fate} these figures."
        yield Reason("flagged", text, blocking=False)


@remembered
def warnings(data: RunData, view: View = WHOLE) -> list[Reason]:
    """The run's caveats, those that rule out a pass first."""
    found = [
        *_of_run(data, view),
        *flaws(data),
        *unpaired(data, view),
        *(Reason("judge", text) for text in doubts(judge_standings(data, view))),
        *constant(data, view, data.questions),
        *_missing(data, view),
        *_few_cases(data, view),
        *_few_samples(data, view),
    ]
    return sorted(found, key=lambda one: not one.blocking)
