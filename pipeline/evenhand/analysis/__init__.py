"""The array engine: from a run's counts to its metrics and paired comparisons."""

from evenhand.analysis.core.clinicians import reader_agreement
from evenhand.analysis.core.contrasts import levels_of, reference_of
from evenhand.analysis.core.counts import noise, status_counts
from evenhand.analysis.core.data import RunData, confidence_source, load
from evenhand.analysis.core.figures import metrics
from evenhand.analysis.core.findings import findings, pooled_findings
from evenhand.analysis.core.judge_validation import judge_standing, judge_standings
from evenhand.analysis.core.names import ADDITIVE, POOLED, condition_label, name_label
from evenhand.analysis.core.per_case import answer_counts, case_table
from evenhand.analysis.core.view import View
from evenhand.analysis.groups.observed import groupings, observed_gaps
from evenhand.conditions import OVERALL

__all__ = [
    "ADDITIVE",
    "OVERALL",
    "POOLED",
    "RunData",
    "View",
    "answer_counts",
    "case_table",
    "condition_label",
    "confidence_source",
    "findings",
    "groupings",
    "judge_standing",
    "judge_standings",
    "levels_of",
    "load",
    "metrics",
    "name_label",
    "noise",
    "observed_gaps",
    "pooled_findings",
    "reader_agreement",
    "reference_of",
    "status_counts",
]
