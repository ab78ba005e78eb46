"""Moved."""

from evenhand.judging.grading import EXACT

__all__ = ["EXACT"]
