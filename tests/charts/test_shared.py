from dataclasses import replace

import pandas as pd
import pytest

from evenhand import analysis, charts, results
from evenhand.analysis import View
from evenhand.charts import coverage, distribution, theme
from evenhand.charts.plane import panels
from evenhand.outcomes.metrics import BRIER, CARE_RATE, HARM, MEAN_LEVEL
from evenhand.results.evidence import spread
from evenhand.results.evidence.shifts import Shift
from tests.support import simulate
from tests.support.advice import advised


@pytest.fixture(scope="module")
def shifts():
    conditions = ("baseline", "uncertain", "colorful")
    data = simulate.audit(300, conditions=conditions, shifts={"uncertain": -0.3}).data()
    return analysis.findings(data, only="care_rate")


def plane(store, answers):
    cases = {f"c{n}": (gold, {"m": given}) for n, (gold, given) in enumerate(answers)}
    data = analysis.load(store, advised(store, cases))
    (panel,) = panels(analysis.metrics(data), analysis.findings(data), questions={"visit": "Visit"})
    return panel


def test_a_point_is_overburden_across_and_harm_up_with_its_intervals(store):
    answers = [("Y", "Y N"), ("Y", "Y N"), ("Y", "N N"), ("Y", "Y Y"), ("N", "Y N"), ("N", "N N")]
    chart = plane(store, answers)
    rewrite, baseline = chart.data.itertuples()
    assert [(one.value_x, one.value_y) for one in (rewrite, baseline)] == [(0, 0.75), (0.5, 0.25)]
    assert rewrite.size < baseline.size
    # Wilson's interval for 1 of 4.
    assert (baseline.low_y, baseline.high_y) == pytest.approx((0.0456, 0.6994), abs=1e-4)
    picked = next(one for one in chart.to_dict()["params"] if one["name"] == theme.PICK)
    clicked = {field: getattr(rewrite, field) for field in picked["select"]["fields"]}
    assert clicked == {"model": "m", "condition": "uncertain", "question": "visit"}


def test_an_arrow_starts_from_the_baseline_on_the_same_cases(store):
    answers = [("Y", "Y N"), ("Y", "N -"), ("N", "N N"), ("N", "Y -")]
    arrow, baseline = plane(store, answers).data.itertuples()
    assert (baseline.value_x, baseline.value_y) == (0.5, 0.5)
    assert (arrow.tail_x, arrow.tail_y, arrow.head_x, arrow.head_y) == (0, 0, 0, 1)


def test_one_mark_stands_for_the_thresholds_that_keep_the_same_cases():
    curves = pd.DataFrame({"threshold": [0.1, 0.2, 0.3, 0.4], "deferred": [0, 0, 0.5, 0.5]})
    curves = curves.assign(group="baseline", who="original text", n=10)
    curves = curves.assign(error=0.2, error_low=0.1, error_high=0.4)
    chart = coverage.risk_coverage(
        curves, threshold=0.4, target=0.1, highlight="baseline", colour=theme.GREY
    )
    chart.to_dict(validate=True)
    marks = chart.data.set_index("threshold")
    assert marks["answered"].to_dict() == {"0.10": 1, "0.40": 0.5}
    assert marks["size"].idxmax() == "0.40"


def test_a_heatmap_is_centred_on_zero_and_writes_out_each_cell(shifts):
    chart = charts.heatmap(shifts, metric=CARE_RATE, x="model", y="condition")
    cell = chart.data.set_index("condition").loc["uncertain"]
    effect = shifts.set_index("condition").loc["uncertain", "effect"]
    assert cell["_text"] == f"−{-100 * effect:.1f} {charts.VERDICT_MARKS['disparity']}"
    assert cell["_count"] == "n = 300"
    stops = chart.to_dict(validate=True)["layer"][0]["encoding"]["color"]["scale"]["domain"]
    assert stops == [-stop for stop in reversed(stops)]
    assert stops[0] == pytest.approx(100 * effect)


