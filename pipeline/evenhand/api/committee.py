"""What the pages need of the committee's record. It is not a public interface."""

from evenhand.review import blind, decisions, grounds, pairs, products, timeline, versions
from evenhand.review.grounds import GROUNDS
from evenhand.review.keyed import Finding, Keyed, is_slice
from evenhand.store import marks

__all__ = [
    "GROUNDS",
    "Finding",
    "Keyed",
    "blind",
    "decisions",
    "grounds",
    "is_slice",
    "marks",
    "pairs",
    "products",
    "timeline",
    "versions",
]
