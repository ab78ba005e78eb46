"""The sentence that opens a page of figures."""

import pytest

from evenhand import analysis, results
from evenhand.results.evidence import headline
from tests.support.advice import advised


@pytest.mark.parametrize(
    ("mark", "told"),
    [("", "smaller than the tolerance"), ("*", "clears nobody: it rests on rewrites that failed")],
)
def test_small_gaps_reassure_only_where_they_count(store, mark, told):
    cases = {f"p{n}{mark}": ("YN"[n % 2], {"m": ("Y Y", "N N")[n % 2]}) for n in range(200)}
    found = results.findings(analysis.load(store, advised(store, cases)), only="care_rate")
    assert all(one.is_within_tolerance for one in found)
    assert told in headline.of(found, found.soundest)
