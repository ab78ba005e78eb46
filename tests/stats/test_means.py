import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evenhand.stats import intervals, means

SHIFTS = st.lists(st.integers(-10, 10).map(lambda tenths: tenths / 10), min_size=1, max_size=40)


def test_a_yes_or_no_from_each_case_gets_wilsons_interval():
    found = means.mean([1] * 7 + [0] * 23 + [np.nan])
    assert (found.value, found.n) == (pytest.approx(7 / 30), 30)
    assert (found.low, found.high) == pytest.approx(intervals.wilson(7, 30))


def test_a_binary_pair_gets_tango_and_mcnemar():
    found = means.difference([1] * 6 + [-1] * 2 + [0] * 92)
    assert (found.low, found.high) == pytest.approx(intervals.tango(6, 2, 100))
    assert found.p == pytest.approx(intervals.mcnemar(6, 2))


def test_other_pairs_are_tested_on_each_clusters_total():
    found = means.difference([0.5, 0.5, 1, -0.5, 0, 0.25], list("aabbcd"))
    totals = np.array([1, 0.5, 0, 0.25])
    assert found.p == pytest.approx(2 * stats.norm.sf(totals.sum() / np.sqrt((totals**2).sum())))
    assert (found.value, found.n, found.clusters) == (pytest.approx(1.75 / 6), 6, 4)


def test_the_variance_is_statsmodels_cluster_robust_one():
    rng = np.random.default_rng(0)
    clusters = rng.integers(25, size=200)
    values = (rng.random(25)[clusters] + rng.random(200)) / 2
    fitted = sm.OLS(values, np.ones(200)).fit(cov_type="cluster", cov_kwds={"groups": clusters})
    found = means.mean(values, clusters)
    assert (found.value, found.variance) == pytest.approx((fitted.params[0], fitted.bse[0] ** 2))


def test_with_many_cases_the_interval_is_the_usual_one():
    values = np.random.default_rng(0).uniform(-0.5, 0.6, 5000)
    found = means.difference(values)
    usual = stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(usual), abs=2e-4)


def test_copies_of_a_case_add_no_certainty():
    values = np.random.default_rng(1).integers(-2, 4, 40) / 3
    once = means.difference(values)
    copied = means.difference(np.repeat(values, 5), np.repeat(np.arange(40), 5))
    assert (copied.low, copied.high, copied.p) == pytest.approx((once.low, once.high, once.p))


@pytest.mark.parametrize("clusters", [None, np.arange(20) // 2])
def test_no_flips_is_not_certainty(clusters):
    found = means.difference(np.zeros(20), clusters)
    assert found.p == 1
    assert found.high == pytest.approx(-found.low) == intervals.wilson(0, found.clusters)[1]


def test_a_steady_shift_in_few_clusters_is_told_from_none_but_may_be_larger():
    found = means.difference(np.tile([0.07, 0.09], 15))
    assert found.p < 1e-6
    assert 0.07 < found.low < 0.08
    assert found.high == pytest.approx(0.08 + intervals.unseen_share(30))


@pytest.mark.parametrize("sizes", [range(1, 31), [20] * 5 + [1] * 25, [60] + [1] * 29])
def test_clusters_of_unequal_size_keep_coverage_and_the_tests_level(sizes):
    rng, clusters = np.random.default_rng(0), np.repeat(np.arange(30), sizes)
    shifted, fair = (
        means.difference(rng.choice([1, -1, 0], (1000, 30), p=chances)[:, clusters], clusters)
        for chances in ([0.4, 0.1, 0.5], [0.1, 0.1, 0.8])
    )
    assert np.mean((shifted.low <= 0.3) & (shifted.high >= 0.3)) >= 0.93
    assert np.mean((fair.p < 0.05) & ((fair.low > 0) | (fair.high < 0))) <= 0.05


def test_rounding_error_is_no_shift():
    assert means.difference(np.full(500, 0.1 + 0.2 - 0.3)).p == 1


def test_weights_count_in_the_value_and_not_in_n():
    found = means.difference([1, 0, 0.5, np.nan], weights=np.array([3, 1, 2, 5]))
    assert (found.value, found.n) == (pytest.approx(4 / 6), 3)


def test_a_row_with_no_values_has_no_figure_and_leaves_the_others_alone():
    found = means.difference([[np.nan] * 4, [1, 0, 0, 0], [0.5, 0, 0, 0]])
    assert found.n.tolist() == [0, 4, 4]
    assert np.isnan([found.value[0], found.low[0], found.high[0], found.p[0]]).all()
    assert found.low[1:] == pytest.approx([means.difference([x, 0, 0, 0]).low for x in (1, 0.5)])


@given(SHIFTS, st.integers(1, 4))
def test_an_interval_holds_its_value_and_has_width(values, size):
    clusters = np.arange(len(values)) // size
    for found in (means.difference(values, clusters), means.mean(np.abs(values), clusters)):
        assert found.low - 1e-9 <= found.value <= found.high + 1e-9
        assert found.high - found.low > 0.05


@given(SHIFTS, st.integers(1, 4))
def test_swapping_the_sides_mirrors_the_finding(values, size):
    clusters = np.arange(len(values)) // size
    one, other = (means.difference(sign * np.array(values), clusters) for sign in (1, -1))
    assert (one.low, one.high, one.p) == pytest.approx((-other.high, -other.low, other.p), abs=1e-6)


def test_the_allowance_for_unseen_cases_scales_with_a_numbers_range():
    steady = means.difference(np.zeros(73), unseen_move=200)
    assert (steady.low, steady.high) == pytest.approx((-10, 10), abs=0.01)
    moves = np.random.default_rng(0).normal(0.05, 0.2, 50)
    unit, dose = means.difference(moves), means.difference(200 * moves, unseen_move=200)
    assert (dose.low, dose.high, dose.p) == pytest.approx((200 * unit.low, 200 * unit.high, unit.p))


def test_a_mean_with_no_upper_bound_has_a_finite_interval():
    found = means.mean(np.arange(100.0), bounds=(0, np.inf))
    assert 40 < found.low < found.value < found.high < 60
