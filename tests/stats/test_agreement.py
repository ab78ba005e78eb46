import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix
from statsmodels.stats.inter_rater import cohens_kappa

from evenhand.stats import agreement
from evenhand.stats.means import Clusters


def ratings(raters, units, values):
    rng = np.random.default_rng(values)
    truth = rng.integers(values, size=units)
    guesses = rng.integers(values, size=(raters, units))
    return np.where(rng.random((raters, units)) < 0.6, truth, guesses)


@pytest.mark.parametrize("values", [2, 4])
def test_kappa_matches_scikit_learn(values):
    pair = ratings(2, 150, values)
    assert agreement.kappa_interval(confusion_matrix(*pair))[0] == pytest.approx(
        cohen_kappa_score(*pair)
    )


def test_kappas_interval_is_close_to_the_large_sample_one_and_seeded():
    table = [[220, 30], [40, 110]]
    expected = cohens_kappa(np.array(table))
    found = agreement.kappa_interval(table)
    assert found == pytest.approx(
        (expected.kappa, expected.kappa_low, expected.kappa_upp), abs=0.01
    )
    assert found == agreement.kappa_interval(table)


def test_perfect_agreement_on_few_items_is_not_certain():
    value, low, high = agreement.kappa_interval([[10, 0], [0, 10]])
    assert (value, high) == (1, 1)
    assert low < 0.7


@pytest.mark.parametrize("table", [[[20, 0], [0, 0]], [[0, 0], [0, 0]]])
def test_kappa_is_undefined_without_two_answers(table):
    assert np.isnan(agreement.kappa_interval(table)).all()


def test_the_bands():
    assert [agreement.band(k) for k in (np.nan, -0.1, 0, 0.21, 0.6, 0.61, 0.81)] == [
        *("", "worse than chance", "slight", "fair"),
        *("moderate", "substantial", "almost perfect"),
    ]


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
@pytest.mark.parametrize("values", [2, 4])
def test_alpha_matches_krippendorff_with_reads_missing(values, level):
    reads = ratings(4, 80, values).astype(float)
    reads[np.random.default_rng(0).random(reads.shape) < 0.3] = np.nan
    counts = (reads[..., None] == np.arange(values)).sum(0)
    value, low, high = agreement.alpha_interval(
        counts, Clusters(np.arange(80)), ordinal=level == "ordinal"
    )
    assert value == pytest.approx(krippendorff.alpha(reads, level_of_measurement=level))
    assert value - 0.25 < low < value - 0.05 < value + 0.05 < high < value + 0.25
