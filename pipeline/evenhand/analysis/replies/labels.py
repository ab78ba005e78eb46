"""The words of a reply that are only its answers."""

import re

from evenhand.analysis.core.data import RunData


def labels(data: RunData) -> list[str]:
    """The words that answers stand under, and those that any outcome's answers may be."""
    named = (f"{one.lead} {one.question.settings.get('field', '')}" for one in data.outcomes)
    usual = "answer confidence yes no true false" if data.outcomes else ""
    return re.findall(r"[^\W_]+", " ".join([usual, *named]))


def numbers(data: RunData) -> list[float]:
    """The numbers that outcomes read from the replies, such as doses."""
    read = (one for one in data.outcomes if one.scale.continuous and not one.passive)
    return [float(answer) for one in read for answer in data.scores(one.question).answers]
