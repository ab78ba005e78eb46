"""Moved."""

from evenhand.judging.meaning import normalise

__all__ = ["normalise"]
