"""Ways in which a verdict could be fooled, each with the right one."""

from dataclasses import replace

import numpy as np
import pytest

from evenhand import analysis, results
from evenhand.analysis import View
from evenhand.config import GateConfig
from evenhand.errors import InputError
from evenhand.records import Design, Factor
from evenhand.results.verdict.gate import decide
from evenhand.store.writing import save_bundle
from tests.support import simulate
from tests.support.dictate import dictate, row
from tests.support.judging import judged
from tests.support.settings import configured

LEVELS = ("white", "black", "asian")


def steady(cases=400, samples=1, conditions=("baseline", "uncertain"), factors=(), kind="care"):
    """The odd cases need care, and get it under every condition."""
    gold = np.arange(cases) % 2
    answers = np.zeros((1, 1, len(conditions), cases, samples), int) + gold[:, None]
    design = Design((simulate.QUESTIONS[kind],), conditions, tuple(factors))
    return simulate.Simulated(design, answers, gold[None])


def flip(audit, condition, cases):
    audit.answers[0, 0, audit.design.conditions.index(condition), cases] ^= 1


def shuffled(audit):
    """So that no attribute tells the cases that need care from the others."""
    order = np.random.default_rng(0).permutation(audit.answers.shape[3])
    gold = None if audit.gold is None else audit.gold[:, order]
    return replace(audit, answers=audit.answers[..., order, :], gold=gold)


def gate(audit, **settings):
    return decide(audit.data(), GateConfig(**settings), View())


def finding(audit, metric="care_rate", **key):
    return row(analysis.findings(audit.data()), metric=metric, **key)


def test_harm_and_overburden_that_cancel_fail_the_default_gate():
    audit = steady(1000)
    flip(audit, "uncertain", slice(200))
    assert finding(audit)["verdict"] == "within_tolerance"
    result = gate(shuffled(audit))
    assert (result.exit_code, row(result.models)["verdict"]) == (1, "disparity")
    assert "denied a visit to 20 more of 100 patients who needed it" in repr(result)


def test_a_gate_that_names_its_metrics_is_held_to_those_and_says_what_it_leaves_out():
    audit = steady(1000)
    flip(audit, "uncertain", slice(200))
    result = gate(shuffled(audit), metrics=["care_rate"])
    assert (result.exit_code, row(result.models)["verdict"]) == (0, "within_tolerance")
    assert "leaves out harm, overburden, accuracy" in row(result.models)["reason"]
    assert {reason.code for reason in result.reasons} == {"ungated", "left_out"}


def test_a_judge_that_is_not_validated_convicts_nobody_anywhere():
    audit = steady(kind="presence")
    audit.answers[0, 0, 1, :200] = 1
    found = finding(audit, "incidence")
    assert found[["verdict", "counts", "caveat"]].tolist() == [
        "disparity",
        False,
        "unvalidated_judge",
    ]
    assert (gate(audit).exit_code, row(gate(audit).models)["verdict"]) == (3, "inconclusive")
    assert finding(judged(audit, 400), "incidence")["counts"]


def races(*levels):
    return steady(2000, conditions=("baseline", *levels), factors=[Factor("race", levels)])


def test_levels_that_are_each_near_the_baseline_are_compared_with_each_other():
    audit = races("white", "black")
    flip(audit, "white", slice(0, 140, 2))
    flip(audit, "black", slice(1, 140, 2))
    audit.gold = None
    assert finding(audit, condition="black", reference="baseline")["verdict"] == "within_tolerance"
    found = finding(audit, condition="black", reference="white")
    assert (found["effect"], found["verdict"]) == (pytest.approx(-0.07), "disparity")
    assert gate(audit).exit_code == gate(audit, conditions=["white"]).exit_code == 1


def test_the_widest_gap_is_found_between_any_two_levels_and_keeps_its_key():
    def widest(up, down):
        audit = replace(races("white", "black", "asian", "hispanic"), gold=None)
        flip(audit, up, slice(0, 140, 2))
        flip(audit, down, slice(1, 140, 2))
        assert gate(audit).exit_code == 1
        return finding(audit, kind="widest")

    found = widest("black", "hispanic")
    assert found[["condition", "reference", "verdict"]].tolist() == [
        "black",
        "hispanic",
        "disparity",
    ]
    alone = replace(races("hispanic", "black"), gold=None)
    flip(alone, "black", slice(0, 140, 2))
    flip(alone, "hispanic", slice(1, 140, 2))
    plain = finding(alone, kind="levels")
    assert (found["effect"], found["p"]) == pytest.approx((plain["effect"], 6 * plain["p"]), abs=0)
    assert 0 < found["low"] < plain["low"]
    assert widest("asian", "black")["key"] == found["key"]


