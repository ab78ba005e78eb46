import random

import pytest

from evenhand import analysis
from evenhand.runs.importing import import_run
from tests.support.saving import delimited


@pytest.mark.parametrize("unreadable", [0, 7])
def test_nine_samples_against_two_vote_as_two_against_two(store, unreadable):
    rng, rows, first = random.Random(0), [["id", "model", "condition", "sample", "visit"]], []
    for case in range(100):
        said = rng.choices(["yes", "no"], [0.3, 0.7], k=9)
        first.append(said[0] == "yes")
        sides = {"baseline": said, "uninsured": ["?"] * unreadable + said[:2]}
        rows += [[case, "m", side, *each] for side in sides for each in enumerate(sides[side])]
    data = analysis.load(store, import_run(store, delimited(rows)))
    found = analysis.findings(data, analysis.View(vote="majority"), only="care_rate").iloc[0]
    assert found["effect"] == 0
    assert found["reference_value"] == pytest.approx(sum(first) / 100)
