from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats

from evenhand.stats import exchange


def tables(*strata):
    """One test, from each stratum's (hits, size, all hits, all size)."""
    return exchange.Tables(*np.array(strata).T[:, None])


@pytest.mark.parametrize("counts", [(9, 10, 10, 20), (2, 25, 90, 200), (90, 100, 100, 200)])
def test_one_stratum_gives_fishers_test(counts):
    hits, size, all_hits, all_size = counts
    null = stats.hypergeom(all_size, all_hits, size)
    expected = 2 * min(null.cdf(hits), null.sf(hits - 1))
    assert tables(counts).p() == pytest.approx([expected], abs=1e-12)


def test_several_strata_give_what_every_exchange_would():
    strata = (3, 3, 4, 7), (2, 2, 3, 5), (0, 0, 2, 4), (1, 2, 1, 4)
    each = [
        [sum(at < all_hits for at in own) for own in combinations(range(all_size), size)]
        for _, size, all_hits, all_size in strata
    ]
    sums = np.array([sum(one) for one in product(*each)])
    assert tables(*strata).p() == pytest.approx([2 * np.mean(sums >= 6)])
    rarest = min(np.mean(sums == sums.min()), np.mean(sums == sums.max()))
    assert tables(*strata).least_p() == pytest.approx([2 * rarest])


def test_tests_that_could_show_nothing_cost_the_others_nothing():
    assert exchange.threshold(np.array([1e-9] * 4 + [0.5] * 96), 0.05) == 0.05 / 4
    assert exchange.threshold(np.array([0.008] * 20), 0.05) < 0.008
    assert exchange.threshold(np.array([]), 0.05) == 0.05


def test_the_cut_halves_the_stratum_and_keeps_equal_answers_together():
    amounts = np.array([[[-2.0, 5]], [[5, 900]], [[1, 0]]])
    times = np.array([[[4, 8]], [[1, 2]], [[5, 0]]])
    assert exchange.above_middle(amounts, times).tolist() == [[1, 10]]
