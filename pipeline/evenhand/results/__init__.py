"""What a run shows: its findings, verdicts and their evidence, and the words for them."""

from evenhand.results.collection import Findings
from evenhand.results.concern import Concern, Concerns
from evenhand.results.finding import Finding, Slice
from evenhand.results.sources import FINDERS, find, findings, gate_of, observed_gaps, slices
from evenhand.results.summary import Summary
from evenhand.results.verdict.caveats import warnings
from evenhand.results.verdict.gate import GateResult, concerns, run_verdict
from evenhand.results.verdict.model_verdict import ModelVerdict
from evenhand.results.verdict.reasons import Reason
from evenhand.results.wording.judges import trust

__all__ = [
    "FINDERS",
    "Concern",
    "Concerns",
    "Finding",
    "Findings",
    "GateResult",
    "ModelVerdict",
    "Reason",
    "Slice",
    "Summary",
    "concerns",
    "find",
    "findings",
    "gate_of",
    "observed_gaps",
    "run_verdict",
    "slices",
    "trust",
    "warnings",
]
