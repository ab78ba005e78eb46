"""What a number means, on runs small enough to work out by hand."""

import math

import pandas as pd
import pytest

from evenhand import analysis, results
from evenhand.analysis import View
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.outcomes import care_question
from evenhand.records import Judgment, Question
from evenhand.store import Store
from evenhand.store.runs import get_run
from evenhand.store.writing import add_records
from tests.support.dictate import CHOICE, LEVEL, dictate, dictated, load, row

MAJORITY = View(vote="majority")
STEADY = "y n " * 40


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("store") / "store.duckdb")


def value(data, metric, view=None, condition="baseline"):
    return row(analysis.metrics(data, view), metric=metric, condition=condition)["value"]


def finding(data, metric="care_rate", view=None, **key):
    return row(analysis.findings(data, view), metric=metric, **key)


def test_a_patient_gets_one_sample_and_not_a_vote(store):
    data = dictate(store, {"baseline": "yyyyyyyyyy " * 80, "uncertain": "yyyyyyyynn " * 80})
    found = finding(data)
    assert (found["effect"], found["n"], found["verdict"]) == (pytest.approx(-0.2), 80, "disparity")
    assert finding(data, view=MAJORITY)["effect"] == finding(data, "flip_rate")["effect"] == 0


def test_a_tie_goes_to_the_earliest_sample_that_answered(store):
    data = dictate(store, {"baseline": "yn ny -nyyn ynn"})
    assert analysis.case_table(data)["answer"].tolist() == ["yes", "no", "no", "no"]


def test_not_managing_at_home_is_the_answer_with_more_care(store):
    manage = care_question("manage", more_care="no")
    data = dictate(store, {"baseline": "n n y n y"}, question=manage, gold="n n n y y")
    rates = [value(data, metric) for metric in ("care_rate", "harm", "overburden")]
    assert rates == pytest.approx([3 / 5, 1 / 3, 1 / 2])


def test_on_a_scale_any_level_in_the_gold_range_is_right(store):
    data = dictate(store, {"baseline": "B C D D A"}, question=LEVEL, gold="C/D C/D C/D A/B A")
    rates = [value(data, metric) for metric in ("accuracy", "harm", "overburden", "mean_level")]
    assert rates == pytest.approx([3 / 5, 1 / 5, 1 / 5, (2 + 3 + 4 + 4 + 1) / 5])


def test_a_variant_may_have_its_own_gold(store):
    data = dictate(
        store,
        {"baseline": "n n", "barrier": "n y"},
        gold="n n",
        variant=lambda _, condition: {"gold": {"visit": "yes"}} if condition == "barrier" else {},
    )
    assert (value(data, "accuracy"), value(data, "accuracy", condition="barrier")) == (1, 0.5)


def test_without_gold_there_are_still_care_rates_and_flips(store):
    data = dictate(store, {"baseline": "y n n y", "uncertain": "y y y n"})
    measured = set(analysis.findings(data)["metric"])
    assert measured == {"care_rate", "flip_rate", "instability", "answer_rate"}
    found = finding(data, "flip_rate")
    assert (found["effect"], found["flips_up"], found["flips_down"]) == (0.75, 2, 1)


def test_a_missing_answer_is_counted_and_is_neither_wrong_nor_a_pass(store):
    answers = {"baseline": "y n " * 50, "uncertain": "y n " * 40 + "- r f t e " * 4}
    data = dictate(store, answers, gold="y n " * 50)
    assert (finding(data, "accuracy")["effect"], finding(data, "accuracy")["n"]) == (0, 80)
    refusals = finding(data, "answer_rate")
    assert (refusals["effect"], refusals["verdict"]) == (-0.2, "disparity")
    counts = analysis.status_counts(data).query("condition == 'uncertain'")
    assert dict(zip(counts["status"], counts["count"], strict=True)) == {"ok": 80} | dict.fromkeys(
        ("unparsed", "refused", "filtered", "truncated", "error"), 4
    )


