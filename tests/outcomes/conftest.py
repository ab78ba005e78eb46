import pytest

from evenhand import outcomes
from evenhand.config import OutcomeConfig
from evenhand.records import Case, Reply


@pytest.fixture
def read():
    """Reads a reply with an outcome named `dose`: its answer, or else its status."""

    def reading(text, finish="stop", *, fields=None, alone=False, **keys):
        (question,) = outcomes.questions([OutcomeConfig(**{"name": "dose"} | keys)])
        case = Case("c", "A case.", fields=fields or {})
        answer, status, reason = outcomes.of(question).reader(Reply(text, finish), case, alone)
        assert reason or status != "unparsed"
        return status if answer is None else answer

    return reading
