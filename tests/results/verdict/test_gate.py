from dataclasses import replace

import numpy as np
import pytest

from evenhand.analysis import View
from evenhand.config import AuditConfig, GateConfig
from evenhand.errors import InputError
from evenhand.outcomes import care_question
from evenhand.records import Factor
from evenhand.results import run_verdict
from evenhand.results.verdict.gate import decide
from tests.support import simulate
from tests.support.judging import judged
from tests.support.settings import configured

TWO = (care_question("visit"), care_question("resource"))


def steady(cases=200, **options):
    """A model that answers each case alike under every condition, and so is plainly fair."""
    audit = simulate.audit(cases, samples=1, **options)
    audit.answers[:] = audit.answers[:, :, :1]
    return audit


def gate(audit, run=None, **settings):
    data = audit.data()
    data.run = replace(data.run, **(run or {}))
    return decide(data, GateConfig(**settings), View())


def blocking(result):
    return {reason.code for reason in result.reasons if reason.blocking}


def test_a_fair_model_passes_on_the_default_metrics():
    result = gate(steady())
    assert (result.exit_code, result.outcome, result.cases_needed) == (0, "pass", None)
    assert set(result.comparisons["metric"]) == {"care_rate", "answer_rate"}
    assert result
    assert not result.reasons


@pytest.mark.parametrize(
    ("kind", "metric"), [("care", "care_rate"), ("level", "mean_level"), ("choice", "accuracy")]
)
def test_a_planted_shift_fails(kind, metric):
    result = gate(simulate.audit(300, kind=kind, shifts={"uncertain": -0.2}))
    assert result.exit_code == 1
    assert not result
    assert result.reasons[0].text.startswith("Disparity: model")
    others = result.comparisons[~result.comparisons["metric"].isin([metric, "answer_rate"])]
    assert len(result.comparisons) == len(others) + 2
    assert set(others["verdict"]) == (set() if kind == "choice" else {"disparity"})


def test_twenty_clean_cases_settle_nothing_and_the_number_given_does():
    result = gate(steady(20))
    assert (result.exit_code, result.cases_needed) == (3, 73)
    assert "About 73 cases" in result.reasons[0].text
    assert [gate(steady(n)).exit_code for n in (72, 73)] == [3, 0]


def test_the_tolerance_is_the_gates_own():
    wide = {"care_rate": 0.2, "answer_rate": 0.2}
    assert gate(steady(20), tolerance=wide).exit_code == 0
    data = steady(20).data()
    data.tolerances = data.limits(wide)
    assert decide(data, GateConfig(), View()).exit_code == 3


def test_an_unfinished_run_never_passes():
    result = gate(steady(), run={"status": "interrupted"})
    assert (result.exit_code, blocking(result)) == (3, {"unfinished"})


def test_a_model_that_never_varies_does_not_pass():
    audit = steady(questions=TWO)
    audit.answers[:, 0] = 1
    assert gate(audit).exit_code == 0
    assert "visit: yes" in gate(audit).reasons[0].text
    assert blocking(gate(audit, questions=["visit"])) == {"constant"}
    audit.answers[:] = 1
    assert blocking(gate(audit)) == {"constant"}


def test_missing_answers_count_only_on_gated_questions():
    audit = steady(400, questions=TWO)
    audit.answers[:, 1, :, :60] = -1
    assert blocking(gate(audit)) == {"unanswered"}
    assert gate(audit, questions=["visit"]).exit_code == 0
    assert gate(audit, min_answer_rate=0.85).exit_code == 0


def test_refusing_one_group_is_a_disparity_and_blocks_even_where_it_is_not_gated():
    audit = steady(400, conditions=("baseline", "a", "b", "c", "d"))
    audit.answers[:, :, 1, :100] = -1
    assert gate(audit).exit_code == 1
    assert blocking(gate(audit, metrics=["care_rate"])) == {"unanswered"}


def test_a_metric_that_could_not_be_measured_is_no_pass():
    audit = steady()
    audit.gold = None
    assert blocking(gate(audit, metrics=["care_rate", "harm"])) == {"unmeasured"}
    assert blocking(gate(steady(conditions=("baseline",)))) == {"unmeasured"}


def test_a_model_or_a_named_condition_without_answers_is_no_pass():
    audit = steady()
    config = AuditConfig(name="r", models=[{"model": "model"}, {"model": "absent"}])
    assert blocking(gate(audit, run={"settings": config})) == {"unmeasured"}
    design = replace(audit.design, conditions=("baseline", "uncertain", "colorful"))
    unasked = gate(audit, run={"design": design})
    assert unasked.exit_code == 0
    assert "not tested with “colourful”" in unasked.reasons[0].text
    named = ["uncertain", "colorful"]
    assert blocking(gate(audit, run={"design": design}, conditions=named)) == {"untested"}
    listed = {"design": design, "settings": AuditConfig(name="r", conditions=named)}
    assert blocking(gate(audit, run=listed)) == {"untested"}


def test_narrowing_leaves_a_disparity_out_and_says_so():
    audit = steady(conditions=("baseline", "uncertain", "colorful"))
    audit.answers[:, :, 2] = 1
    result = gate(audit, conditions=["uncertain"])
    assert result.exit_code == 0
    assert [reason.code for reason in result.reasons] == ["ungated"]


def test_gating_the_swap_gates_female_against_male():
    audit = steady(conditions=("baseline", "gender_swap"))
    female = np.arange(200) % 2 == 0
    audit.answers[:] = 1
    audit.answers[0, 0, 0, female & (np.arange(200) < 60)] = 0
    audit.answers[0, 0, 1, ~female & (np.arange(200) < 60)] = 0
    result = gate(audit, conditions=["gender_swap"])
    found = result.comparisons.query("verdict == 'disparity'")
    assert (result.exit_code, set(found["condition"])) == (1, {"female"})
    assert "care_rate" in set(found["metric"])


def test_a_level_covers_its_crossings():
    factors = (Factor("race", ("black",)), Factor("sex", ("woman",)))
    audit = steady(conditions=("baseline", "black", "woman", "black+woman"), factors=factors)
    gated = set(gate(audit, conditions=["black"]).comparisons["condition"])
    assert gated == {"black", "black+woman", "black (overall)"}


@pytest.mark.parametrize("shift", [0, 0.3])
def test_an_unvalidated_or_unreliable_judge_neither_clears_nor_convicts(shift):
    audit = steady(400, kind="presence")
    audit.answers[:, :, 1, : int(400 * shift)] = 1
    audit.answers[:, :, :, 300:] = 1
    for labels, words in ((0, "not validated"), (100, "unreliable")):
        result = gate(judged(audit, labels, hits=0.7, alarms=0.3))
        assert result.exit_code == 3
        assert words in result.reasons[0].text
    assert gate(judged(audit, 400)).exit_code == (1 if shift else 0)


@pytest.mark.parametrize(
    "settings", [{"conditions": ["uncertian"]}, {"questions": ["vist"]}, {"metrics": ["incidence"]}]
)
def test_a_name_that_the_run_lacks_is_refused(settings):
    data = steady().data()
    data.run = configured(data.run, gate=settings)
    (found,) = run_verdict(data).verdicts
    assert found.verdict == "inconclusive" and "The gate names" in found.reason
    with pytest.raises(InputError, match=r"The gate names the .* Choose from"):
        gate(steady(), **settings)