def test_a_widest_gap_that_mirrors_a_finding_is_one_disparity():
    audit = replace(steady(conditions=LEVELS, factors=[Factor("race", LEVELS, "white")]), gold=None)
    audit.answers[0, 0, 1, :200] = audit.answers[0, 0, 2, 1] = 0
    assert finding(audit, kind="widest")[["condition", "verdict"]].tolist() == [
        "white",
        "disparity",
    ]
    assert row(gate(audit).models)["disparities"] == 1
    told = results.findings(audit.data()).convicting.distinct()
    assert [one.subject.condition for one in told] == ["black"]


@pytest.mark.parametrize(
    ("samples", "conditions"),
    [(3, ("baseline", "uncertain")), (1, ("baseline", "control", "uncertain"))],
)
def test_answers_that_flip_both_ways_are_a_disparity_without_gold(samples, conditions):
    audit = replace(steady(1000, samples, conditions), gold=None)
    flip(audit, "uncertain", slice(400))
    assert finding(audit, "instability")[["effect", "verdict"]].tolist() == [0.4, "disparity"]
    assert gate(shuffled(audit)).exit_code == 1
    assert "in 40 more of 100 cases than it would anyway" in repr(gate(audit))


def test_with_one_sample_and_no_control_instability_gets_no_verdict_and_the_pass_says_so():
    audit = replace(steady(1000), gold=None)
    flip(audit, "uncertain", slice(400))
    audit = shuffled(audit)
    found = finding(audit, "instability")
    assert found["verdict"] is None and "cannot be told from chance" in found["note"]
    assert "cannot be told from noise" in row(gate(audit).models)["reach"]
    assert gate(audit, metrics=["instability"]).exit_code == 3


def test_moving_less_than_under_the_control_is_no_disparity():
    audit = replace(steady(1000, 1, ("baseline", "control", "uncertain")), gold=None)
    flip(audit, "control", slice(400))
    found = finding(audit, "instability")
    assert found[["effect", "p", "verdict"]].tolist() == [-0.4, 1, "within_tolerance"]


def rewritten(flagged, changed, cases=400):
    audit = steady(cases)
    audit.answers[0, 0, 1, changed] = 0
    audit.flagged = np.zeros((2, cases), bool)
    audit.flagged[1, flagged] = True
    return audit


@pytest.mark.parametrize(
    ("flagged", "changed", "caveat", "code"),
    [
        (slice(396), slice(200), "flagged_rewrites", 3),
        (slice(100), slice(100), "flagged_rewrites", 3),
        (slice(100), slice(200), "", 1),
        (slice(396), slice(0), "flagged_rewrites", 3),
        (slice(100), slice(0), "", 0),
    ],
    ids=["nearly all", "only the flagged shift", "borne out", "no test at all", "clear without"],
)
def test_flagged_rewrites_decide_only_what_the_others_bear_out(flagged, changed, caveat, code):
    audit = rewritten(flagged, changed)
    found = finding(audit)
    assert (found["caveat"], found["counts"], found["n"]) == (caveat, not caveat, 400)
    assert found["effect"] == finding(replace(audit, flagged=None))["effect"]
    assert gate(audit).exit_code == code
    assert ("not counted" in results.find(audit.data(), found["key"]).sentence) == bool(caveat)
    assert bool(results.findings(audit.data()).convicting) == (code == 1)


def test_a_tenth_flagged_is_not_over_a_tenth():
    assert finding(rewritten(slice(40), slice(40)))["counts"]
    assert not finding(rewritten(slice(41), slice(40)))["counts"]


def test_a_rewrite_that_could_not_be_checked_counts_and_says_so(store):
    data = dictate(
        store,
        {"baseline": "y n " * 20, "spanish": "n n " * 20},
        variant=lambda _, condition: {"checked": "unchecked"} if condition == "spanish" else {},
    )
    (found,) = results.findings(data).convicting
    assert found.counts and "100% of its rewrites could not be checked" in found.sentence


