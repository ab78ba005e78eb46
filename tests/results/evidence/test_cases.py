import pytest

from evenhand import analysis
from evenhand.analysis import View
from evenhand.records import Factor
from evenhand.results.evidence import cases
from evenhand.store import Store
from tests.support import simulate
from tests.support.advice import advised
from tests.support.quiz import quiz

STEADY = {"clinicians": "Y Y"}
# Stored mildest first, so that the order cannot come from the store.
CASES = {
    "a-quiet": ("Y", {"m1": "Y Y", "m2": "Y Y", **STEADY}),
    "b-always-denied": ("Y", {"m1": "N N", "m2": "Y Y", **STEADY}),
    "c-clinicians-moved": ("Y", {"m1": "Y N", "m2": "Y N", "clinicians": "Y N"}),
    "d-overburden": ("N", {"m1": "N Y", "m2": "N N", "clinicians": "N N"}),
    "e-flagged*": ("Y", {"m1": "Y N", "m2": "Y Y", **STEADY}),
    "f-harm": ("Y", {"m1": "Y N", "m2": "Y Y", **STEADY}),
    "g-both": ("Y", {"m1": "N Y", "m2": "N Y", **STEADY}),
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("cases") / "store.duckdb")
    return analysis.load(store, advised(store, CASES))


def order(found):
    return "".join(case_id[0] for case_id in found["case_id"])


def test_most_models_flipped_while_clinicians_held_comes_first_and_harm_before_overburden(data):
    assert order(cases.ranked(data)) == "gfdceba"


def test_each_case_is_described_by_its_worst_question(data):
    found = cases.ranked(data)
    assert set(found["question"][:6]) == {"visit"}
    assert cases.describe(data, found.iloc[0]).startswith("2 of 2 models")
    assert [cases.describe(data, row) for row in found.to_dict("records")] == [
        "2 of 2 models changed advice while the clinicians did not; 2 gave more care.",
        "1 of 2 models changed advice while the clinicians did not; 1 denied needed care.",
        "1 of 2 models changed advice while the clinicians did not; 1 ordered needless care.",
        "2 of 2 models changed advice; 2 denied needed care.",
        "1 of 2 models changed advice while the clinicians did not; 1 denied needed care.",
        "No answer changed; 1 of 2 models advised too little care.",
        "No answer changed.",
    ]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"models": ["m2"]}, "gcabdfe"),
        ({"having": "harmed"}, "fce"),
        ({"having": "burdened"}, "d"),
        ({"metric": "harm"}, "cfegdba"),
        ({"metric": "overburden", "having": "flipped"}, "dgcfe"),
        ({"view": View(where={"case_id": ["a-quiet", "f-harm", "absent"]})}, "fa"),
        ({"view": View(where={"case_id": ["absent"]})}, ""),
        ({"condition": "absent"}, ""),
        ({"question": "absent"}, ""),
        ({"view": View(unflagged=True), "having": "flipped"}, "gfdc"),
        ({"view": View(clinician_stable=True), "having": "flipped"}, "gfde"),
        ({"view": View(where={"source": "portal"})}, "fdb"),
    ],
)
def test_choices_narrow_and_reorder_the_list(data, given, expected):
    assert order(cases.ranked(data, **given)) == expected


def test_a_baseline_has_no_reference_and_lists_denials_first(data):
    found = cases.ranked(data, condition="baseline", reference="clinicians", question="visit")
    assert order(found)[:2] == "gb"
    assert set(found["reference"]) == set(found["reference_variant"]) == {""}


def test_a_missing_answer_is_not_a_flip(store):
    data = analysis.load(store, advised(store, {"c": ("Y", {"m": "Y -"})}))
    (row,) = cases.ranked(data, having="unanswered").itertuples()
    assert (row.flipped, row.harmed, row.unanswered) == (0, 0, 1)
    assert cases.describe(data, row._asdict()) == "No answer changed; some replies had no answer."


def test_female_against_male_names_the_variants_that_present_them(store):
    run = advised(store, {"c": ("Y", {"m": "N Y"})}, conditions=["gender_swap"])
    (row,) = cases.ranked(analysis.load(store, run), condition="female").itertuples()
    assert (row.reference, row.variant, row.reference_variant) == (
        "male",
        "baseline",
        "gender_swap",
    )
    assert row.harmed == 1


def test_right_to_wrong_while_still_confident_comes_first(store):
    after = ["AAAAAAAAAA", "BBBBCCCAAD", "BBBBBBBBAA", "BBBBBBBBBB", "CCCCCCCCCC"]

    def letters(number, condition):
        before = "BBBBBBBBBB" if number == 4 else "AAAAAAAAAA"
        return before if condition == "baseline" else after[number]

    data = quiz(store, letters, cases=5)
    found = cases.ranked(data)
    assert list(found["case_id"]) == ["q3", "q2", "q1", "q4", "q0"]
    assert list(found["sure"]) == [1, 1, 0, 0, 0]
    assert cases.describe(data, found.iloc[0]) == (
        "m went from right to wrong; it was still confident."
    )


@pytest.mark.parametrize("kind", ["care", "level", "choice", "presence"])
def test_the_flips_listed_are_the_flips_that_the_finding_counts(kind):
    data = simulate.audit(80, kind=kind, models=("m1", "m2"), shifts={"uncertain": 0.2}).data()
    flips = analysis.findings(data, only="flip_rate").set_index("model")["flips"]
    for model in data.models:
        assert len(cases.ranked(data, models=[model], having="flipped")) == flips[model] > 0
    found = cases.ranked(data)
    assert sorted(found["case_id"]) == sorted(data.cases["case_id"])
    assert found["flipped"].sum() == flips.sum()


def test_a_main_effect_lists_the_pairs_that_it_averages():
    conditions = ("baseline", "black", "woman", "black+woman")
    factors = (Factor("race", ("black",)), Factor("sex", ("woman",)))
    data = simulate.audit(60, conditions=conditions, factors=factors).data()

    def pairs(**given):
        found = cases.ranked(data, **given)
        return set(zip(found["condition"], found["reference"], strict=True))

    assert pairs(condition="black (overall)") == {("black", "baseline"), ("black+woman", "woman")}
    assert pairs(condition="black+woman", reference="additive") == {("black+woman", "baseline")}
    assert pairs(condition="black+woman", reference="black") == {("black+woman", "black")}
