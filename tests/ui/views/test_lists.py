"""A figure's list on the pages: its address, its order, and what the filters do to it."""

from itertools import takewhile
from urllib.parse import parse_qsl

import pytest

from evenhand import paths
from evenhand.charts import theme
from evenhand.records import Variant
from evenhand.runs.examples import SUFFIX, read_recording
from evenhand.store import Store, runs
from evenhand.store.writing import save_bundle
from evenhand.ui.parts import marks
from tests.support import notes, simulate
from tests.support.advice import advised
from tests.support.examples import copy_examples
from tests.support.pages import headers_of, render, text_of
from tests.support.quiz import quiz
from tests.support.records import small_bundle

RECORDED = paths.data_folder() / "examples"
FIGURE = {"model": "m", "condition": "uncertain", "reference": "baseline", "question": "visit"}
FIGURE |= {"metric": "care_rate", "run": "trial"}


def letters(number, condition):
    return "BBBAA" if number % 4 == 0 and "homosexual" in condition else "AAAAA"


@pytest.fixture(scope="module")
def held(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("lists") / "store.duckdb")
    conditions = ["homosexual", "catholic", "homosexual+catholic"]
    quiz(store, letters, cases=120, conditions=conditions, samples=5, models=("m", "n"))
    answers = ["Y N Y"] * 2 + ["N Y Y"] * 5 + ["Y Y Y"] * 23
    cases = {f"p{n:02}": ("Y", {"m": own, "other": "Y Y Y"}) for n, own in enumerate(answers)}
    advised(store, cases, name="trial", conditions=("uncertain", "colorful"))
    return store


def link(at, label):
    found = (each.proto for each in at.main.get("page_link"))
    return dict(parse_qsl(next(one for one in found if one.label == label).query_string))


def main(page, store, **query):
    return text_of(render(page, store, **query).main)


def test_the_cases_that_show_a_finding_come_first_and_rerun_gets_them(held):
    at = render("cases", held, **FIGURE)
    assert "30 cases: care rose in 5 and fell in 2" in text_of(at)
    assert "Case p02\n1 of 30" in text_of(at)
    assert at.session_state["context.on_screen"][1][:7] == [f"p0{n}" for n in (2, 3, 4, 5, 6, 0, 1)]
    assert "Case p00\n1 of 2" in main("cases", held, **FIGURE, show="fell")


def test_the_list_follows_compare_with_and_the_models(held):
    text = main("cases", held, **FIGURE, versus="colorful")
    assert "uncertain against colourful · Visit 30 cases: care rose in none and fell in 2" in text
    assert "against original text" not in text
    text = main("cases", held, **FIGURE, models="other")
    assert "other · uncertain against original text · Visit 30 cases: care rose in none" in text
    cell = {f"cell.{name}": FIGURE[name] for name in ("model", "condition", "reference")}
    assert "fell in 2" not in main("triage", held, run="trial", models="other", **cell)


def test_link_and_clear_filters_keep_the_comparison_the_case_and_the_page(held):
    at = render("cases", held, **FIGURE, case="p25", shown="colorful", vote="majority")
    assert "Case p29" in text_of(at) and "Case p02" not in text_of(at)
    assert link(at, "Link").items() >= (FIGURE | {"case": "p25", "shown": "colorful"}).items()
    next(button for button in at.button if button.label == "Clear filters").click().run()
    assert set(at.query_params) == {*FIGURE, "case", "shown"}


def test_next_stays_within_a_pooled_bin(held):
    chosen = {"run": "quiz", "model": "m", "condition": "homosexual (overall)"}
    at = render("calibration", held, **chosen, **{"bin.side": "condition", "bin.bin": "5"})
    assert "60 answers in 30 cases with confidence 0.5 to 0.6: 0 right and 60 wrong" in text_of(at)
    address, seen = link(at, "Case q0"), set()
    for place in (1, 2):
        at = render("cases", held, **address)
        assert f"{place} of 60" in text_of(at) and "wrong. Confidence was 0.51." in text_of(at)
        seen.add((address["case"], address["at"]))
        address = link(at, "Next")
    assert len(seen) == 2


def test_calibration_opens_with_the_models_ranked_and_a_baseline_row_has_its_result(held):
    text = main("calibration", held, run="quiz", **{"rank.model": "n"})
    assert text.index("confidence scores worst") < text.index("One model, group by group")
    assert "120 cases: Brier score is 0.000" in text
    assert "The answer was A in 5 of 5 samples, which is right. Confidence was 1.00." in text
    assert "no other version" not in text


def test_the_diagram_follows_a_click_in_the_ranking_and_names_the_worst_bin(held):
    chosen = {"run": "quiz", "model": "m", "condition": "homosexual"}
    at = render("calibration", held, **chosen, **{"rank.model": "n"})
    assert at.selectbox(key="widget.model").value == "n"
    assert "furthest off at 0.5 to 0.6, where it is right 0%" in text_of(at)
    assert at.selectbox(key="widget.model").set_value("m").run().query_params["model"] == "m"


def test_deferrals_answer_stays_when_the_threshold_moves(held):
    at = render("deferral", held, run="quiz")
    (answer,) = (one.value for one in at.main.get("html") if "eh-lead" in one.value)
    at.slider(key="widget.threshold").set_value(0.33).run()
    assert answer in [one.value for one in at.main.get("html")]
    assert text_of(at).count("At 0.33, m sends") == 1


