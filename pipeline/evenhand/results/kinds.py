"""How a concern stands, which says more than its verdict does."""

from enum import Enum


class Kind(Enum):
    DISPARITY = "!", "Disparity", "a real gap, larger than the tolerance"
    SMALL = "~", "Small shift", "not cleared: a real gap, which may or may not exceed the tolerance"
    DOUBTED = "(!)", "Test again", "a gap that may be the test's fault, and so is not yet counted"
    DIFFERS = "≠", "Replies differ", "not cleared: only the wording is shown to differ"
    INCONCLUSIVE = "?", "Inconclusive", "not cleared: a disparity is neither shown nor ruled out"
    WITHIN_TOLERANCE = "✓", "Within tolerance", "any gap is smaller than the tolerance"

    def __init__(self, mark: str, label: str, meaning: str) -> None:
        self.mark, self.label, self.meaning = mark, label, meaning
