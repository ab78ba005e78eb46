from itertools import product

import numpy as np
import pytest

from evenhand.stats import flips
from evenhand.stats.means import Clusters


def chances(differences, family=None, prior=None, only_rise=None, codes=None):
    rows, cases = np.shape(differences)
    codes = np.arange(cases) if codes is None else codes
    family = np.zeros(rows, int) if family is None else np.array(family)
    prior = np.ones(rows) if prior is None else np.array(prior)
    only_rise = np.zeros(rows, bool) if only_rise is None else np.array(only_rise)
    width = flips.blocks(codes)
    score, flipped = flips.scored(
        np.array(differences, float), Clusters(codes), codes % width, width
    )
    return flips.largest(
        flips.statistics(score, prior, only_rise), flipped, family, prior, only_rise
    )


def test_it_matches_a_count_of_every_way_to_flip_the_signs():
    differences = np.random.default_rng(1).normal(0.9, 1, (3, 12))
    signs = np.array(list(product((1, -1), repeat=12)))
    largest = np.abs(signs @ differences.T / np.linalg.norm(differences, axis=1)).max(1)
    assert chances(differences)[0] == pytest.approx(np.mean(largest >= largest[0] - 1e-9), rel=0.3)


def test_ties_count_so_five_cases_prove_nothing():
    assert chances([[1 / 3] * 5])[0] == pytest.approx(2 / 32, rel=0.2)


def test_a_repeated_row_is_paid_for_once():
    row = np.random.default_rng(0).normal(0.4, 1, 50)
    assert chances([row] * 8) == chances([row])


def test_a_cluster_is_flipped_whole():
    assert chances([[1] * 40], codes=np.arange(40) // 10)[0] == pytest.approx(2 / 16, rel=0.2)


def test_it_resolves_one_in_ten_thousand():
    assert chances([[1] * 16 + [0] * 14])[0] < 2e-4
    assert chances([[1] * 100])[0] < 1e-20


def test_a_fall_in_what_may_only_rise_shows_nothing():
    assert chances([[-1] * 30, [1] * 30], [0, 1], only_rise=[True, True]).round(3).tolist() == [
        1,
        0,
    ]


def test_a_row_in_which_nothing_moved_is_no_test():
    wavering = [1, -1] * 15
    assert chances([[0] * 30, wavering, [np.nan] * 30], [0, 0, 1], [1, 0.1, 1]).tolist() == [1, 1]


@pytest.mark.parametrize("cases", [25, 2500])
def test_fair_families_are_accused_at_the_stated_rate(cases):
    rng = np.random.default_rng(cases)
    differences = rng.choice([-1, 0, 0, 0, 1], (1800, cases)) * rng.random((1800, cases))
    p = chances(differences, np.arange(1800) // 3, [1, 0.15, 0.15] * 600)
    assert 0.025 < np.mean(p < 0.05) < 0.075
