"""Moved."""

from evenhand.audits.audit import Audit

__all__ = ["Audit"]
