from dataclasses import astuple

import numpy as np

from evenhand.stats import arrays, means


def test_only_missing_values_are_filled_whatever_the_layout():
    values = np.array([[np.nan, -1.5, np.inf], [5e-324, -np.nan, -np.inf]])
    for given in (values, values.T, values[:, ::2], values.astype(np.float32), values[0, 0]):
        np.testing.assert_array_equal(arrays.filled(given), np.where(np.isnan(given), 0, given))


def test_rows_taken_in_pieces_give_what_each_gives_alone():
    rng = np.random.default_rng(0)
    values = rng.integers(-3, 4, (3, 5, 9001)) / 3
    values[rng.random(values.shape) < 0.2] = np.nan
    values[1] = np.sign(values[1])
    np.testing.assert_allclose(arrays.average(values), np.nanmean(values, -1))
    for clusters, weights in ((None, None), (np.arange(9001) // 4, rng.random(9001))):
        together = astuple(means.difference(values, clusters, weights=weights))
        for at in np.ndindex(3, 5):
            alone = astuple(means.difference(values[at], clusters, weights=weights))
            np.testing.assert_allclose([figure[at] for figure in together], alone, rtol=1e-9)
