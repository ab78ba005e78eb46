"""What the faces read of a run: its tables, its sentences and its records. Nothing here writes."""

from typing import Any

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
    figures,
    groups,
    intersections,
    row_words,
    spread,
    tradeoff,
)
from evenhand.results.evidence import one_case as _one_case
from evenhand.results.evidence.diff import Blocks, Spans, aligned, word_diff
from evenhand.results.evidence.evidence import Evidence
from evenhand.results.verdict.explanations import why_not
from evenhand.results.verdict.gate import GateResult
from evenhand.results.verdict.repeats import repeats
from evenhand.results.wording import run_settings
from evenhand.results.wording.sentences import phrases
from evenhand.stats.intervals import wilson
from evenhand.store import Store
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
    "calibration",
    "case_table",
    "cases",
    "cells",
    "confidence_source",
    "count_statuses",
    "deferral",
    "drift",
    "evidence",
    "exclusion_counts",
    "find_slices",
    "findings",
    "flagged",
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


def one_case(store: Store, data: RunData, case_id: str, question: str) -> Any:
    return _one_case.load(store, data, case_id, question)


class Mark:
    of = staticmethod(figures.of)
