"""Moved."""

from evenhand.audits import build as TriageAudit

__all__ = ["TriageAudit"]