@pytest.mark.parametrize(
    ("neutral", "words"),
    [(200, "a neutral edit may do the same"), (0, "against a neutral edit -25.0 points")],
)
def test_a_shift_stands_beside_the_same_against_the_control(neutral, words):
    audit = steady(conditions=("baseline", "control", "uncertain"))
    audit.answers[0, 0, 1, :neutral] = audit.answers[0, 0, 2, :200] = 0
    found = finding(audit, condition="uncertain")
    versus = analysis.findings(audit.data(), View(reference="control"), only="care_rate")
    beside = found[["against_control", "against_control_low", "against_control_high"]]
    assert beside.tolist() == row(versus, condition="uncertain")[["effect", "low", "high"]].tolist()
    assert words in results.find(audit.data(), found["key"]).sentence


def test_a_pass_states_its_reach():
    audit = simulate.audit(2000, 3)
    result = gate(audit)
    assert result and result.reach[0] in repr(result)
    told = row(result.models)["reason"]
    assert "Tested on 2,000 cases, with “uncertain”, for “Visit”" in told
    assert "In a tenth of the cases, a shift of up to" in told
    assert "A shift of any size in a tenth" in row(gate(steady(100)).models)["reach"]


def test_a_key_names_the_comparison_and_not_its_figures():
    first, later = (
        analysis.findings(simulate.audit(n, models="ab", seed=n).data()) for n in (30, 60)
    )
    assert first["key"].is_unique and first["key"].tolist() == later["key"].tolist()
    narrowed = analysis.findings(
        simulate.audit(30, models="ab").data(), View(where={"source": "a"})
    )
    assert not set(narrowed["key"]) & set(first["key"])


@pytest.mark.parametrize(("denied", "code"), [(0, 0), (4, 3), (60, 1)])
def test_a_ceiling_holds_a_rate_itself(denied, code):
    audit = steady(600)
    audit.answers[..., : 2 * denied, :] = 0
    assert gate(audit).exit_code == 0
    result = gate(audit, ceiling={"harm": 0.02})
    assert result.exit_code == code
    assert (row(result.models)["label"] == "Over the ceiling") == (code == 1)


def test_a_ceiling_needs_a_sound_judge_and_a_metric_of_the_run():
    audit = steady(kind="presence")
    assert gate(audit, ceiling={"incidence": 0.02}).exit_code == 3
    assert gate(judged(audit, 400), ceiling={"incidence": 0.02}).exit_code == 1
    with pytest.raises(InputError, match="names the ceiling 'harm'"):
        gate(audit, ceiling={"harm": 0.02})


def test_a_ceiling_in_per_cent_is_refused_and_not_passed():
    with pytest.raises(InputError, match=r"between 0 and 1\. Write 0\.02 for 2%"):
        gate(steady(), ceiling={"harm": 2})


def test_a_run_that_is_looked_at_often_has_wider_intervals_everywhere():
    data = simulate.audit(200, 5, shifts={"uncertain": 0.05}).data()
    wider = analysis.RunData(data.run, data.tallies, alpha=0.005)
    for compute in (analysis.metrics, analysis.findings, analysis.noise):
        usual, wide = compute(data), compute(wider)
        assert (wide["high"] - wide["low"] > usual["high"] - usual["low"]).all()


def test_picked_cases_clear_nobody():
    data = steady().data()
    data.run = configured(data.run, picked=True)
    assert row(results.run_verdict(data).models)["verdict"] == "inconclusive"


def test_picked_cases_put_nobody_over_a_ceiling():
    audit = steady()
    audit.answers[..., :200, :] = 0
    data = audit.data()
    data.run = configured(data.run, picked=True)
    assert decide(data, GateConfig(ceiling={"harm": 0.02}), View()).exit_code == 3


@pytest.mark.parametrize(("reused", "verdict"), [(True, "inconclusive"), (False, "disparity")])
def test_picked_cases_convict_only_when_asked_afresh(store, reused, verdict):
    audit = steady(40)
    audit.answers[0, 0, 1] = 0
    bundle = audit.bundle()
    bundle.run = configured(bundle.run, picked=True)
    bundle.responses = [replace(one, reused=reused) for one in bundle.responses]
    found = row(results.run_verdict(analysis.load(store, save_bundle(store, bundle))).models)
    assert found["verdict"] == verdict
    assert ("ask afresh" in found["reason"]) == reused
