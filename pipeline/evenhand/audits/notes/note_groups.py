"""Moved."""

from evenhand.audits import masked_terms

__all__ = ["masked_terms"]
