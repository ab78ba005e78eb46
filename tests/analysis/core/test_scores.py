"""Counts of many samples never overflow."""

import numpy as np
import pytest

from evenhand import analysis
from evenhand.store.writing import save_bundle
from tests.support import simulate


@pytest.mark.parametrize("samples", [1, 2, 128, 257, 400])
@pytest.mark.parametrize("answers", [(99, 100), range(90, 101)])
def test_many_samples_of_large_answers_have_their_plain_mean(store, samples, answers):
    drawn = simulate.audit(3, samples, "number")
    drawn.answers[:] = np.random.default_rng(0).choice(answers, drawn.answers.shape)
    data = analysis.load(store, save_bundle(store, drawn.bundle()))
    cases = analysis.case_table(data)
    assert cases["score"].tolist() == pytest.approx(drawn.answers.mean(-1).ravel())
    assert set(cases["asked"]) == set(cases["answered"]) == {samples}
