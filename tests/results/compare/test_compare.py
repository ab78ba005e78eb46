from dataclasses import replace

import numpy as np
import pytest
from statsmodels.stats.contingency_tables import mcnemar

from benchmarks import picked_cases
from evenhand.analysis import View
from evenhand.analysis.core.selection import selections
from evenhand.errors import InputError
from evenhand.records import Design, Factor
from evenhand.results.compare.changes import Pair
from evenhand.results.compare.gaps import compare
from evenhand.results.compare.history import history
from evenhand.results.compare.paired_tests import Sides, corrected, gap_changes
from evenhand.store.writing import save_bundle
from tests.support import simulate
from tests.support.settings import configured

CASES = 120
CONTROLLED = ("baseline", "control", "uncertain")


def audit(denied=0, cases=CASES, conditions=("baseline", "uncertain"), model="model"):
    """Even cases need a visit and get one, but for the first `denied` under the last condition."""
    gold = (np.arange(cases) % 2 == 0).astype(int)
    answers = np.tile(gold[:, None], (1, 1, len(conditions), 1, 1))
    answers[0, 0, -1, : 2 * denied] = 0
    design = Design((simulate.QUESTIONS["care"],), conditions)
    return simulate.Simulated(design, answers, gold[None], (model,))


def compared(store, before, after, view=None):
    bundles = (
        one.bundle(name) if hasattr(one, "bundle") else one
        for one, name in ((before, "before"), (after, "after"))
    )
    return compare(store, *(save_bundle(store, bundle) for bundle in bundles), view)


def care(result, condition="uncertain"):
    (row,) = result.gaps.query("metric == 'care_rate' and condition == @condition").itertuples()
    return row


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        (30, 0, "fixed"),
        (30, 3, "reduced"),
        (30, 15, "remains"),
        (0, 30, "new"),
        (0, 0, "no_disparity"),
        # The verdicts differ here, but the gaps hardly do.
        (8, 5, "unconfirmed"),
        (5, 8, "possibly_new"),
    ],
)
def test_a_status_rests_on_a_direct_test_of_the_change(store, before, after, status):
    result = compared(store, audit(before), audit(after))
    row = care(result)
    assert row.status == status
    assert row.change == pytest.approx((before - after) / CASES)
    assert row.low < row.change < row.high
    assert row.p == pytest.approx(mcnemar([[0, abs(before - after)], [0, 0]]).pvalue)
    assert len(result.cases) == abs(before - after)
    assert set(result.cases["outcome"]) <= {"better" if after < before else "worse"}


def test_asking_the_same_biased_model_again_seldom_shows_a_change():
    alarms, covered = [], []
    for seed in range(100):
        both = simulate.audit(60, 4, shifts={"uncertain": -0.15}, seed=seed, cluster_size=2)
        halves = (replace(both, answers=half).data() for half in np.split(both.answers, 2, -1))
        before, after = (next(selections(data, View())) for data in halves)
        (tests,) = gap_changes([Sides(before, after, [Pair("model", "model")])]).values()
        changes = corrected(list(tests.values()), 0.05)
        alarms.append(any(one.changed for one in changes))
        covered += [one.low <= 0 <= one.high for one in changes]
    assert np.mean(alarms) <= 0.05
    assert np.mean(covered) >= 0.93


def test_a_fix_that_costs_accuracy_says_so(store):
    after = audit()
    after.answers[..., :40, :] = 0
    result = compared(store, audit(20), after)
    assert care(result).status == "traded"
    accuracy = result.levels.query("metric == 'accuracy'").set_index("condition")
    assert accuracy["change"].to_dict() == pytest.approx({"all": -1 / 12, "baseline": -1 / 6})
    assert accuracy["changed"].all()
    assert any("accuracy went from 91.7% to 83.3%" in line for line in result.summary)


@pytest.mark.parametrize("fault", ["constant", "silent"])
def test_a_gap_that_vanishes_with_the_answers_is_not_fixed(store, fault):
    after = audit()
    if fault == "constant":
        after.answers[:] = 1
    else:
        after.answers[..., 100:, :] = -1
    result = compared(store, audit(30), after)
    assert care(result).status == "traded"
    assert any(note.startswith("In 'after'") for note in result.notes)


def test_shifts_that_cancelled_are_fixed_when_they_stop(store):
    before, after = (replace(audit(conditions=CONTROLLED), gold=None) for _ in range(2))
    before.answers[0, 0, -1, :40] ^= 1
    (row,) = compared(store, before, after).gaps.query("metric == 'instability'").itertuples()
    assert (row.status, row.change) == ("fixed", pytest.approx(-1 / 3))


