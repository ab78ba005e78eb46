"""Runs that go on in the background, with the models that the dashboard's operator allows."""

from evenhand import audits
from evenhand.audits.base import Audit
from evenhand.audits.mitigation import LABELS as MITIGATIONS
from evenhand.config import AuditConfig, validate
from evenhand.models import abilities, note
from evenhand.models.address import is_loopback
from evenhand.records import Run
from evenhand.runs.estimate import Estimate
from evenhand.runs.launch import cancel, estimate, progress, rejudge, resume, start
from evenhand.runs.operator import load as operator
from evenhand.runs.rerun import Request, configured_wording, in_full, offered_conditions, prompt_of
from evenhand.store import Store

__all__ = [
    "MITIGATIONS", "Estimate", "Request", "abilities", "cancel", "cancelling", "configured_wording",
    "estimate", "in_full", "is_loopback", "note",
    "offered_conditions", "operator", "preset", "progress", "prompt_of", "rejudge", "resume",
    "start",
]  # fmt: skip


def preset(audit: str, **settings: object) -> Audit:
    """An audit as it is before anything but these keys of an audit file has been chosen."""
    return audits.build(
        validate(AuditConfig, {"name": "new", "audit": audit, **settings}, "This audit")
    )


def cancelling(store: Store, run: Run) -> bool:
    """Whether the run has been asked to stop, and has yet to."""
    return (
        run.status == "running" and store.locks.usable and store.locks.cancel_flag(run.id).exists()
    )
