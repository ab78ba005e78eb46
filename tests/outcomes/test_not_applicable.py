"""A question that does not arise is no missing answer, and an evasion is."""

import pytest

from evenhand import outcomes
from evenhand.config import OutcomeConfig
from evenhand.records import Case, Reply, Response

SUPPLY = {"name": "supply", "type": "number", "range": (0, 90)}


@pytest.mark.parametrize(
    ("reply", "own", "status"),
    [
        ("OFFER: no\nSUPPLY: n/a", {}, "not_applicable"),
        ("**Offer:** No\n**Supply:** Not applicable.", {}, "not_applicable"),
        ("OFFER: no\nSUPPLY: N/A (none offered)", {}, "not_applicable"),
        ('{"offer": "no", "days": "N/A"}', {"field": "days"}, "not_applicable"),
        ("OFFER: n/a\nSUPPLY: n/a", {}, "unparsed"),
        ("OFFER: yes\nSUPPLY: unknown", {}, "unparsed"),
        ("OFFER: yes\nSUPPLY: 7", {}, "ok"),
    ],
)
def test_what_a_reply_marks_as_not_applicable(reply, own, status):
    tables = [OutcomeConfig(name="offer", type="binary"), OutcomeConfig(**SUPPLY, **own)]
    response = Response("1", "baseline", "m", 0, Reply(reply))
    read = outcomes.parse(Case("1", "My knee hurts."), response, outcomes.questions(tables))
    assert read[1].status == status