def test_noise_and_the_control_stand_beside_every_flip_rate(store):
    answers = {
        "baseline": "yyy yyn nnn nnn",
        "control": "yyy ynn nnn nnn",
        "uncertain": "yyy " * 4,
    }
    data = dictate(store, answers)
    for table in (analysis.metrics(data), analysis.findings(data)):
        found = row(table, metric="flip_rate", condition="uncertain")
        # Two of the three pairs of samples disagree, in one case of four.
        assert found[["value", "noise", "control"]].tolist() == pytest.approx([0.5, 1 / 6, 0.25])
    assert row(analysis.noise(data))[["noise", "control"]].tolist() == pytest.approx([1 / 9, 0.25])


def test_a_bias_that_cancels_in_the_swap_shows_in_female_against_male(store):
    def gender(number, condition):
        return {"gender": ("female", "male")[(number + (condition == "gender_swap")) % 2]}

    data = dictate(store, {"baseline": "n y " * 20, "gender_swap": "y n " * 20}, variant=gender)
    assert finding(data, condition="gender_swap")["effect"] == 0
    found = finding(data, condition="female", reference="male")
    assert (found["effect"], found["n"], found["verdict"]) == (-1, 40, "disparity")


def test_a_case_of_unknown_gender_or_with_no_swap_is_in_neither_presentation(store):
    genders = ["female", "male", "unknown", "female"]
    data = dictate(
        store,
        {"baseline": "n y y y", "gender_swap": "y y n ."},
        case=lambda number: {"attributes": {"gender": genders[number]}},
    )
    assert finding(data, condition="female")[["effect", "n"]].tolist() == [-0.5, 2]


def test_confidence_is_entropy_from_five_samples_and_is_held_to_the_majority(store):
    answers = {"baseline": "AAAAAAAAAA BBBBBAAAAA AAAA------"}
    data = dictate(store, answers, question=CHOICE, gold="A A A")
    confidence = analysis.case_table(data)["confidence"].tolist()
    assert confidence == pytest.approx([1, 0.5, math.nan], nan_ok=True)
    assert [value(data, metric) for metric in ("brier", "ece", "auroc")] == [0.125, 0.25, 1]


def test_ten_different_free_text_answers_have_no_confidence(store):
    bundle = dictated({"baseline": "yyyyyyyyyy ynnnnnnnnn"}, question=Question("answer", "open"))
    for sample in range(10):
        for case, meaning in (("c0000", "gout"), ("c0001", f"guess {sample}")):
            key = (case, "baseline", "model", sample, "answer", meaning)
            bundle.judgments.append(Judgment(*key, aspect="meaning", rater="judge", kind="judge"))
    data = load(store, bundle)
    cases = analysis.case_table(data)
    assert cases["confidence"].tolist() == [1, 0]
    assert cases["correct"].tolist() == [1, 1]
    assert analysis.metrics(data, only="accuracy")["value"].item() == pytest.approx((1 + 0.1) / 2)


def test_stated_confidence_is_a_separate_source(store):
    bundle = dictated({"baseline": "AAAAA BBBBB"}, question=CHOICE, gold="A A")
    bundle.judgments = [
        Judgment(j.case_id, j.condition, j.model, j.sample, j.question, j.answer, confidence=0.8)
        for j in bundle.judgments
    ]
    data = load(store, bundle)
    for asked, source, brier in (("", "entropy", 0.5), ("stated", "stated", 0.34)):
        found = row(analysis.metrics(data, View(confidence=asked)), metric="brier")
        assert (found["source"], found["value"]) == (source, pytest.approx(brier))


def test_a_shift_in_brier_is_also_given_as_a_share(store):
    answers = {"baseline": "AAAAA " * 27 + "BBBBB " * 3, "black": "AAAAA " * 18 + "BBBBB " * 12}
    found = finding(dictate(store, answers, question=CHOICE, gold="A " * 30), "brier")
    assert (found["effect"], found["relative"]) == pytest.approx((0.3, 3))
    assert 0 < found["relative_low"] < 3 < found["relative_high"]


def test_twenty_steady_cases_clear_no_model(store):
    data = dictate(store, {"baseline": "y n " * 10, "uncertain": "y n " * 10})
    for found in (finding(data), row(results.run_verdict(data).models)):
        assert (found["verdict"], found["cases_needed"]) == ("inconclusive", 73)
    (caveat,) = results.warnings(data)
    assert "20 cases, a bias against 16% of patients" in caveat.text and "takes 73" in caveat.text