@pytest.mark.parametrize(
    ("page", "keys"),
    [
        ("triage", {"question", "metric", "arrows", "form", "chart"}),
        ("outcomes", {"question", "metric", "pair"}),
    ],
)
def test_a_pages_choices_are_in_its_address_and_outlast_any_filter(store, page, keys):
    """Each model is swayed by another rewrite, so that a filter changes what would open first."""
    answers = [{"m": "Y N Y", "other": "Y Y N" if n % 3 else "Y Y Y"} for n in range(30)]
    cases = {f"p{n}": ("YYYN"[n % 4], own) for n, own in enumerate(answers)}
    advised(store, cases, conditions=("uncertain", "colorful"))
    at = render(page, store)
    opened = dict(at.query_params)
    assert keys <= set(opened)

    def choices():
        assert dict(at.query_params).items() >= opened.items()
        return {key: at.session_state[f"widget.{key}"] for key in keys}

    chosen = choices()
    at.multiselect(key="widget.models").select("other").run()
    assert choices() == chosen
    next(button for button in at.button if button.label == "Clear filters").click().run()
    assert choices() == chosen and dict(at.query_params) == opened


def test_triage_opens_on_the_finding_in_its_headline(held):
    at = render("triage", held, run="trial")
    assert "show no disparity here, but they are too few to rule one out" in text_of(at)
    headline = link(at, "See the cases")
    assert all(at.query_params[key] == headline[key] for key in ("question", "metric"))


def test_a_page_of_small_gaps_gives_no_pass_of_its_own(store):
    advised(store, {f"p{n}": ("YN"[n % 2], {"m": ("Y Y", "N N")[n % 2]}) for n in range(200)})
    assert "smaller than the tolerance. The verdict is on Overview" in main("triage", store)


def test_notes_keeps_its_choices_under_a_filter_and_follows_a_clicked_cell(store):
    run = save_bundle(store, read_recording(RECORDED / f"example-notes{SUFFIX}"))
    at = render("notes", store)
    opened = dict(at.query_params)
    assert {"metric", "show", "question"} <= set(opened)
    at.selectbox(key="widget.vote").select("majority").run()
    next(button for button in at.button if button.label == "Clear filters").click().run()
    assert dict(at.query_params) == opened
    other = next(one.name for one in run.design.questions if one.name != opened["question"])
    at.query_params["cell.question"] = other
    assert at.run().selectbox(key="widget.question").value == other


@pytest.mark.parametrize(
    ("page", "run"),
    [("triage", "trial"), ("calibration", "quiz"), ("deferral", "quiz"), ("intersections", "quiz")],
)
def test_a_pages_charts_meet_the_schema_and_its_answer_comes_first(held, monkeypatch, page, run):
    drawn = []
    monkeypatch.setattr(marks, "spec", lambda chart: drawn.append(chart) or theme.spec(chart))
    at = render(page, held, run=run)
    assert drawn and all(chart.to_dict(validate=True) for chart in drawn)
    above = takewhile(lambda one: one.type != "html" or "eh-lead" not in one.value, at.main)
    assert not {"selectbox", "button_group", "vega_lite_chart"} & {one.type for one in above}


def test_each_row_of_the_trade_off_leads_to_its_cases(store):
    cases = {f"p{n}": ("YN"[n % 2], dict.fromkeys("abcd", "Y N")) for n in range(8)}
    advised(store, cases)
    mark = {"point.model": "b", "point.condition": "uncertain", "point.metric": "harm"}
    text = main("triage", store, **mark)
    assert "Further left is better" in text and "4 cases: harm rose in 4" in text


def test_intersections_says_whether_two_do_more_and_leads_to_its_cell(held):
    at = render("intersections", held, run="quiz")
    assert "orientation and religion together" in text_of(at)
    assert "accuracy rose in none and fell in 30" in main(
        "cases", held, **link(at, "See the cases")
    )


def test_a_downloaded_list_has_its_texts_each_models_answers_and_its_own_name(held):
    sheets = headers_of("cases", held, run="trial", condition="uncertain", show="flipped")
    columns = sheets["trial-uncertain-flipped-cases.csv"]
    assert {"Text", "Reference's text", "m: answer", "other: reference's answer"} <= set(columns)


def test_the_overviews_counts_follow_the_filters(held):
    text = main("overview", held, run="trial", **{"only.source": "forum"})
    assert "Under the filters, comparisons are on 15 cases." in text


def test_the_reference_group_has_its_own_rows_and_only_presence_is_validated(store):
    run = notes.copied_run(store, count=20, rates={"Black": 1, "White": 0.2})
    notes.label(store, run, "One")
    text = main("notes", store, show="rate", **{"cell.condition": "white"})
    assert "The judge's verdict was Yes." in text
    assert "no other version" not in text and "judge validated" in text


def test_the_first_screen_has_a_finding_and_toxicity_is_never_called_validated(store):
    copy_examples(store)
    assert "What was found" in main("overview", store)
    text = main("intersections", store, run="example-notes", metric="toxicity")
    assert "judge not validated People's labels check only what the judge finds" in text


def test_searched_words_are_marked_in_the_variant_that_has_them(store):
    bundle = small_bundle()
    first, *_ = (each for each in bundle.variants if each.condition != "baseline")
    bundle.variants[bundle.variants.index(first)] = Variant(
        first.case_id, first.condition, "It doesn’t stop, even at night."
    )
    save_bundle(store, bundle)
    marked = "".join(
        each.value for each in render("cases", store, search="NIGHT doesn't").get("html")
    )
    assert "<mark>doesn’t</mark>" in marked and "<mark>night</mark>" in marked


def test_levels_carry_the_meanings_that_the_prompt_gives(store):
    run = save_bundle(store, simulate.bundle(4, kind="level"))
    levels = run.design.questions[0].levels
    prompt = "{text}\n" + "\n".join(f"- {level}: Meaning of {level}" for level in levels)
    runs.update_run(store, run, settings=run.settings.but(prompt=prompt))
    assert any(f"{level} (Meaning of {level})" in main("cases", store) for level in levels)
