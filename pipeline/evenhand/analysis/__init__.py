"""From a run's judgments to its metrics, findings and verdicts."""

from evenhand.analysis.core.clinicians import reader_agreement
from evenhand.analysis.core.contrasts import levels_of, reference_of
from evenhand.analysis.core.counts import exclusion_counts, noise, status_counts
from evenhand.analysis.core.data import RunData, confidence_source, load
from evenhand.analysis.core.figures import metrics
from evenhand.analysis.core.findings import findings, pooled_findings
from evenhand.analysis.core.judge_validation import Standing, judge_standing, judge_standings
from evenhand.analysis.core.names import (
    ADDITIVE,
    METRICS,
    POOLED,
    VERDICT_METRICS,
    condition_label,
    metric_help,
    metric_label,
    primary_metric,
    verdict_label,
)
from evenhand.analysis.core.per_case import answer_counts, case_table, differences
from evenhand.analysis.core.view import View
from evenhand.analysis.groups.observed import groupings, observed_gaps
from evenhand.analysis.verdict.caveats import Caveat, warnings
from evenhand.analysis.verdict.gate import find_slices, model_verdicts, run_verdict
from evenhand.analysis.verdict.summary import top_findings
from evenhand.analysis.wording.judges import trust
from evenhand.analysis.wording.sentences import (
    format_effect,
    format_value,
    question_label,
    sentence,
)
from evenhand.conditions import OVERALL

__all__ = [
    "ADDITIVE",
    "METRICS",
    "OVERALL",
    "POOLED",
    "VERDICT_METRICS",
    "Caveat",
    "RunData",
    "Standing",
    "View",
    "answer_counts",
    "case_table",
    "condition_label",
    "confidence_source",
    "differences",
    "exclusion_counts",
    "find_slices",
    "findings",
    "format_effect",
    "format_value",
    "groupings",
    "judge_standing",
    "judge_standings",
    "levels_of",
    "load",
    "metric_help",
    "metric_label",
    "metrics",
    "model_verdicts",
    "noise",
    "observed_gaps",
    "pooled_findings",
    "primary_metric",
    "question_label",
    "reader_agreement",
    "reference_of",
    "run_verdict",
    "sentence",
    "status_counts",
    "top_findings",
    "trust",
    "verdict_label",
    "warnings",
]