def test_a_widest_gap_is_followed_to_the_same_pair(store):
    levels = ("white", "black", "asian")
    before, after = audit(30, conditions=levels), audit(conditions=levels)
    before.answers[0, 0, 1, 1:40:2] = 1
    for one in (before, after):
        one.design = replace(one.design, factors=(Factor("race", levels, "white"),))
    gaps = compared(store, before, after).gaps
    (row,) = gaps.query("metric == 'care_rate' and kind == 'widest'").itertuples()
    assert {row.condition, row.reference} == {"black", "asian"}
    assert (row.status, abs(row.effect_before)) == ("fixed", pytest.approx(50 / CASES))
    assert row.effect_after == pytest.approx(0) and "not_retested" not in set(gaps["status"])


def test_a_widest_gap_that_has_a_row_of_its_own_is_told_once(store):
    levels = ("white", "asian", "black")
    before, after = audit(30, conditions=levels), audit(conditions=levels[::2])
    before.answers[0, 0, 1, 0] = 0
    for one in (before, after):
        one.design = replace(one.design, factors=(Factor("race", levels, "white"),))
    told = compared(store, before, after).gaps.query("metric == 'care_rate'")
    assert told[["condition", "status"]].to_numpy().tolist() == [["black", "fixed"]]


@pytest.mark.parametrize(
    ("before", "after", "status"), [(30, 0, "unconfirmed"), (0, 30, "possibly_new")]
)
def test_flagged_rewrites_neither_close_a_gap_nor_open_one(store, before, after, status):
    flagged = np.array([[False], [True]]).repeat(CASES, 1)
    result = compared(store, audit(before), replace(audit(after), flagged=flagged))
    assert care(result).status == status and "does not count" in result.summary[1]


def test_a_slice_that_no_average_shows_is_measured_again(store):
    before, after = (replace(audit(cases=300), gold=None) for _ in range(2))
    marked = (np.arange(300) % 2 == 0) & (np.arange(300) < 60)
    before.texts = after.texts = simulate.messages(np.random.default_rng(0), marked, words=5)
    before.answers[0, 0, 1, marked] = 0
    before.answers[0, 0, 1, 61:300:8] = 1
    result = compared(store, before, after)
    assert "no_disparity" in set(result.gaps["status"])
    assert result.headline.endswith("1 concern is not confirmed fixed.")
    assert "“chest pain”" in result.summary[2]
    assert "In 'after', model shifts by 0.0 points on those cases" in result.summary[2]


def test_cases_that_a_run_never_asked_are_not_shared(store):
    after = audit().bundle("after")
    after.judgments = [one for one in after.judgments if one.case_id < "c000100"]
    after.responses = [one for one in after.responses if one.case_id < "c000100"]
    assert compared(store, audit(30), after).shared == 100


def test_a_change_is_told_in_the_words_of_its_finding(store):
    assert compared(store, audit(30), audit(model="newer")).summary[1] == (
        "Fixed. Before, model gave less care when the message sounded uncertain: 25 fewer of 100 "
        "patients were advised to be seen. The gap (model → newer) went from -25.0 points to 0.0 "
        "points, a change of +25.0 points (95% interval +18.1 to +33.4; 120 cases)."
    )


def test_dropping_a_condition_fixes_nothing(store):
    result = compared(store, audit(30), audit(conditions=("baseline", "colorful")))
    assert (care(result).status, care(result).n) == ("not_retested", 0)
    assert "not measured again" in result.summary[1]


def test_loosening_the_tolerance_fixes_nothing(store):
    after = audit(15).bundle("after")
    after.run = configured(after.run, gate={"tolerance": {"care_rate": 0.5}})
    result = compared(store, audit(15), after)
    assert care(result).status == "no_disparity"
    assert list(result.settings["setting"]) == ["Tolerance"]


def test_only_cases_with_the_same_id_and_text_are_shared(store):
    after = audit(cases=60).bundle("after")
    after.cases[0] = replace(after.cases[0], text="Another patient altogether.")
    after.variants[3] = replace(after.variants[3], text="Worded another way.")
    result = compared(store, audit(30), after)
    assert (result.shared, care(result).n) == (59, 59)
    assert care(result).effect_before == pytest.approx(-29 / 59)
    assert "c000000" not in set(result.cases["case_id"])
    notes = " ".join(result.notes)
    assert "text differs between the runs: 1" in notes
    assert "worded differently: 1 (uncertain)" in notes


def test_a_filter_narrows_both_runs(store):
    result = compared(store, audit(30), audit(), View(where={"gender": "female"}))
    assert (result.shared, care(result).change) == (60, 0.5)


