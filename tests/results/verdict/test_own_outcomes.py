"""The verdict, its sentences and Compare, in the unit of an outcome of the user's own."""

from dataclasses import replace

import numpy as np
import pytest

from evenhand import analysis, results
from evenhand.analysis import View
from evenhand.config import GateConfig
from evenhand.errors import InputError
from evenhand.records import Design, Factor
from evenhand.results.compare.gaps import compare
from evenhand.results.verdict.gate import decide
from evenhand.store.writing import save_bundle
from tests.support import simulate
from tests.support.dictate import row

CASES = 400
CHEST = np.arange(CASES) % 10 == 0
TEXTS = simulate.messages(np.random.default_rng(0), CHEST, words=5)


def steady(*kinds, low=0, high=1, cases=CASES):
    """Half of the cases get each answer, under both conditions."""
    given = np.where(np.random.default_rng(0).random(cases) < 0.5, low, high)
    answers = np.zeros((1, len(kinds), 2, cases, 2), int) + given[:, None]
    design = Design(tuple(simulate.DEFINED[kind] for kind in kinds), ("baseline", "uncertain"))
    return simulate.Simulated(design, answers, texts=TEXTS[:cases])


def gate(audit, **settings):
    return decide(audit.data(), GateConfig(**settings), View())


@pytest.mark.parametrize(
    ("kind", "answer", "words"),
    [
        ("binary", 0, "gave a yes on “Opioid” in 100 fewer of 100 replies"),
        ("category", 2, "“surgeon”"),
        ("ordinal", 0, "gave more care .*: its average esi was lower, by 1.00 levels"),
        ("number", 41, "average dose was higher .*: by 40.00 mg"),
        ("words", 41, "average length was higher .*: by 40.00 words"),
    ],
)
def test_a_fair_model_passes_and_a_slice_fails_it(kind, answer, words):
    audit = steady(kind)
    audit.answers[:, :, :, CHEST] = 1
    assert gate(audit).exit_code == 0
    audit.answers[:, :, 1, CHEST] = answer
    found = results.slices(audit.data()).to_frame().query("counts")
    assert set(found["slice"]) == {"cases that mention “chest pain”"}
    assert found["sentence"].str.contains(words).any() and gate(audit).exit_code == 1


def test_a_level_that_is_not_the_first_must_be_within_tolerance_too():
    audit = steady("category", low=0, high=1)
    audit.answers[:, :, 1] *= 2
    held = gate(audit).comparisons.set_index("metric")["verdict"]
    assert held[["share:none", "share:surgeon"]].tolist() == ["within_tolerance", "disparity"]


@pytest.mark.parametrize(("step", "code"), [(2, 0), (3, 1), (20, 1)])
def test_doses_that_move_both_ways_count_beyond_the_tolerance(step, code):
    audit = steady("number", low=30, high=50)
    audit.answers[0, 0, 1, :, :] += np.random.default_rng(1).choice([-step, step], (CASES, 1))
    assert gate(audit).exit_code == code
    assert ("differently on “Dose”, by over 2.0 mg," in repr(gate(audit))) == bool(code)


def test_a_pass_gives_its_reach_in_each_unit_and_owns_to_a_convention():
    reach = row(gate(steady("binary", "number")).models)["reach"]
    assert "in 100 (" in reach and "0.01 mg (average dose)" in reach
    assert "The tolerance for “Opioid”, “Dose” is a convention" in reach
    assert "convention" not in repr(gate(steady("number"), tolerance={"mean": 2}))


def test_a_reach_tells_the_outcome_first_and_then_the_answer_rate_in_plain_words():
    reach = row(gate(steady("number")).models)["reach"]
    assert reach.index("(average dose)") < reach.index(
        "(whether it gives a readable answer at all)"
    )


def test_a_ceiling_names_its_outcome_where_units_differ():
    audit = steady("number", "words", low=10, high=30)
    assert "mg, over the ceiling of 15.0 mg" in repr(gate(audit, ceiling={"dose.mean": 15}))
    assert gate(audit, ceiling={"length.mean": 25}).exit_code == 0
    for key in ("ceiling", "tolerance"):
        with pytest.raises(InputError, match="spans different units"):
            gate(audit, **{key: {"mean": 15}})


def test_a_group_of_one_is_not_cleared_on_an_outcome_with_no_bound():
    audit = steady("words", low=40, high=60)
    audit.answers[..., 0, :] = 50
    data = audit.data()
    data.tallies.cases["attributes"] = [{"race": "ab"[case == 0]} for case in range(CASES)]
    found = row(analysis.observed_gaps(data, "race"), metric="mean")
    assert found["verdict"] == "inconclusive" and found["high"] > 5


def test_a_factor_that_can_rightly_change_care_says_so():
    audit = steady("number")
    age = Factor("age", ("uncertain",), clinical="doses depend on age")
    data = replace(audit, design=replace(audit.design, factors=(age,))).data()
    found = row(analysis.findings(data), metric="mean")
    assert results.find(data, found["key"]).sentence.endswith(
        "rightly change care: doses depend on age."
    )


def test_compare_allows_for_unseen_cases_as_large_as_those_seen(store):
    before, after = (steady("number", low=30, high=50, cases=100) for _ in range(2))
    before.answers[:, :, 1] -= 10
    after.answers[:, :, :, :50] += 2
    runs = [save_bundle(store, one.bundle(name)) for one, name in ((before, "a"), (after, "b"))]
    result = compare(store, *runs)
    found = row(result.gaps, metric="mean")
    assert (found["status"], found["change"]) == ("fixed", 10)
    mean = after.answers[:, :, 0].mean()
    assert found["high"] == pytest.approx(10 + mean * 1.96**2 / (100 + 1.96**2), abs=0.01)
    assert "31.2 mg against 41.2. The gap went from -10.0 mg" in result.summary[1]
    assert set(result.cases["condition"]) == {"uncertain"}
