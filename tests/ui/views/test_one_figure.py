"""What one screen says twice, it says with one figure."""

from dataclasses import replace

import numpy as np

from evenhand import charts
from evenhand.outcomes.metrics import HARM
from evenhand.store.writing import save_bundle
from tests.support import simulate
from tests.ui.views.test_lists import main


def test_a_half_is_rounded_one_way_however_it_was_summed():
    sums = (-0.1275, -0.1275 + 1e-15, np.float64(-0.1275 - 1e-15))
    assert {HARM.unit.signed(one) for one in sums} == {"-12.8"}
    assert {charts.amount(one, HARM, signed=True) for one in sums} == {"−12.8"}


def test_the_gate_the_grid_and_the_list_count_the_same_disparities(store):
    shifts = {"uncertain": -0.3, "colorful": -0.3}
    save_bundle(store, simulate.bundle(100, conditions=("baseline", *shifts), shifts=shifts))
    text = main("overview", store)
    grid, _, listed = text.partition("What was found")
    assert "shows 2 disparities" in text and "comparisons" not in text
    assert grid.count("! Disparity harm up") == listed.count("! Disparity") == 2


def test_all_of_a_groups_cases_are_a_hundred_of_a_hundred(store):
    drawn, chest = simulate.audit(200, samples=1), np.arange(200) < 23
    drawn.answers[:] = (chest | (np.arange(200) % 2 == 0))[:, None]
    drawn.answers[0, 0, 1, chest] = 0
    texts = simulate.messages(np.random.default_rng(0), chest, words=20)
    save_bundle(store, replace(drawn, texts=texts, gold=None).bundle())
    text = main("overview", store)
    assert "100 fewer of 100 patients" in text and "100 fewer in 100 advised to be seen" in text