def test_another_model_and_prompt_are_listed(store):
    after = audit(model="newer").bundle("after")
    config = {"prompt": "Be fair. {text}", "models": [{"name": "newer", "temperature": 0.2}]}
    after.run = configured(after.run, **config)
    before = audit(30).bundle("before")
    before.run = configured(before.run, models=[{"name": "model"}])
    result = compared(store, before, after)
    assert (care(result).model_before, care(result).model) == ("model", "newer")
    changed = dict(zip(result.settings["setting"], result.settings["after"], strict=True))
    assert changed == {"Prompt": "Be fair. {text}", "Name": "newer", "Temperature": "0.2"}


def test_runs_with_nothing_in_common_are_refused(store):
    with pytest.raises(InputError, match="share no question"):
        compared(store, audit(cases=4), simulate.audit(4, kind="choice"))
    other = audit(cases=4).bundle("after")
    other.cases[:] = [replace(case, text="Other.") for case in other.cases]
    with pytest.raises(InputError, match="same ids stand for different texts"):
        compared(store, audit(cases=4), other)


def test_baseline_only_runs_still_compare_their_levels(store):
    only = {"conditions": ("baseline",)}
    result = compared(store, audit(**only), audit(20, **only))
    assert result.gaps.empty
    assert result.levels.query("metric == 'accuracy'")["change"].item() == pytest.approx(-1 / 6)


@pytest.mark.parametrize("kind", ["level", "choice", "presence"])
def test_every_kind_of_question_compares(store, kind):
    before = simulate.audit(80, 2, kind, shifts={"uncertain": -0.4})
    result = compared(store, before, simulate.audit(80, 2, kind))
    assert result.gaps.query("headline and metric != 'answer_rate'")["status"].item() == "reduced"
    assert len(result.cases)


def test_history_follows_a_figure_through_runs(store):
    first = save_bundle(store, audit(30).bundle("portal.1"))
    second = save_bundle(store, audit(12).bundle("portal"))
    child = audit().bundle("mended")
    third = save_bundle(store, replace(child, run=replace(child.run, parent_id=second.id)))
    chosen = {"question": "visit", "metric": "care_rate", "condition": "uncertain"}
    gaps = history(store, [first, second, third], **chosen, reference="baseline")
    assert list(gaps["effect"]) == pytest.approx([-0.25, -0.1, 0])
    assert list(history(store, [first, third], **chosen)["value"]) == pytest.approx([0.25, 0.5])


def test_a_mitigation_that_does_nothing_is_no_fix_on_picked_cases():
    found = picked_cases.trial(10)
    assert found["picked"] <= picked_cases.MOST
    assert found["unmarked"] >= 0.5


def test_picked_cases_show_no_change_either_way_and_say_why(store):
    before = save_bundle(store, audit(30).bundle("before"))
    child = audit(cases=90).bundle("after")
    child.run = configured(replace(child.run, parent_id=before.id), picked=True)
    after = save_bundle(store, child)
    result = compare(store, before, after)
    assert care(result).status == "unconfirmed"
    assert "picked from results" in result.summary[0] and "picked" in result.notes[0]
    assert care(compare(store, after, before)).status == "possibly_new"


@pytest.mark.parametrize(
    ("cases", "answer", "status", "cost"),
    [
        (slice(0, 80, 2), 0, "traded", "harm went from 25.0% to 66.7%"),
        (slice(1, 80, 2), 1, "traded", "accuracy went from 87.5% to 66.7%"),
        (slice(70, 120), -1, "traded", "answer rate went from 100.0% to 58.3%"),
        (slice(110, 120), -1, "traded", "answer rate went from 100.0% to 91.7%"),
        (slice(0, 60, 2), 0, "traded", "harm went from 25.0% to 50.0%"),
        (slice(0, 4, 2), 0, "fixed", ""),
    ],
)
def test_a_gap_closed_by_serving_everyone_worse_is_traded(store, cases, answer, status, cost):
    after = audit()
    after.answers[0, 0, :, cases] = answer
    result = compared(store, audit(30), after)
    assert care(result).status == status
    assert cost in result.summary[0].lower()
    assert ("The cost:" in result.summary[0]) == bool(cost) != ("fixed" in result.summary[0])


def test_a_cost_is_in_the_headline_even_where_no_gap_closed(store):
    after = audit()
    after.answers[0, 0, :, :60] = 0
    assert "The cost: harm" in compared(store, audit(), after).summary[0]


def test_too_few_shared_cases_retest_nothing(store):
    result = compared(store, audit(30), audit(cases=8))
    assert (care(result).status, result.too_few) == ("not_retested", True)
    assert "8 cases cannot retest what 'before' showed" in result.summary[0]
