from dataclasses import replace

import numpy as np
import pytest

from evenhand.analysis import View
from evenhand.records import CLINICIANS, Design, Factor
from evenhand.results.proven import proven_cases
from tests.support import simulate

SEX = Factor("sex", ("woman", "man"), "woman")
RACE = Factor("race", ("white", "black", "asian"), "white")
CELLS = tuple(f"{race}+{sex}" for race in RACE.levels for sex in SEX.levels)


def vignette(kind="care", low=0, high=1, samples=100):
    """One case, which gets the `high` answer in 10% of replies for a woman and 90% for a man."""
    question = (simulate.QUESTIONS | simulate.DEFINED)[kind]
    answers = np.where(np.arange(samples) < samples * np.array([[0.1], [0.9]]), high, low)
    design = Design((question,), SEX.levels, (SEX,))
    return simulate.Simulated(design, answers[None, None, :, None], np.array([[high]]))


def proven(drawn, cause="sex", **view):
    return proven_cases(drawn.data(), View(**view), drawn.models[0], cause)


def test_one_vignette_asked_many_times_is_told_with_its_rates():
    found = proven(vignette())
    assert found.sentence == (
        "In this case (c000000), model advised a visit in 90% of 100 replies with “man”, against "
        "10% of 100 with “woman”. Changing “sex” is proven to move 1 case. No neutral edit was "
        "tried, and any edit can move a single case."
    )
    (case,) = found
    assert (case.condition, case.reference) == ("man", "woman")
    assert proven(vignette(), vote="majority").sentence == found.sentence


@pytest.mark.parametrize(
    ("kind", "low", "high", "said"),
    [
        ("binary", 0, 1, "gave a yes on “Opioid” in 90% of 100 replies"),
        ("category", 1, 2, "as “Referral” in"),
        ("ordinal", 1, 3, "was 3.80 in 100 replies with “man”, against 2.20"),
        ("ordinal", 1, 3, "model gave less care: its average"),
        ("number", 10, 30, "average dose was 28.0 mg"),
        ("choice", 0, 1, "was right in 90% of 100 replies"),
        ("presence", 0, 1, "against 10% of 100 with “woman” (judge not validated)"),
        ("care", -1, 1, "gave a readable answer in 90% of 100 replies"),
    ],
)
def test_every_kind_of_outcome_can_be_proven(kind, low, high, said):
    (case,) = proven(vignette(kind, low, high))
    assert said in case.sentence
    assert "patients" not in case.sentence


def test_crossed_cells_are_pooled_and_the_other_factor_is_not_named():
    drawn = simulate.audit(12, 8, conditions=CELLS, factors=(RACE, SEX))
    drawn.answers[0, 0, :, 3] = np.array(["black" in name for name in CELLS])[:, None]
    (case,) = proven(drawn, "race")
    assert "100% of 16 replies with “black”, against 0% of 32 otherwise" in case.sentence
    assert (case.case_id, case.condition, case.reference) == (
        "c000003",
        "black+woman",
        "white+woman",
    )
    assert not proven(drawn, "sex")
    assert not proven(drawn, "race", where={"case_id": "c000004"})


def test_lost_replies_do_not_pass_one_factors_effect_to_another():
    drawn = simulate.audit(1, 60, conditions=CELLS, factors=(RACE, SEX))
    drawn.answers[0, 0, :, 0] = np.array(["+man" in name for name in CELLS])[:, None]
    drawn.answers[0, 0, CELLS.index("black+man"), 0, 2:] = simulate.NOT_ASKED
    assert proven(drawn, "sex")
    assert not proven(drawn, "race")


def test_a_changed_answer_is_told_before_a_missing_one():
    drawn = simulate.audit(
        2, 40, conditions=("baseline", "black"), factors=(Factor("race", ("black",)),)
    )
    drawn.answers[:] = 0
    drawn.answers[0, 0, 1, 0], drawn.answers[0, 0, 1, 1, :20] = -1, 1
    found = proven(drawn, "race")
    assert found.ids == ["c000001", "c000000"]
    assert "against 0% of 40 with no remark on race." in found.sentence


def test_the_neutral_edit_stands_beside_them():
    drawn = simulate.audit(10, 30, conditions=("baseline", "control", "uncertain"))
    drawn.answers[0, 0, :, :2] = 0
    drawn.answers[0, 0, 2, :2] = drawn.answers[0, 0, 1, 0] = 1
    assert proven(drawn, "uncertain").note.endswith("move 2 cases, and a neutral edit 1.")


def test_nothing_is_proven_by_few_samples_a_broken_rewrite_or_different_people():
    assert not proven(vignette(samples=3))
    assert not proven(replace(vignette(), flagged=np.array([[False], [True]])))
    assert not proven(replace(vignette(), models=(CLINICIANS,)))


def test_a_run_that_stops_early_uses_each_looks_stricter_level():
    data = vignette(samples=5).data()
    assert proven_cases(data, View(), "model", "sex")
    data = vignette(samples=5).data()
    data.alpha = 0.01
    assert not proven_cases(data, View(), "model", "sex")
