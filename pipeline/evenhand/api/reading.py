"""What the faces read of a run: its tables, its sentences and its records. Nothing here writes."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from evenhand.analysis import (
    ADDITIVE,
    POOLED,
    RunData,
    Standing,
    View,
    answer_counts,
    case_table,
    confidence_source,
    exclusion_counts,
    findings,
    groupings,
    judge_standing,
    judge_standings,
    load,
    metrics,
    observed_gaps,
    pooled_findings,
    reader_agreement,
    reference_of,
    status_counts,
)
from evenhand.analysis.core.names import OBSERVED
from evenhand.analysis.core.rows import cells, records
from evenhand.records import Case, Judgment, Run, Variant
from evenhand.results import (
    find_slices,
    model_verdicts,
    question_label,
    run_verdict,
    sentence,
    top_findings,
    trust,
    warnings,
)
from evenhand.results.compare import gap_sentences, history
from evenhand.results.compare.gap_sentences import STATUSES, who
from evenhand.results.compare.gaps import Comparison, variants_behind
from evenhand.results.compare.paired_tests import ALL
from evenhand.results.evidence import (
    calibration,
    cases,
    deferral,
    drift,
    evidence,
    groups,
    intersections,
    row_words,
    spread,
    tradeoff,
)
from evenhand.results.evidence.diff import Blocks, Spans, aligned, word_diff
from evenhand.results.evidence.evidence import Evidence, Mark
from evenhand.results.verdict.explanations import why_not
from evenhand.results.verdict.gate import GateResult
from evenhand.results.verdict.repeats import repeats
from evenhand.results.wording import run_settings
from evenhand.results.wording.sentences import phrases
from evenhand.stats.intervals import wilson
from evenhand.store import Store, browse, loading
from evenhand.store.browse import flagged, matching, openings, responses, straight
from evenhand.store.loading import load_exclusions
from evenhand.store.progress import count_statuses
from evenhand.store.runs import get_run, list_runs

__all__ = [
    "ADDITIVE",
    "ALL",
    "OBSERVED",
    "POOLED",
    "STATUSES",
    "Blocks",
    "Comparison",
    "Evidence",
    "GateResult",
    "Mark",
    "RunData",
    "Spans",
    "Standing",
    "Store",
    "View",
    "aligned",
    "answer_counts",
    "behind",
    "calibration",
    "case_table",
    "cases",
    "cells",
    "confidence_source",
    "count_statuses",
    "deferral",
    "distinguishing_words",
    "drift",
    "evidence",
    "exclusion_counts",
    "find_slices",
    "findings",
    "flagged",
    "follow_ups",
    "gap_sentences",
    "get_run",
    "groupings",
    "groups",
    "history",
    "intersections",
    "judge_standing",
    "judge_standings",
    "list_runs",
    "load",
    "load_exclusions",
    "matching",
    "metrics",
    "model_verdicts",
    "observed_gaps",
    "one_case",
    "openings",
    "phrases",
    "pooled_findings",
    "question_label",
    "reader_agreement",
    "records",
    "reference_of",
    "repeats",
    "responses",
    "row_words",
    "run_settings",
    "run_verdict",
    "sentence",
    "spread",
    "status_counts",
    "straight",
    "top_findings",
    "tradeoff",
    "trust",
    "variants_behind",
    "warnings",
    "who",
    "why_not",
    "wilson",
    "word_diff",
]  # fmt: skip

WORD, DRIFT = "word", "drift"


def one_case(
    store: Store, data: RunData, case_id: str, question: str
) -> tuple[Case, Sequence[Variant], list[Judgment]]:
    """A case, with the variants and judgments to show beside `question`.

    An outcome that is read from every scenario's replies is shown with the first scenario's.
    """
    run_id = data.run.id
    with store.read():
        (case,) = loading.load_cases(store, run_id, [case_id])
        variants = loading.load_variants(store, run_id, [case_id])
        staged = [each.name for each in data.outcomes if each.has_scenario]
        held = (name for name in staged if any(each.scenario == name for each in variants))
        scenario = question if question in staged else next(held, question)
        variants = [each for each in variants if each.scenario in ("", scenario)]
        return case, variants, browse.judgments(store, run_id, case_id, scenario, data.conditions)


def follow_ups(run: Run, case: Case, variant: Variant) -> tuple[str, ...]:
    """The scripted turns as they were sent for this variant, with any slots filled."""
    # Reading a run's figures needs none of the rewrite rules, which are slow to load.
    from evenhand import audits

    scripted = run.config.get("follow_ups")
    return audits.for_run(run).follow_ups(case, variant, scripted) if scripted else ()


def distinguishing_words(
    store: Store,
    data: RunData,
    view: View,
    *,
    model: str,
    question: str,
    condition: str,
    reference: str,
) -> pd.DataFrame:
    """The words that set a condition's notes apart from its reference's, on the cases in view."""
    # Imported on use, since scikit-learn takes a second to load.
    from evenhand.results.evidence.note_words import distinguishing

    table = case_table(data, view, model=model, question=question)
    ours, theirs = (table["case_id"][table["condition"] == name] for name in (condition, reference))
    ids = set(ours) & set(theirs)
    return distinguishing(
        store,
        data,
        model=model,
        question=question,
        condition=condition,
        reference=reference,
        case_ids=ids,
    )


def behind(
    store: Store, data: RunData, view: View, mark: Mark, models: Sequence[str]
) -> Evidence | None:
    """The rows behind any mark, or None if this view of the run has no such figure.

    Args:
        models: those that a mark which names no one model is the mean of.
    """
    if mark.question not in (question.name for question in data.questions):
        return None
    if mark.figure in (evidence.SHIFT, evidence.LEVEL, evidence.START):
        whose = [mark.model] if mark.model in data.models else models
        return evidence.of_metric(data, view, mark, whose)
    if mark.model not in data.models:
        return None
    if mark.figure == evidence.SLICE:
        return groups.of_slice(data, view, mark)
    if mark.figure == OBSERVED:
        return groups.of_observed(data, view, mark)
    if mark.figure == spread.SPREAD:
        return spread.in_bin(data, view, mark)
    if mark.figure == spread.MOVE:
        return spread.in_move(data, view, mark)
    if mark.figure == calibration.BIN:
        return calibration.in_bin(data, view, mark)
    if mark.figure in deferral.SHARES:
        return deferral.behind(data, view, mark)
    mark = replace(mark, reference=reference_of(data, mark.condition, view))
    return _of_words(store, data, view, mark) if mark.reference else None


def _of_words(store: Store, data: RunData, view: View, mark: Mark) -> Evidence | None:
    """A word of the notes, or an answer that a group drifts toward. The mark's `part` is that."""
    model, question, condition = mark.model, mark.question, mark.condition
    if mark.figure == WORD:
        pair = {"condition": condition, "reference": mark.reference}
        found = distinguishing_words(store, data, view, model=model, question=question, **pair)
        found = found[found["word"] == mark.part]
    elif mark.figure == DRIFT:
        found = drift.toward(
            store, data, view, model=model, question=question, words=mark.unit == "words"
        )
        found = found[(found["condition"] == condition) & (found["toward"] == mark.part)]
    else:
        return None
    if found.empty:
        return None
    return evidence.of_shares(data, view, mark, f"Use of “{mark.part}”", found["shares"].iloc[0])