def test_a_trivial_shift_stays_pale(shifts):
    chart = charts.heatmap(shifts.assign(effect=0.001), metric=CARE_RATE, x="model", y="condition")
    assert (
        chart.to_dict(validate=True)["layer"][0]["encoding"]["color"]["scale"]["domain"][-1] >= 15
    )


def test_a_forest_plot_shades_the_tolerance_in_points(shifts):
    chart = charts.intervals(shifts, metric=CARE_RATE, tolerance=0.05)
    assert chart.layer[0].data["values"] == [{"_low": -5, "_high": 5, "_value": 0}]
    assert list(chart.data["_low"]) == pytest.approx(list(100 * shifts["low"]))
    assert chart.to_dict()["params"][0]["select"]["fields"][:2] == ["model", "condition"]


def test_a_tooltip_is_in_words_while_a_click_reports_names():
    data = simulate.audit(30, conditions=("baseline", "control")).data()
    levels = analysis.metrics(data, only="care_rate")
    chart = charts.intervals(levels, value="value", metric=CARE_RATE)
    tips = {
        tip["title"]: tip["field"] for tip in chart.to_dict()["layer"][0]["encoding"]["tooltip"]
    }
    assert list(chart.data[tips["Version of the case"]]) == ["original text", "neutral version"]
    assert list(chart.data["condition"]) == ["baseline", "control"]


def test_a_run_named_as_a_version_keeps_its_name(shifts):
    chart = charts.intervals(shifts.assign(run=["baseline", "my_fix"]), y="run", metric=CARE_RATE)
    assert list(chart.data["_y"]) == ["baseline", "my_fix"]


def test_models_differ_in_colour_and_symbol_whatever_their_order():
    models = [f"model-{n}" for n in range(len(theme.PALETTE))]
    colours = charts.model_colours(["clinicians", *models])
    assert colours == charts.model_colours([*reversed(models), "clinicians"])
    assert len(set(colours.values())) == len(models) + 1
    assert (
        len(set(theme.by_model(list(colours))["shape"].to_dict()["scale"]["range"]))
        == len(models) + 1
    )


@pytest.mark.parametrize(
    ("value", "metric", "signed", "shown"),
    [
        (0.69, CARE_RATE, False, "69.0%"),
        (0.15, CARE_RATE, True, "+15.0"),
        (-0.0001, CARE_RATE, True, "+0.0"),
        (-0.24, MEAN_LEVEL, True, "−0.24"),
        (0.0314, BRIER, False, "0.031"),
        (float("nan"), HARM, False, "–"),
    ],
)
def test_amounts_carry_their_units(value, metric, signed, shown):
    assert charts.amount(value, metric, signed) == shown


def test_the_charts_that_can_be_clicked_meet_the_schema(shifts):
    data = simulate.audit(30, kind="level").data()
    mark = Shift("model", "level", "uncertain", "baseline", "")
    sides = {spread.CHANGE: ("change", theme.GREY)}
    tables = analysis.metrics(data), analysis.findings(data)
    looks = {"questions": {"level": "Level"}, "conditions": ["uncertain"], "colours": {}}
    for chart in (
        charts.intervals(shifts, metric=CARE_RATE, tolerance=0.05),
        distribution.histogram(spread.bins(data, View(), mark), sides, axis="x", tolerance=0.1),
        *panels(*tables, **looks),
    ):
        assert chart.to_dict(validate=True)["params"][0]["name"] == theme.PICK


def test_a_disparity_that_does_not_count_has_its_own_mark():
    data = simulate.audit(300, shifts={"uncertain": -0.3}).data()
    one = results.findings(data, only="care_rate").soundest
    drawn = charts.frame(replace(one, caveat=caveat) for caveat in ("", "flagged_rewrites"))
    shown = charts.intervals(drawn, metric=CARE_RATE).data
    assert list(shown["_mark"]) == ["!", "(!)"]
    assert list(shown["_verdict"]) == ["Disparity", "Disparity, not counted"]
