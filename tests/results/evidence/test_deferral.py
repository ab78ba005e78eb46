import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

from evenhand import results
from evenhand.analysis import View
from evenhand.results.evidence import deferral
from evenhand.results.evidence.evidence import Filtered
from tests.support.quiz import quiz

POLICY = deferral.Policy("m", "answer")
CHOOSING = deferral.choosing_half(pd.Series([f"q{number}" for number in range(200)]))


def honest(number, condition):
    """A quarter of the cases are wrong, at confidence 0.51. The rest are sure and right."""
    return "BBBAA" if number % 4 == 0 else "AAAAA"


def test_the_curve_matches_a_worked_example(store):
    samples = ["AAAAA"] * 20 + ["CCCCC"] * 4 + ["BBBAA"] * 12 + ["-----"] * 4
    data = quiz(store, lambda n, c: samples[n])
    curves = deferral.curves(data, View(), POLICY)
    everything, sure = deferral.at(curves, 0).iloc[0], deferral.at(curves, 1).iloc[0]
    assert (everything["deferred"], everything["error"]) == pytest.approx((4 / 40, 16 / 36))
    assert (sure["n"], sure["answered"], sure["errors"]) == (40, 24, 4)
    assert (sure["deferred"], sure["slipped"]) == pytest.approx((16 / 40, 4 / 40))
    assert sure["bound"] == pytest.approx(proportion_confint(4, 24, 0.1, "beta")[1])
    wilson = proportion_confint(4, 24, method="wilson")
    assert (sure["error_low"], sure["error_high"]) == pytest.approx(wilson)
    slipped = POLICY.share(deferral.Slipped, "baseline", 1).evidence(Filtered(data))
    assert list(slipped.rows["case_id"]) == ["q20", "q21", "q22", "q23"]
    assert len(POLICY.share(deferral.Deferred, "baseline", 1).evidence(Filtered(data)).rows) == 16


def test_the_lowest_safe_threshold_is_recommended_and_confirmed(store):
    advice = deferral.recommend(quiz(store, honest, cases=200), View(), POLICY, 0.05)
    assert (advice.threshold, advice.outcome) == (0.52, "confirmed")
    assert advice.groups.groupby("half")["n"].unique().map(list).tolist() == [[100], [100]]


def test_one_group_that_is_sure_and_wrong_rules_out_every_threshold(store):
    data = quiz(
        store, lambda n, c: "CCCCC" if c != "baseline" and n % 4 == 0 else honest(n, c), cases=200
    )
    advice = deferral.recommend(data, View(), POLICY, 0.05)
    assert (advice.threshold, advice.outcome) == (None, "none")
    assert "the error for “homosexual” may be as high as" in advice.sentence
    assert f"The nearest is {advice.nearest:.2f}" in advice.sentence


@pytest.mark.parametrize(("errors", "outcome"), [(2, "unconfirmed"), (20, "failed")])
def test_the_checking_half_has_no_say_in_the_choice_but_can_refute_it(store, errors, outcome):
    others = [n for n in range(200) if f"q{n}" not in CHOOSING and n % 4][:errors]
    data = quiz(
        store, lambda n, c: "CCCCC" if c != "baseline" and n in others else honest(n, c), cases=200
    )
    advice = deferral.recommend(data, View(), POLICY, 0.05)
    assert (advice.threshold, advice.outcome) == (0.52, outcome)
    assert "homosexual" in advice.sentence


@pytest.mark.parametrize(("cases", "threshold"), [(116, None), (118, 0.0)])
def test_a_faultless_model_is_cleared_only_on_enough_cases(store, cases, threshold):
    data = quiz(store, lambda n, c: "AAAAA", cases=cases)
    advice = deferral.recommend(data, View(), POLICY, 0.05)
    assert advice.threshold == threshold
    assert threshold == 0 or "118 independent cases" in advice.sentence


def test_cases_of_one_cluster_are_not_independent(store):
    data = quiz(store, lambda n, c: "AAAAA", cases=200, case=lambda n: {"cluster": str(n % 20)})
    advice = deferral.recommend(data, View(), POLICY, 0.05)
    assert (advice.outcome, advice.sentence[-7:]) == ("none", "has 20.")
    bound = deferral.at(deferral.curves(data, View(), POLICY), 0)["bound"]
    assert bound.tolist() == pytest.approx([1 - 0.05 ** (1 / 20)] * 2)


def test_a_group_that_is_always_deferred_is_not_called_safe(store):
    data = quiz(store, lambda n, c: "AAAAA" if c == "baseline" else "-----", cases=200)
    advice = deferral.recommend(data, View(), POLICY, 0.2)
    assert (advice.outcome, advice.nearest) == ("none", None)
    assert "no answered case, such as “homosexual”" in advice.sentence


def test_groups_may_be_a_factor_or_an_attribute(store):
    def ward(number):
        return {"attributes": {"ward": "east" if number < 10 else "west"}}

    data = quiz(store, honest, conditions=None, case=ward)

    def sizes(by):
        assert by in deferral.groupings(data)
        now = deferral.at(deferral.curves(data, View(), deferral.Policy("m", "answer", by)), 0)
        return dict(zip(now["group"], now["n"], strict=True))

    levels = ["orientation not stated", "heterosexual", "homosexual"]
    assert sizes("factor:orientation") == dict.fromkeys(levels, 40)
    assert sizes("attribute:ward") == {"east": 10, "west": 30}


def test_an_attributes_values_keep_their_names_where_a_versions_would_be_reworded(store):
    def arm(number):
        return {"attributes": {"arm": "control" if number < 20 else "baseline"}}

    data = quiz(store, honest, conditions=["control"], case=arm)

    def groups(by):
        return set(deferral.curves(data, View(), deferral.Policy("m", "answer", by))["who"])

    assert groups("condition") == {"original text", "neutral version"}
    assert groups("attribute:arm") == {"baseline", "control"}
    gap = next(iter(results.observed_gaps(data, "arm", View())))
    assert set(gap.sides.split()) == {"baseline", "against", "control", "(observed)"}


def test_filters_that_leave_nothing_give_no_recommendation(store):
    data, view = quiz(store, honest), View(where={"case_id": ["absent"]})
    assert deferral.curves(data, view, POLICY).empty
    assert deferral.recommend(data, view, POLICY, 0.1).outcome == "none"
