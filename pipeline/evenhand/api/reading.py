"""What the faces read of a run: its tables, its sentences and its records. Nothing here writes."""

from collections.abc import Sequence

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
    judge_standing,
    load,
    metrics,
    model_verdicts,
    pooled_findings,
    question_label,
    reader_agreement,
    sentence,
    status_counts,
    top_findings,
    warnings,
)
from evenhand.analysis.compare import gap_sentences, history
from evenhand.analysis.compare.gap_sentences import STATUSES, who
from evenhand.analysis.compare.gaps import Comparison, variants_behind
from evenhand.analysis.compare.paired_tests import ALL
from evenhand.analysis.views import calibration, cases, deferral, drift, intersections
from evenhand.analysis.views.diff import Spans, word_diff
from evenhand.analysis.wording import run_settings
from evenhand.analysis.wording.sentences import phrases
from evenhand.records import Case, Judgment, Variant
from evenhand.stats.intervals import wilson
from evenhand.store import Store, browse, loading
from evenhand.store.browse import flagged, matching, openings, responses
from evenhand.store.loading import load_exclusions
from evenhand.store.progress import count_statuses
from evenhand.store.runs import get_run, list_runs

__all__ = [
    "ADDITIVE", "ALL", "POOLED", "STATUSES", "Comparison", "RunData", "Spans", "Standing", "Store",
    "View", "answer_counts", "calibration", "case_table", "cases", "confidence_source",
    "count_statuses", "deferral", "distinguishing_words", "drift", "exclusion_counts", "findings",
    "flagged", "gap_sentences", "get_run", "history", "intersections", "judge_standing",
    "list_runs", "load", "load_exclusions", "matching", "metrics", "model_verdicts", "one_case",
    "openings", "phrases", "pooled_findings", "question_label", "reader_agreement", "responses",
    "run_settings", "sentence", "status_counts", "top_findings", "variants_behind", "warnings",
    "who", "wilson", "word_diff",
]  # fmt: skip


def one_case(
    store: Store, data: RunData, case_id: str, question: str
) -> tuple[Case, Sequence[Variant], list[Judgment]]:
    """A case, its variants, and the judgments to show beside `question`."""
    run_id = data.run.id
    with store.read():
        (case,) = loading.load_cases(store, run_id, [case_id])
        variants = loading.load_variants(store, run_id, [case_id])
        return case, variants, browse.judgments(store, run_id, case_id, question, data.conditions)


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
    from evenhand.analysis.views.note_words import distinguishing

    ids = set(case_table(data, view, model=model, question=question)["case_id"])
    return distinguishing(
        store,
        data,
        model=model,
        question=question,
        condition=condition,
        reference=reference,
        case_ids=ids,
    )