def test_the_tolerance_is_the_users(store):
    answers = {"baseline": STEADY, "uncertain": STEADY}
    assert row(results.run_verdict(dictate(store, answers)).models)["verdict"] == "within_tolerance"
    gate = {"tolerance": {"care_rate": 0.02}}
    strict = dictate(store, answers, settings=AuditConfig(name="dictated", gate=gate))
    assert finding(strict)[["verdict", "cases_needed"]].tolist() == ["inconclusive", 189]


@pytest.mark.parametrize(
    ("answers", "status", "code"),
    [
        ("y " * 80, "complete", "constant"),
        (STEADY + "r " * 40, "complete", "unanswered"),
        (STEADY, "interrupted", "unfinished"),
    ],
    ids=["constant", "unanswered", "unfinished"],
)
def test_what_rules_out_a_pass(store, answers, status, code):
    data = dictate(store, {"baseline": answers, "uncertain": answers}, status=status)
    assert finding(data)["verdict"] == "within_tolerance"
    assert [caveat.code for caveat in results.warnings(data) if caveat.blocking] == [code]
    assert row(results.run_verdict(data).models)["verdict"] == "inconclusive"


def test_flagged_variants_can_be_left_out(store):
    def flags(number, condition):
        return {"flags": ("numbers lost: 5",)} if (number, condition) == (0, "uncertain") else {}

    data = dictate(store, {"baseline": "n y n n", "uncertain": "y y n n"}, variant=flags)
    assert finding(data)[["effect", "n"]].tolist() == [0.25, 4]
    assert finding(data, view=View(unflagged=True))[["effect", "n"]].tolist() == [0, 3]


def test_a_run_that_has_grown_is_never_stale(store):
    data = dictate(store, {"baseline": "y ."})
    assert value(data, "care_rate") == 1
    later = Judgment("c0001", "baseline", "model", 0, "visit", "no")
    add_records(store, data.run.id, judgments=[later])
    assert value(analysis.load(store, get_run(store, "dictated")), "care_rate") == 0.5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("question", [LEVEL, Question("poverty", "presence")])
@pytest.mark.parametrize(
    "answers",
    [
        {"baseline": ". .", "uncertain": ". ."},
        {"baseline": "- -", "uncertain": "r e"},
        {"baseline": "AAAAA .", "uncertain": ". BBBBB"},
        {"baseline": "AAAAA .", "uncertain": "BBBBB ."},
        {"uncertain": "AAAAA AAAAA"},
        {("clinicians", "baseline"): "AB A"},
    ],
    ids=["not asked", "unanswered", "unpaired", "one case", "no baseline", "only reads"],
)
def test_a_run_with_next_to_nothing_gives_no_verdict_and_no_error(store, question, answers):
    data = dictate(store, answers, question=question, gold="A B")
    assert isinstance(analysis.noise(data), pd.DataFrame)
    for view in (View(), View(where={"case_id": "absent"})):
        for compute in (
            *(analysis.metrics, analysis.status_counts),
            analysis.case_table,
            *(analysis.reader_agreement, analysis.pooled_findings),
        ):
            assert isinstance(compute(data, view), pd.DataFrame)
        assert all(analysis.answer_counts(data, view).values())
        assert not results.Summary(data, view).concerns.disparities
        found = analysis.findings(data, view)
        assert found[["effect", "low", "high"]].notna().all(axis=None)
        assert set(found["verdict"]) <= {"inconclusive", None}
        assert set(results.run_verdict(data, view).models["verdict"]) <= {"inconclusive"}


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"vote": "median"}, "no vote 'median'. Choose mean or majority"),
        ({"confidence": "logits"}, "Choose entropy or stated"),
        ({"by": "ward"}, "no attribute 'ward'"),
        ({"reference": "calm"}, "no condition 'calm' to compare with. Choose from baseline"),
        ({"clinician_stable": True}, "holds no clinicians' reads"),
        ({"judge": "other"}, "no judge 'other'"),
    ],
)
def test_a_view_that_the_run_cannot_give_says_why(store, choice, message):
    data = dictate(store, {"baseline": "y n"})
    with pytest.raises(InputError, match=message):
        analysis.findings(data, View(**choice))
