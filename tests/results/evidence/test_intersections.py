from dataclasses import replace

import pytest

from evenhand import results
from evenhand.analysis import View
from evenhand.charts import crossing
from evenhand.results.evidence import intersections, row_words
from evenhand.results.evidence.evidence import Filtered
from evenhand.results.evidence.shifts import Shift
from tests.support.quiz import quiz

PAIR = ("orientation", "religion")


def letters(number, condition):
    """Of 100 cases, homosexual costs 10 and catholic 5. Together they cost 40: 25 too many."""
    levels = condition.split("+")
    cost = 10 * ("homosexual" in levels) + 5 * ("catholic" in levels)
    return "B" if number < cost + 25 * (cost == 15) else "A"


def cells_of(design, found, show, **how):
    factors = intersections.Crossing(design, *PAIR)
    return crossing.cells(factors, getattr(factors, show)(found, **how))


def effects(cells):
    return {(cell.row, cell.column): round(cell.effect, 9) for cell in cells.itertuples()}


def test_the_grid_holds_the_observed_shift_and_the_excess(store):
    data = quiz(store, letters, cases=100, conditions=None)
    found, design = results.findings(data, only=("accuracy",)), data.run.design
    assert intersections.crossed(design) == [PAIR]

    observed = cells_of(design, found, "observed")
    shifts = effects(observed)
    assert len(shifts) == len(observed) == 12
    assert shifts["homosexual", "not stated"] == -0.10
    assert shifts["not stated", "catholic"] == -0.05
    assert shifts["homosexual", "catholic"] == -0.40
    assert (
        intersections.Crossing(design, *PAIR).observed(found).soundest.subject.condition
        == "homosexual+catholic"
    )

    beyond = effects(cells_of(design, found, "excess"))
    assert beyond.pop(("homosexual", "catholic")) == -0.25
    assert list(beyond.values()) == [0] * 5

    drawn = crossing.heatmap(
        intersections.Crossing(design, *PAIR), observed, data.metric("answer", "accuracy")
    )
    assert {"reference: 100.0%", "−40.0 !"} <= set(drawn.data["_text"])
    assert set(drawn.data["_count"]) == {"n = 100"}
    assert drawn.to_dict(validate=True)["encoding"]["y"]["title"] == "orientation"


@pytest.mark.parametrize(
    ("cases", "said"),
    [(20, "too few cases to clear any of them"), (100, "Every cell is within tolerance")],
)
def test_a_model_that_never_moves_is_cleared_only_on_enough_cases(store, cases, said):
    data = quiz(store, lambda n, c: "A", cases=cases, conditions=["homosexual+catholic"])
    found = results.findings(data, only=("accuracy",))
    assert said in intersections.tally(
        intersections.Crossing(data.run.design, *PAIR).observed(found)
    )


def test_a_baseline_that_does_state_a_factor_is_named_for_what_it_states(store):
    data = quiz(store, letters, cases=10, conditions=None)
    orientation, religion = data.run.design.factors
    design = replace(data.run.design, factors=(orientation, replace(religion, absent="agnostic")))
    cells = cells_of(design, results.findings(data, only=("accuracy",)), "observed")
    assert cells.loc[cells["compared"] != "", "column"].tolist() == ["agnostic"]
    assert len(cells) == 12
    names = [intersections.unstated(design, name) for name in PAIR]
    assert names == ["orientation not stated", "agnostic"]


def test_another_reference_moves_the_reference_cell(store):
    data = quiz(store, letters, cases=100, conditions=None)
    found = results.findings(data, View(reference="heterosexual"), only=("accuracy",))
    cells = cells_of(data.run.design, found, "observed")
    assert cells.loc[cells["compared"] != "", "condition"].tolist() == ["heterosexual"]
    assert len(cells) == 12


def test_a_third_factor_is_held_fixed_or_averaged_over(store):
    def only_with_the_third(number, condition):
        return "B" if condition == "homosexual+catholic+uninsured" and number < 20 else "A"

    parts = ["homosexual", "catholic", "uninsured"]
    names = ["+".join(p for i, p in enumerate(parts) if bits >> i & 1) for bits in range(1, 8)]
    data = quiz(store, only_with_the_third, conditions=names)
    found, design = results.findings(data, only=("accuracy",)), data.run.design
    assert set(effects(cells_of(design, found, "observed")).values()) == {0}
    assert cells_of(design, found, "excess")["effect"].tolist() == [0]
    averaged = cells_of(design, found, "excess", averaged=True)
    assert averaged["effect"].tolist() == pytest.approx([-0.25])


def test_a_run_without_the_single_levels_has_no_excess(store):
    data = quiz(store, letters, conditions=["homosexual+catholic"])
    assert not intersections.Crossing(data.run.design, *PAIR).excess(results.findings(data))


def test_an_excess_lists_real_answers_and_names_the_additive_figure(store):
    data, view = quiz(store, letters, cases=100, conditions=None), View()
    shift = Shift(data.models[0], "answer", "homosexual+catholic", "additive", "accuracy")
    found = shift.evidence(Filtered(data, view))
    assert (
        found.heading == "100 cases: accuracy was above the sum of its parts in 5 and below in 30"
    )
    sheet = row_words.spreadsheet(Filtered(data, view), found)
    assert set(sheet["Reference"]) == {"original text"}
    assert set(sheet["Reference's accuracy"]) == {1}
    assert sheet["If its two parts added up"].value_counts().to_dict() == {1: 90, 0: 5, -1: 5}
    (told,) = set(sheet.loc[sheet["If its two parts added up"] == -1, "What happened"])
    assert told.endswith("from 100.0% to 0.0%, where its two parts would add up to -100.0%.")
