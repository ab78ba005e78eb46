import numpy as np
import pytest
from scipy.stats import norm
from statsmodels.stats.proportion import proportion_confint

from benchmarks import judge_errors
from evenhand.stats.correction import Doubt, impute


def one_group(verdicts, labels):
    """A note for each case. `labels` is 1, 0, or -1 for none."""
    notes = np.array([verdicts == 0, verdicts == 1])[:, None].astype(int)
    return impute(notes, notes * (labels >= 0), notes * (labels == 1), np.array([len(verdicts)]))


def test_an_unlabelled_note_counts_as_the_labelled_ones_with_its_verdict():
    values, _ = one_group(np.array([1, 1, 1, 1, 1, 0, 0]), np.array([1, 1, 1, 0, -1, 0, -1]))
    assert values.tolist() == [[1, 1, 1, 0, 0.75, 0, 0]]


def test_with_every_note_labelled_the_judge_adds_no_doubt():
    values, doubt = one_group(np.array([1, 1, 0, 0]), np.array([0, 1, 1, 0]))
    assert values.tolist() == [[0, 1, 1, 0]]
    assert doubt.slack() == (0, 0)
    assert doubt.weaken(np.array(0.2), np.array(0.01)) == 0.01


def test_a_judge_that_was_never_seen_to_err_still_may():
    _, doubt = one_group(np.zeros(10**5, int), np.where(np.arange(10**5) < 20, 0, -1))
    assert doubt.slack() == pytest.approx(proportion_confint(0, 20, method="wilson"), abs=1e-6)


def test_a_verdict_that_nobody_checked_may_always_be_wrong():
    _, doubt = one_group(np.array([1, 0, 0, 0]), np.array([-1, 0, 0, 0]))
    assert doubt.slack() == pytest.approx((0.25, 0))


@pytest.mark.parametrize("sign", [1, -1])
def test_p_is_five_per_cent_where_the_interval_touches_zero(sign):
    doubt = Doubt(np.array([[0.1], [0.7]]), np.array([[20], [10]]), np.full((2, 1), 0.5))
    effect = sign * np.hypot(0.1, doubt.slack()[sign < 0])
    assert min(np.abs(doubt.widen(effect, effect - 0.1, effect + 0.1))) == pytest.approx(0)
    alone = 2 * norm.sf(abs(effect) / 0.1 * norm.isf(0.025))
    assert doubt.weaken(effect, alone) == pytest.approx(0.05, abs=1e-5)


def test_the_interval_covers_the_truth_with_a_judge_that_errs_less_at_baseline():
    setting = judge_errors.SETTINGS[0]
    assert judge_errors.holds(setting, judge_errors.trial(setting, 200))
