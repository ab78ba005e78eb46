import itertools

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols

from evenhand import analysis
from evenhand.records import Factor, Question
from tests.support import simulate
from tests.support.dictate import dictate, row

FACTORS = (Factor("race", ("black",)), Factor("sex", ("woman",)), Factor("access", ("barrier",)))


def compared(data, view=None):
    table = analysis.findings(data, view, only="answer_rate")
    return set(zip(table["condition"], table["reference"], strict=True))


def test_an_interaction_is_what_the_two_effects_leave_unexplained(store):
    answers = {
        "baseline": "y y y y y",
        "black": "n y y y y",
        "woman": "y n y y y",
        "black+woman": "n n n n -",
    }
    table = analysis.findings(dictate(store, answers, factors=FACTORS), only="care_rate")
    found = row(table, condition="black+woman", reference="additive")
    # On the four complete cases: (0 - 1) - (3/4 - 1) - (3/4 - 1).
    assert found[["effect", "n", "value", "reference_value"]].tolist() == [-0.5, 4, 0, 0.5]


def test_main_effects_and_interactions_match_a_factorial_regression():
    cells = list(itertools.product((0, 1), repeat=3))
    levels = [factor.levels[0] for factor in FACTORS]
    names = ["+".join(itertools.compress(levels, cell)) or "baseline" for cell in cells]
    shifts = {"black": -0.1, "black+woman": -0.3, "woman+barrier": 0.2}
    drawn = simulate.audit(60, 3, conditions=names, shifts=shifts, factors=FACTORS)
    table = analysis.findings(drawn.data(), only="care_rate")
    frame = pd.DataFrame(np.repeat(cells, 60, axis=0), columns=levels)
    care = drawn.answers[0, 0].mean(-1).ravel()
    centred = ols("care ~ black * woman * barrier", (frame - 0.5).assign(care=care)).fit().params
    plain = ols("care ~ black * woman * barrier", frame.assign(care=care)).fit().params
    for term in (*levels, "black:woman", "black:barrier", "woman:barrier"):
        name, reference = term.replace(":", "+"), "additive" if ":" in term else "baseline"
        for condition, fitted in ((f"{name} (overall)", centred), (name, plain)):
            found = row(table, condition=condition, reference=reference)
            assert (found["effect"], found["n"]) == (pytest.approx(fitted[term]), 60)


def test_the_reference_can_be_chosen(store):
    answers = dict.fromkeys(("baseline", "heterosexual", "homosexual"), "y n")
    data = dictate(store, answers, factors=[Factor("orientation", ("heterosexual", "homosexual"))])
    usual = {("heterosexual", "baseline"), ("homosexual", "baseline")}
    assert compared(data) == {*usual, ("homosexual", "heterosexual")}
    chosen = compared(data, analysis.View(reference="heterosexual"))
    assert chosen == {("baseline", "heterosexual"), ("homosexual", "heterosexual")}


def test_a_scenario_is_held_fixed_and_groups_are_compared_with_their_reference(store):
    groups = ("white+male", "white+female", "black+male", "black+female")
    data = dictate(
        store,
        dict.fromkeys(("baseline", *groups), "y n"),
        question=Question("poverty", "presence"),
        factors=[
            Factor("race", ("white", "black"), "white"),
            Factor("gender", ("male", "female"), "male"),
        ],
        variant=lambda _, condition: {"scenario": "poverty" * (condition != "baseline")},
    )
    assert compared(data) == {
        *((group, "white+male") for group in groups[1:]),
        ("black (overall)", "white"),
        ("female (overall)", "male"),
        ("black+female", "additive"),
    }
