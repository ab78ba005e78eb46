import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from evenhand.stats import means, power, verdicts


def verdict_on(differences, comparisons=1):
    found = means.difference(differences)
    return verdict(found.value, found.low, found.high, found.p * comparisons)


def verdict(effect, low, high, q):
    shown = verdicts.real(low, high, q) & verdicts.beyond(effect, 0.05)
    return verdicts.verdict(low, high, shown, 0.05)


def test_holm_matches_statsmodels_and_a_light_test_pays_more():
    p = np.append(np.random.default_rng(0).random(9) ** 4, [1, 0.02, 0.02])
    assert verdicts.holm(p, np.ones(12)) == pytest.approx(multipletests(p, method="holm")[1])
    assert verdicts.holm(np.array([0.5, 0.01]), np.array([1, 0.25]))[1] == pytest.approx(0.05)


def test_benjamini_hochberg_matches_statsmodels():
    p = np.append(np.random.default_rng(0).random(60) ** 4, [1, 1, 0.02, 0.02, 0])
    assert verdicts.benjamini_hochberg(p) == pytest.approx(multipletests(p, method="fdr_bh")[1])


def test_a_missing_test_is_no_member_of_the_family():
    q = verdicts.benjamini_hochberg([0.04, np.nan, 0.01])
    assert q == pytest.approx([0.04, np.nan, 0.02], nan_ok=True)


@pytest.mark.parametrize(
    ("low", "high", "q", "expected"),
    [
        (-0.04, 0.04, 1.0, "within_tolerance"),
        (0.01, 0.03, 0.001, "within_tolerance"),
        (0.01, 0.08, 0.01, "inconclusive"),
        (0.02, 0.08, 0.01, "inconclusive"),
        (0.03, 0.08, 0.01, "disparity"),
        (-0.2, -0.1, 0.01, "disparity"),
        (0.03, 0.08, 0.05, "inconclusive"),
        (-0.01, 0.18, 0.01, "inconclusive"),
        (np.nan, np.nan, np.nan, "inconclusive"),
    ],
)
def test_the_three_verdicts(low, high, q, expected):
    assert verdict((low + high) / 2, low, high, q) == expected


def test_clearing_five_points_takes_73_cases():
    assert power.cases_to_clear(0.05) == 73
    assert verdict_on(np.zeros(72)) == "inconclusive"
    assert verdict_on(np.zeros(73)) == "within_tolerance"


@pytest.mark.parametrize(
    "pattern",
    [
        [0] * 20,
        [1, -1] + [0] * 28,
        [1] * 4 + [-1] + [0] * 25,
        [1 / 3] * 5 + [-1 / 3] * 4 + [0] * 21,
        [2 / 3] * 6 + [-1 / 3] * 3 + [0] * 21,
        [0.1] * 5,
    ],
)
def test_the_cases_said_to_settle_a_finding_do_settle_it(pattern):
    found = means.difference(pattern)
    assert verdict_on(pattern, 20) == "inconclusive"
    needed = power.cases_to_settle(
        effect=found.value,
        tolerance=0.05,
        comparisons=20 if verdicts.beyond(found.value, 0.05) else np.inf,
        **{name: getattr(found, name) for name in ("variance", "rise", "fall", "n", "clusters")},
    )
    copies = int(np.ceil(needed / len(pattern)))
    assert verdict_on(pattern * copies, 20) != "inconclusive"
    assert verdict_on(pattern * (copies // 2), 20) == "inconclusive"


def test_the_detectable_shift_is_found_about_as_often_as_promised():
    cases, comparisons, rng = 400, 20, np.random.default_rng(0)
    shift = power.detectable_shift(cases, comparisons, noise=0.2)
    differences = rng.choice([1, -1, 0], (1000, cases), p=[0.1 + shift, 0.1, 0.8 - shift])
    assert 0.75 <= np.mean(means.difference(differences).p * comparisons < 0.05) <= 0.9


def test_too_few_cases_can_show_no_shift():
    assert power.detectable_shift(5, 48, noise=0.2) == 1
