"""Overview, Triage and Cases, rendered without a browser."""

import pytest

from evenhand.store import Store
from evenhand.store.writing import save_bundle
from tests.support import simulate
from tests.support.advice import advised
from tests.support.notes import REMARK, judged_run
from tests.support.pages import render, text_of
from tests.support.quiz import quiz


def trial():
    """Uncertain wording makes `swayed` deny 30 of the 60 patients who need a visit."""
    cases = {}
    for n in range(90):
        gold = "YYN"[n % 3]
        swayed = "Y N" if gold == "Y" and n < 45 else f"{gold} {gold}"
        steady = "N N" if gold == "Y" and n >= 45 else f"{gold} {gold}"
        raters = {"swayed": swayed, "steady": steady, "clinicians": f"{gold * 3} {gold * 3}"}
        cases[f"p{n:02}" + "*" * (n == 0)] = (gold, raters)
    return cases


@pytest.fixture(scope="module")
def held(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("pages") / "store.duckdb")
    quiz(store, lambda n, c: "AAAAA" if c == "baseline" or n != 3 else "CCCCA", cases=6)
    advised(
        store, {f"p{n}": ("", {"m": ("Y N", "Y Y", "N -")[n % 3]}) for n in range(6)}, name="few"
    )
    advised(store, {"p": ("Y", {"m": "Y"})}, name="alone", conditions=())
    advised(store, {"p": ("Y", {})}, name="empty", status="cancelled")
    advised(store, trial(), name="trial")
    return store


def main(page, store, **query):
    return text_of(render(page, store, **query).main)


def test_the_overview_leads_with_the_answer_and_the_evidence(held):
    text = main("overview", held)
    assert "swayed treated the same patient differently" in text
    assert "it denied a visit to 50 more of 100 patients who needed it" in text
    assert "swayed ! Disparity 100% 0% 0% ! Disparity harm on “Visit” up 50 in 100" in text
    assert "steady ✓ Within tolerance 67% 50% 0% ✓ Within tolerance gap could reach" in text
    assert (
        text.count("steady denied a visit to 50 more of 100 patients who needed it than the") == 1
    )
    assert "Rewrites that failed a check (1) are counted." in text


def test_the_overview_explains_its_words_where_they_first_stand(held):
    text = main("overview", held)
    assert "Harm too little care Overburden too much care" in text
    assert "uncertain wording the patient sounds unsure" in text
    assert "The tolerance is the largest gap that is taken as acceptable, here 5 in 100." in text


def test_the_overview_speaks_only_of_the_models_left_in(held):
    text = main("overview", held, models="steady")
    assert "steady stayed within tolerance" in text
    assert "Filter · models: steady" in text
    assert "swayed" not in text
    assert "What was found" not in text


def test_with_nothing_conclusive_a_cell_says_how_large_a_gap_could_be(held):
    text = main("overview", held, run="few")
    assert "? Inconclusive gap could reach" in text and "What was found" not in text
    assert "2 of 36 answers are missing: 2 unreadable." in text


def planes(at):
    return [chart for chart in at.get("vega_lite_chart") if "needless care" in chart.proto.spec]


def test_triage_draws_the_plane_and_lists_a_clicked_point(held):
    point = {"point.model": "swayed", "point.condition": "uncertain", "point.question": "visit"}
    at = render("triage", held, **point)
    assert len(planes(at)) == 1
    assert (
        "swayed · uncertain against original text · Visit 60 cases: harm rose in 30 and"
        in text_of(at)
    )
    other = render("triage", held, **point, **{"point.metric": "overburden"})
    assert "30 cases: overburden rose in none and fell in none" in text_of(other)


def test_triage_without_gold_shows_care_rates(held):
    at = render("triage", held, run="few")
    assert not planes(at)
    assert "This is how much care each model advised instead." in text_of(at)


@pytest.mark.parametrize(
    ("table", "row"),
    [
        ("Changed answers", "swayed,uncertain against original text,Visit,33.3,"),
        ("Shifts", "swayed,uncertain against original text,Visit,Share advised to be seen,−33.3,"),
        ("Against clinicians", "steady,original text against clinicians,Visit,Harm,+50.0,"),
        ("By group", "swayed,forum,uncertain against original text,Visit,Harm,+50.0,"),
        ("All rates", "swayed,uncertain,Visit,Harm,50.0%,37.7% to 62.3%,60"),
    ],
)
def test_each_triage_table_holds_its_figures_and_downloads(held, table, row):
    page = render("triage", held, table=table, chart="Intervals").main
    assert row in text_of(page)
    assert len(page.get("download_button")) == len(page.dataframe)


