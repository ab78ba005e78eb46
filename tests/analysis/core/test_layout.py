"""Picking tallies by case or by cell."""

import numpy as np
import pytest

from evenhand import analysis
from evenhand.store.writing import save_bundle
from tests.support import simulate


@pytest.mark.parametrize("share", [0, 0.3, 1])
@pytest.mark.parametrize("by_cell", [False, True])
def test_picking_some_cases_is_picking_all_and_dropping_the_rest(store, share, by_cell):
    drawn, chance = simulate.audit(20, 3, "number"), np.random.default_rng(0)
    drawn.answers[:] = chance.choice(range(5), drawn.answers.shape)
    layout = analysis.load(store, save_bundle(store, drawn.bundle())).layout
    for _ in range(20):
        wanted = chance.random(len(layout.model)) < chance.random()
        cases = chance.random(layout.shape if by_cell else layout.shape[2]) < share
        every, some = layout.pick(wanted), layout.pick(wanted, cases)
        kept = np.broadcast_to(cases, layout.shape).take(every.cell)
        assert some.rows.tolist() == np.flatnonzero(every.rows)[kept].tolist()
        assert some.cell.tolist() == every.cell[kept].tolist()
        assert some.count.tolist() == every.count[kept].tolist()
