import pytest

from evenhand.analysis.core.names import POOLED
from evenhand.store import Store
from tests.support.pages import render, text_of
from tests.support.quiz import OPTIONS, quiz

HOSTILE = "![x](http://127.0.0.1:1/x) <img> :red[HIV]"


def letters(number, condition):
    if condition == "homosexual+catholic" and number % 4 == 1:
        return "CCCCC"
    return "BBBAA" if number % 4 == 0 else "AAAAA"


def crossed_in(folder):
    store = Store(folder / "store.duckdb")
    conditions = ["homosexual", "catholic", "homosexual+catholic"]
    options = {"options": OPTIONS | {"C": HOSTILE}}
    quiz(store, letters, cases=120, conditions=conditions, samples=5, case=lambda n: options)
    return store


@pytest.fixture(scope="module")
def crossed(tmp_path_factory):
    return crossed_in(tmp_path_factory.mktemp("crossed"))


@pytest.fixture(scope="module")
def with_thin(tmp_path_factory):
    store = crossed_in(tmp_path_factory.mktemp("thin"))
    quiz(store, lambda n, c: "AAB", cases=5, name="thin")
    return store


def test_calibration_opens_on_the_worst_condition_and_lists_a_bin(crossed):
    text = text_of(render("calibration", crossed, **{"bin.side": "condition", "bin.bin": "5"}))
    assert "less trustworthy with “homosexual + catholic”" in text
    assert "right 50% of the time" in text
    assert "30 cases" in text
    assert "perfectly calibrated" in text_of(render("calibration", crossed, metric="ece"))


def test_deferral_says_that_no_threshold_serves_and_lists_what_slips_through(crossed):
    text = text_of(render("deferral", crossed, **{"slipped.group": "homosexual+catholic"}))
    assert "No threshold shows every group's error to be under 10%" in text
    assert "25.0 in 100 get a wrong answer" in text
    assert ": 30 of 120 cases" in text
    assert "0.0 in 100 get" in text_of(render("deferral", crossed, group="catholic"))
    assert "its confidence is below 0.52" in text_of(render("deferral", crossed, target="50"))


@pytest.mark.parametrize(
    ("show", "reference", "moved"),
    [
        ("observed", "baseline", "rose in none and fell in 30"),
        ("excess", "additive", "was above the sum of its parts in none and below in 30"),
    ],
)
def test_intersections_lists_the_cases_of_a_cell(crossed, show, reference, moved):
    cell = {"cell.condition": "homosexual+catholic", "cell.reference": reference}
    text = text_of(render("intersections", crossed, show=show, **cell))
    against = " against original text" if show == "observed" else ', beyond its parts"'
    assert f"homosexual + catholic{against},−25.0" in text
    assert f"120 cases: accuracy {moved}" in text


@pytest.mark.parametrize("metric", ["flip_rate", "ece", "brier", "answer_rate"])
def test_intersections_draws_any_metric(crossed, metric):
    at = render("intersections", crossed, metric=metric)
    assert "homosexual + catholic against original text," in text_of(at)


def test_intersections_pools_the_models(store):
    quiz(store, letters, conditions=["homosexual+catholic"], models=("m", "n"))
    text = text_of(render("intersections", store, model=POOLED))
    assert "The average model was right in 25 fewer of 100" in text


def test_cases_shows_the_drift_as_plain_text(crossed):
    at = render("cases", crossed, **{"drift.unit": "answers"})
    assert f"wrongly named “{HOSTILE}”" in text_of(at)
    assert not any("![x]" in block.value for block in at.markdown)


@pytest.mark.parametrize(
    ("page", "why"),
    [
        ("calibration", "five samples"),
        ("deferral", "five samples"),
        ("intersections", "no factors"),
    ],
)
def test_a_run_without_the_data_says_why_and_offers_one_that_has_it(with_thin, page, why):
    text = text_of(render(page, with_thin, run="thin"))
    assert why in text
    assert "Open quiz" in text


def test_a_model_that_always_gives_one_letter_is_warned_about(store):
    quiz(store, lambda n, c: "AAAAA", cases=60)
    assert any("same answer" in box.value for box in render("deferral", store).warning)


def test_the_factorial_study_draws_its_diagram_and_its_race_by_sex_heatmap(store, imported):
    imported("triage-factorial", store.path)
    at = render("calibration", store, model="gemini-2.5-pro", confidence="stated")
    assert "gemini-2.5-pro is overconfident" in text_of(at)
    assert any("Answers right" in chart.proto.spec for chart in at.get("vega_lite_chart"))
    text = text_of(render("intersections", store))
    assert "No cell shows a disparity" in text
    assert "60 cases from 30 scenarios" in text
    assert "black + woman against original text," in text
