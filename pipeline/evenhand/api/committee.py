"""Until its last callers have moved."""

from evenhand.review import grounds, pairs
from evenhand.review.grounds import GROUNDS

__all__ = ["GROUNDS", "grounds", "pairs"]
