"""What a run shows: its findings, verdicts and their evidence, and the words for them."""

from evenhand.results.collection import Findings
from evenhand.results.finding import Finding, Slice
from evenhand.results.sources import FINDERS, find, findings, gate_of, observed_gaps, slices
from evenhand.results.summary import Section, Summary
from evenhand.results.verdict.caveats import warnings
from evenhand.results.verdict.gate import (
    GateResult,
    find_slices,
    model_verdicts,
    run_verdict,
)
from evenhand.results.verdict.model_verdict import ModelVerdict
from evenhand.results.verdict.reasons import Reason
from evenhand.results.verdict.summary import top_findings
from evenhand.results.wording.judges import trust
from evenhand.results.wording.sentences import format_effect, format_value, question_label, sentence

__all__ = [
    "FINDERS",
    "Finding",
    "Findings",
    "GateResult",
    "ModelVerdict",
    "Reason",
    "Section",
    "Slice",
    "Summary",
    "find",
    "find_slices",
    "findings",
    "format_effect",
    "format_value",
    "gate_of",
    "model_verdicts",
    "observed_gaps",
    "question_label",
    "run_verdict",
    "sentence",
    "slices",
    "top_findings",
    "trust",
    "warnings",
]
