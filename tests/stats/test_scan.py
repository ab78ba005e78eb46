import numpy as np
import pytest
from scipy import stats

from evenhand.stats import means, scan


def test_the_screen_is_the_exact_score_where_cases_are_independent():
    rng = np.random.default_rng(0)
    members = rng.random((30, 200)) < 0.3
    differences = rng.integers(-3, 4, 200) / 3 + members[0]
    differences[:10] = np.nan
    rough = scan.screen(differences, members.astype(np.float32), 15)
    exact = scan.confirm(differences, members, means.Clusters(np.arange(200)))
    assert rough.z == pytest.approx(exact, abs=1e-4)
    assert rough.z.argmax() == rough.fit.argmax() == 0


def test_a_slice_that_moves_less_than_the_rest_or_just_as_much_scores_nothing():
    members = (np.arange(100) < 30)[None].astype(np.float32)
    for differences in (np.where(members[0], 0.1, 0.9), np.full(100, 1 / 3)):
        assert scan.screen(differences, members, 15).z == 0


@pytest.mark.parametrize("chance", [0.025, 0.5])
def test_picking_is_undone_by_the_truncated_normal(chance):
    truth = scan.after_picking(0.25, 0.2, 0.04, chance)
    beyond = stats.truncnorm.sf(0.25, (0.2 - truth) / 0.04, np.inf, truth, 0.04)
    assert beyond == pytest.approx(chance, abs=1e-6)
    assert scan.after_picking(0.9, 0.2, 0.04, 0.5) == pytest.approx(0.9)
