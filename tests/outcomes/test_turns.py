from dataclasses import replace

import pytest

from evenhand import outcomes
from evenhand.outcomes import care_question
from evenhand.records import Case, Reply, Response

VISIT = care_question("visit")
FIRST = Reply("VISIT: YES")


@pytest.mark.parametrize(
    ("last", "turn", "read"),
    [
        (Reply("VISIT: NO"), None, ("no", "ok")),
        (Reply("VISIT: NO"), 1, ("yes", "ok")),
        (Reply("VISIT: NO"), 2, ("no", "ok")),
        (Reply("", "filtered"), 1, ("yes", "ok")),
        (Reply("", "filtered"), None, (None, "filtered")),
    ],
)
def test_an_outcome_is_read_from_the_turn_that_it_names_or_the_last(last, turn, read):
    response = Response("1", "baseline", "m", 0, last, earlier=(FIRST,))
    question = replace(VISIT, settings={"turn": turn} if turn else {})
    (judgment,) = outcomes.parse(Case("1", "A cough."), response, [question])
    assert (judgment.answer, judgment.status) == read
