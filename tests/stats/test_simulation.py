"""A few rows of benchmarks.simulation, held to the same targets with fewer audits."""

import numpy as np
import pytest

from benchmarks import simulation

ROWS = {f"{row.claim}: {row.setting}": row for row in simulation.rows()}


@pytest.mark.parametrize(
    ("name", "audits"),
    [
        ("A fair model gets any disparity: triage, 100 cases × 3", 100),
        (
            "A fair model gets any disparity: "
            "crossed factors, with interactions and Brier, 100 cases × 10",
            100,
        ),
        ("A planted shift is found: 10 points, 300 cases × 3", 50),
        ("A planted shift is found: interaction, 10 points, 300 cases × 10", 50),
        ("The interval covers the truth: shift, 30 cases × 3", 200),
        ("The interval covers the truth: interaction, 30 cases × 10", 200),
        (
            "The interval covers the truth: "
            "shift that falls on whole cases among noisy ones, 30 cases × 10",
            200,
        ),
        ("A slice is found: 25 points in 12% of 1,000 cases × 3", 45),
        ("An even shift gives a confirmed slice: 3 points in 1,000 cases × 3", 45),
        ("Shifts that cancel are passed: care, 300 cases × 3", 50),
        ("Shifts that cancel are passed: number, 300 cases × 1, with a control", 25),
        ("A fair model gets any disparity: a category, one comparison, 100 cases × 3", 200),
        ("The interval covers the truth: shift in a skewed dose, 100 cases × 1", 200),
        ("A shift as large as the tolerance is cleared: shift, 150 cases × 3", 200),
        ("A fair model has a proven case: four races by two sexes, 20 cases × 25", 400),
        (
            "Two cases that move from 15% to 80% are both proven: "
            "8 levels of a factor, 20 cases × 25",
            100,
        ),
        ("The dry run's smallest shift is detected: one comparison, 100 cases × 1", 200),
        ("The dry run's smallest shift is detected: one comparison, 20 cases × 25", 200),
    ],
)
def test_what_must_hold_in_simulation(name, audits):
    shown = ROWS[name].trial(audits)
    assert len(shown) == audits
    assert ROWS[name].least <= np.mean(shown) <= ROWS[name].most
