"""What a run shows: its findings, verdicts and their evidence, and the words for them."""

from evenhand.results.verdict.caveats import Caveat, warnings
from evenhand.results.verdict.gate import find_slices, model_verdicts, run_verdict
from evenhand.results.verdict.summary import top_findings
from evenhand.results.wording.judges import trust
from evenhand.results.wording.sentences import format_effect, format_value, question_label, sentence

__all__ = [
    "Caveat",
    "find_slices",
    "format_effect",
    "format_value",
    "model_verdicts",
    "question_label",
    "run_verdict",
    "sentence",
    "top_findings",
    "trust",
    "warnings",
]