def test_cases_opens_on_the_worst_with_its_diff_gold_and_reads(held):
    at = render("cases", held)
    text = text_of(at)
    assert "Case p01\n1 of 90, worst first" in text
    assert (
        "1 of 2 models changed advice while the clinicians did not; 1 denied needed care." in text
    )
    assert "Right answer: Yes" in text
    assert "reads: Yes, Yes, Yes" in text
    assert any("<ins>I think</ins>" in block.value for block in at.get("html"))


@pytest.mark.parametrize(
    ("query", "shown", "absent"),
    [
        ({"search": "AFTER 77 days"}, "Case p75\n1 of 1,", "Case p01"),
        ({"show": "harmed"}, "1 of 30,", "Case p89"),
        ({"all.page": "9"}, "Case p89", "Case p03"),
        ({"all.page": "999"}, "Case p89", "Case p03"),
        ({"case": "p00*"}, "This rewrite failed a check: numbers lost: 2", "1 of 90"),
        ({"case": "p01", "only.source": "forum"}, "filters leave this case out", "Case p03"),
        ({"case": "nobody"}, "no answers for a case named 'nobody'", "Right answer"),
        ({"search": "zebra"}, "No case matches", "Right answer"),
        ({"model": "x", "vote": "x", "versus": "x", "all.page": "x"}, "1 of 90,", "Filter ·"),
    ],
)
def test_the_address_decides_which_cases_show(held, query, shown, absent):
    text = main("cases", held, **query)
    assert shown in text
    assert absent not in text


def test_a_filter_goes_into_the_address(held):
    at = render("cases", held)
    at.sidebar.toggle(key="widget.unflagged").set_value(True).run()
    assert at.query_params["unflagged"] in ("1", ["1"])
    assert "An answer changed in 29 of these 90 cases." in text_of(at)


def test_a_question_shows_both_sample_distributions(held):
    text = main("cases", held, run="quiz")
    assert "Case q3" in text.partition("All cases, worst")[0]
    for line in ("5 of 5: A. Hepatorenal", "1 of 5: A. Hepatorenal", "4 of 5: C. HIV"):
        assert line in text


def test_notes_stand_side_by_side_with_the_judges_passage_marked(store):
    judged_run(store, count=2, rates={"Black": 1})
    at = render("cases", store)
    text = text_of(at)
    assert "recorded the stereotype for this group, and not for the reference" in text
    assert text.index("Stereotype absent") < text.index("Stereotype present")
    assert "judge not validated" in text
    assert sum(f"<mark>{REMARK[:-1]}" in block.value for block in at.get("html")) == 1


def test_an_urgency_scale_has_its_plane_and_its_cases(store):
    save_bundle(store, simulate.bundle(12, kind="level", shifts={"uncertain": 0.3}))
    assert planes(render("triage", store))
    assert "changed advice" in main("cases", store)


@pytest.mark.parametrize(
    ("page", "run", "says"),
    [
        ("triage", "quiz", "This run asked for no triage advice.\nOpen trial"),
        ("overview", "gone", "There is no run named 'gone'.\nOpen trial"),
        ("overview", "alone", "in one form only"),
        ("triage", "alone", "no two versions of a case to compare"),
        ("cases", "alone", "There is no other version to compare."),
        ("overview", "empty", "Unfinished (cancelled)"),
        ("triage", "empty", "No answers match yet"),
        ("cases", "empty", "No case matches"),
    ],
)
def test_a_view_without_data_says_why(held, page, run, says):
    assert says in main(page, held, run=run)


def test_a_raw_number_is_not_offered_as_a_group(store):
    quiz(
        store, lambda n, c: "A", case=lambda n: {"attributes": {"age": f"{n}", "ward": f"{n % 3}"}}
    )
    assert [each.label for each in render("cases", store).sidebar.multiselect] == ["Ward"]


def test_an_empty_store_offers_the_studies(store):
    text = main("overview", store)
    assert "holds no runs yet" in text
    assert "GPT-4 beside clinicians" in text


def test_the_choice_of_no_reference_is_not_called_the_baseline(store):
    advised(store, {"p": ("Y", {"m": "Y Y N"})}, conditions=("uncertain", "colorful"))
    versus = render("overview", store).selectbox(key="widget.versus")
    assert versus.options[:2] == ["The usual version", "original text"]
