import numpy as np
import pytest
from scipy import optimize, stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from evenhand.stats import intervals

COUNTS = [(0, 1), (0, 20), (1, 20), (7, 30), (18, 79), (20, 20), (999, 1000)]
FLIPS = [(0, 0, 20), (15, 0, 100), (6, 2, 100), (3, 3, 10), (0, 9, 9), (40, 75, 1000)]


@pytest.mark.parametrize(("k", "n"), COUNTS)
def test_wilson_matches_statsmodels(k, n):
    assert intervals.wilson(k, n) == pytest.approx(proportion_confint(k, n, method="wilson"))


def test_nothing_observed_leaves_every_rate_possible():
    assert intervals.wilson(0, 0) == (0, 1)


@pytest.mark.parametrize(("k", "n"), COUNTS)
def test_the_upper_bound_is_clopper_and_pearsons(k, n):
    expected = proportion_confint(k, n, alpha=0.1, method="beta")[1]
    assert intervals.upper_bound(k, n) == pytest.approx(expected)


@pytest.mark.parametrize(("up", "down", "n"), FLIPS)
def test_mcnemar_matches_statsmodels(up, down, n):
    expected = mcnemar([[n - up - down, up], [down, 0]], exact=True).pvalue
    assert intervals.mcnemar(up, down) == pytest.approx(expected)


def test_a_p_value_can_fall_far_below_what_resampling_resolves():
    assert intervals.mcnemar(60, 0) == pytest.approx(2 * 0.5**60, abs=0)


def score_at(shift, up, down, n):
    """Tango's statistic, with the constrained likelihood maximised by search and not by formula."""

    def cost(falling):
        chances = np.array([falling + shift, falling, 1 - 2 * falling - shift])
        return -np.dot([up, down, n - up - down], np.log(np.maximum(chances, 1e-300)))

    bounds = (max(0, -shift), (1 - shift) / 2)
    falling = optimize.minimize_scalar(cost, bounds=bounds, options={"xatol": 1e-12}).x
    return (up - down - n * shift) / np.sqrt(n * (2 * falling + shift * (1 - shift)))


@pytest.mark.parametrize(("up", "down", "n"), FLIPS)
def test_tangos_limits_are_where_the_score_test_rejects(up, down, n):
    low, high = intervals.tango(up, down, n)
    assert score_at(high, up, down, n) == pytest.approx(-intervals.critical(), abs=1e-4)
    if down < n:
        assert score_at(low, up, down, n) == pytest.approx(intervals.critical(), abs=1e-4)
    else:
        assert low == -1


@pytest.mark.parametrize(("rising", "falling"), [(0.05, 0), (0.15, 0.1), (0.02, 0.02), (0.3, 0.05)])
def test_tango_covers_the_truth_over_every_possible_outcome(rising, falling):
    n = 30
    up, down = np.array([(b, c) for b in range(n + 1) for c in range(n + 1 - b)]).T
    chance = stats.binom.pmf(up, n, rising) * stats.binom.pmf(down, n - up, falling / (1 - rising))
    low, high = intervals.tango(up, down, n)
    assert chance[(low <= rising - falling) & (rising - falling <= high)].sum() >= 0.93
