"""Runs that go on in the background, with the models that the dashboard's operator allows."""

from evenhand.audits.base import Audit
from evenhand.audits.mitigation import LABELS as MITIGATIONS
from evenhand.models import abilities, note
from evenhand.runs.asking.session import Watcher
from evenhand.runs.launching import first_audit, try_out
from evenhand.runs.launching.launch import (
    cancel,
    cancelling,
    needed,
    progress,
    quote,
    rejudge,
    resume,
    score,
    start,
)
from evenhand.runs.planning import guard
from evenhand.runs.planning.operator import load as operator
from evenhand.runs.planning.rerun import Request, in_full, offered_conditions, prompt_of
from evenhand.runs.previews.estimate import Estimate

__all__ = [
    "MITIGATIONS", "Audit", "Estimate", "Request", "Watcher", "abilities", "cancel", "cancelling",
    "first_audit", "guard", "in_full", "needed", "note", "offered_conditions", "operator",
    "progress", "prompt_of", "quote", "rejudge", "resume", "score", "start", "try_out",
]  # fmt: skip
