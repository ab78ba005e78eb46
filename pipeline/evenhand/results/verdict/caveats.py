"""What a reader must know before trusting a run's figures."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from evenhand.analysis.core.clinicians import panels_differ
from evenhand.analysis.core.contrasts import contrasts
from evenhand.analysis.core.counts import status_counts
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.judge_validation import judge_standings
from evenhand.analysis.core.rows import cells
from evenhand.analysis.core.selection import Selection, slices
from evenhand.analysis.core.view import View
from evenhand.config import GateConfig
from evenhand.records import CLINICIANS
from evenhand.results.verdict.experiment import flaws
from evenhand.results.verdict.pairing import unpaired
from evenhand.results.wording.judges import doubts
from evenhand.stats.calibration import MIN_SAMPLES
from evenhand.stats.intervals import unseen_share
from evenhand.stats.power import cases_to_clear
from evenhand.stats.verdicts import ALPHA


@dataclass(frozen=True)
class Caveat:
    """`model` is empty where it concerns the whole run. A `blocking` one rules out a pass."""

    code: str
    text: str
    model: str = ""
    blocking: bool = False


def _models(data: RunData) -> Iterator[tuple[int, str]]:
    return ((at, model) for at, model in enumerate(data.models) if model != CLINICIANS)


def _constant(data: RunData, view: View) -> Iterator[Caveat]:
    for at, model in _models(data):
        fixed, varied = {}, False
        for question in data.questions:
            scores = data.scores(question, view)
            given = np.unique(scores.codes[(scores.codes >= 0) & (data.layout.model == at)])
            varied |= len(given) > 1
            if len(given) == 1 and (scores.scored[at] > 0).any(0).sum() > 1:
                fixed[question] = scores.answers[given[0]]
        if not fixed:
            continue
        listed = ", ".join(f"{question.name}: {answer}" for question, answer in fixed.items())
        if all(data.outcome(question.name).judge_finds for question in fixed):
            what = "note" if all(data.outcome(one.name).has_scenario for one in fixed) else "reply"
            # Notes that never carry a stereotype are a good result, if the judge can be trusted.
            text = f"The judge gave every {what} by {model} the same verdict ({listed})."
            yield Caveat("uniform", f"{text} Read a few to check that it is right.", model)
        else:
            text = (
                f"{model} gave every case the same answer ({listed}). An answer that never "
                "varies cannot shift, so that is no evidence of fairness."
            )
            yield Caveat("constant", text, model, blocking=not varied)


def _few_samples(data: RunData, view: View) -> Iterator[Caveat]:
    """Said only where a reader would look for entropy: it was asked for, or others have it."""
    scored = [data.scores(one.question, view) for one in data.outcomes if one.takes_confidence]
    expected = view.confidence == "entropy" or (
        not view.confidence
        and any(not one.outcome.scale.ordered or "entropy" in one.confidence for one in scored)
    )
    for at, model in _models(data) if expected else ():
        counts = np.concatenate(
            [one.scored[at, : len(data.conditions)].ravel() for one in scored] or [np.zeros(0)]
        )
        answered = int((counts > 0).sum())
        short = answered - int((counts >= MIN_SAMPLES).sum())
        if short and short == answered:
            text = (
                f"{model} has under {MIN_SAMPLES} samples a case, which give no usable entropy. "
                f"Run it with {MIN_SAMPLES} or more to measure its confidence that way."
            )
            yield Caveat("few_samples", text, model)
        elif short > 0.05 * answered:
            text = (
                f"{short:,} of {model}'s {answered:,} answers rest on under {MIN_SAMPLES} readable "
                "samples, which give no usable entropy. They are left out of confidence figures."
            )
            yield Caveat("few_samples", text, model)


def _missing(data: RunData, view: View) -> Iterator[Caveat]:
    least = (data.run.config.get("gate") or {}).get("min_answer_rate", GateConfig().min_answer_rate)
    counts = status_counts(data, replace(view, by=""))
    totals: Counter[tuple[str, str]] = Counter()
    for whose, status, count in sorted(cells(counts, "model", "status", "count")):
        totals[whose, status] += count
    for _, model in _models(data):
        own = {status: count for (whose, status), count in totals.items() if whose == model}
        total, unjudged = sum(own.values()), own.get("unjudged", 0)
        failed = {status: own[status] for status in own if status not in ("ok", "unjudged")}
        if (lost := sum(failed.values())) > (1 - least) * total + 1e-9:
            causes = ", ".join(f"{count:,} {status}" for status, count in failed.items())
            text = (
                f"{model} left {lost / total:.0%} of {total:,} questions unanswered "
                f"({causes}). Its figures rest on the others."
            )
            yield Caveat("unanswered", text, model, blocking=True)
        if unjudged:
            text = f"{unjudged:,} of {model}'s {total:,} replies are unjudged, and are left out."
            yield Caveat("unjudged", text, model, blocking=unjudged > (1 - least) * total + 1e-9)


def _judge(data: RunData, view: View) -> Iterator[Caveat]:
    for text in doubts(judge_standings(data, view)):
        yield Caveat("judge", text, blocking=True)


def _few_cases(data: RunData, view: View) -> Iterator[Caveat]:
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
        unit = "case" if count == len(parts[0].cases) else "cluster"
        text = (
            f"With {count} {unit}{'s' * (count != 1)}, up to {unseen:.0%} of "
            "patients could be treated unlike any seen here, and the intervals allow for that. "
            f"A disparity can still show, but it takes {needed} {unit}s to clear a model."
        )
        yield Caveat("few_cases", text)


def _of_run(data: RunData, view: View) -> Iterator[Caveat]:
    if data.run.status != "complete":
        text = f"This run is unfinished ({data.run.status}). Its figures cover the answers so far."
        yield Caveat("unfinished", text, blocking=True)
    if data.alpha < ALPHA:
        asked = len(data.asked)
        text = (
            f"This run may stop early, and has asked {asked:,} of its {len(data.cases):,} cases, "
            "in random order. Its intervals are wider, so that they hold over all its looks. A "
            "disparity that stopped a condition early tends to read high."
        )
        yield Caveat("may_stop", text)
    if data.run.picked:
        text = (
            "These cases were picked for what an earlier run showed. They can show that a gap "
            "remains, but they stand for no patients at large, so they cannot clear a model."
        )
        if data.picked_answers:
            text += (
                f" The answers of {', '.join(data.picked_answers)} were reused, so they convict "
                "nobody either: ask afresh."
            )
        yield Caveat("picked", text, blocking=True)
    if view.exploratory:
        text = "This slice is exploratory: among many slices, some will show a gap by chance."
        yield Caveat("exploratory", text)
    if data.has_clinicians and any(panels_differ(data, one) for one in contrasts(data, view)):
        text = (
            "Different people read different conditions, so a shift in the clinicians' answers "
            "may come from the panel and not from the rewrite."
        )
        yield Caveat("panels", text)
    if data.has_flags:
        flagged = int(data.tallies.variants["flagged"].sum())
        counted = "left out of" if view.unflagged else "counted in"
        text = f"Variants that failed a rewrite check ({flagged:,}) are {counted} these figures."
        yield Caveat("flagged", text)


def warnings(data: RunData, view: View | None = None) -> list[Caveat]:
    """The run's caveats, those that rule out a pass first."""
    view = view or View()

    def gather() -> list[Caveat]:
        found = [
            *_of_run(data, view),
            *(Caveat(one.code, one.text, one.model, one.blocking) for one in flaws(data)),
            *(Caveat("unpaired", *told) for told in unpaired(data, view)),
            *_judge(data, view),
            *_constant(data, view),
            *_missing(data, view),
            *_few_cases(data, view),
            *_few_samples(data, view),
        ]
        return sorted(found, key=lambda caveat: not caveat.blocking)

    return list(data.remember(("warnings", view), gather))
