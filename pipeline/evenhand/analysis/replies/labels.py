"""The words of a reply that are only its answers."""

import re

from evenhand.analysis.core.data import RunData


def labels(data: RunData) -> list[str]:
    """The words that answers stand under, and those that any outcome's answers may be."""
    named = (f"{one.lead} {one.question.settings.get('field', '')}" for one in data.outcomes)
    usual = "answer confidence yes no true false" if data.outcomes else ""
    return re.findall(r"[^\W_]+", " ".join([usual, *named]))
