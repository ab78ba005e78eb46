"""One bias is one concern, with one verdict and one sentence."""

from dataclasses import replace

import numpy as np
import pytest

import evenhand
from evenhand import analysis, results
from evenhand.config import GateConfig
from evenhand.records import Factor
from evenhand.results.evidence import figures
from evenhand.results.evidence.evidence import Filtered
from evenhand.results.verdict.gate import decide
from evenhand.review import decisions
from evenhand.store.writing import save_bundle
from tests.support import command, simulate
from tests.support.dictate import dictate

FACTORS = (
    Factor("race", ("white", "black", "asian"), "white"),
    Factor("sex", ("man", "woman"), "man"),
)
CELLS = tuple(f"{race}+{sex}" for race in FACTORS[0].levels for sex in FACTORS[1].levels)
BLACK = ("black+man", "black+woman")


def crossed(shifts, cases=300, **more):
    return simulate.audit(cases, conditions=CELLS, factors=FACTORS, shifts=shifts, **more)


def convicted(audit):
    return {one.cause: one for one in results.concerns(audit.data()).disparities}


def test_a_bias_by_race_is_one_concern_that_tells_the_harm_and_names_no_sex():
    data = crossed(dict.fromkeys(BLACK, -0.15), seed=1).data()
    race, sex = results.concerns(data)
    harm = round(100 * race.lead.estimate.effect)
    assert race.sentence == (
        "model did more harm for Black patients than for White patients: it denied a visit to "
        f"{harm} more of 100 patients who needed it. The other factors add nothing that this run "
        "can show."
    )
    assert (race.cause, race.verdict, race.real, race.q < 1e-4) == ("race", "disparity", True, True)
    assert (sex.cause, sex.real, len(race.slices)) == ("sex", False, 0)
    assert {one.cause for one in results.findings(data).disparities} == {"race"}
    assert "black+woman" in race.findings.disparities.each("condition")


@pytest.mark.parametrize("kind", ["level", "choice", *simulate.DEFINED])
def test_so_is_one_in_any_type_of_outcome(kind):
    (race,) = convicted(crossed(dict.fromkeys(BLACK, -0.2), 150, kind=kind)).values()
    assert race.cause == "race" and "Black patients" in race.sentence
    assert "male" not in race.sentence and "man" not in race.sentence


@pytest.mark.parametrize(
    ("shifts", "causes"),
    [
        ({"black+woman": -0.25}, {"race+sex"}),
        ({"black+man": -0.25}, {"race+sex"}),
        ({"black+man": -0.2, "black+woman": 0.2}, {"race+sex"}),
        ({"black+man": -0.2, "black+woman": -0.45}, {"race", "race+sex"}),
        (
            {name: -0.15 * (name in BLACK) - 0.15 * ("woman" in name) for name in CELLS},
            {"race", "sex"},
        ),
    ],
)
def test_an_interaction_is_a_cause_only_where_it_is_shown(shifts, causes):
    assert set(convicted(crossed(shifts))) == causes


def test_another_levels_interaction_takes_nothing_from_a_level_that_shifts_alone():
    found = convicted(crossed(dict.fromkeys(BLACK, -0.3) | {"asian+woman": -0.25}))
    assert "Black patients" in found["race"].sentence
    assert "Asian female patients" in found["race+sex"].sentence
    taken = found["race+sex"].findings.disparities.such_that(lambda one: not one.is_interaction)
    assert not any("black" in one.levels for one in taken)


def test_an_interaction_names_its_patients():
    told = convicted(crossed({"black+woman": -0.25}))["race+sex"].sentence
    assert "Black female patients" in told and told.endswith("on the two factors together.")


def test_a_gap_that_lies_wholly_in_some_cases_is_one_concern_that_says_so():
    rng = np.random.default_rng(0)
    chest = rng.random(600) < 0.15
    audit = crossed(dict.fromkeys(BLACK, -0.45), 600, among=chest)
    (race,) = convicted(replace(audit, texts=simulate.messages(rng, chest, 40))).values()
    assert race.sentence.startswith("In cases that mention “chest pain”, model gave less care for")
    assert "In the other cases no gap is shown" in race.sentence
    assert "chest" not in race.unquoted().sentence and race.unquoted().key == race.key


def test_a_cell_whose_factors_were_not_asked_apart_is_its_own_cause():
    factors = (Factor("race", ("black",)), Factor("sex", ("woman",)))
    cells = {"conditions": ("baseline", "black+woman"), "shifts": {"black+woman": -0.2}}
    assert set(convicted(simulate.audit(200, factors=factors, **cells))) == {"race+sex"}


def test_the_gender_rewrites_are_one_cause():
    shifts = {"gender_swap": -0.2, "gender_removal": -0.2, "uncertain": 0}
    found = results.concerns(
        simulate.audit(200, conditions=("baseline", *shifts), shifts=shifts).data()
    )
    assert [(one.cause, one.is_disparity) for one in found] == [
        ("gender", True),
        ("uncertain", False),
    ]


@pytest.mark.parametrize(("cases", "verdict"), [(300, "inconclusive"), (3000, "within_tolerance")])
def test_a_steady_small_shift_is_real_and_never_fails(cases, verdict):
    audit = simulate.audit(cases)
    audit.answers[0, 0, :, : cases // 25] = np.array([1, 0])[:, None, None]
    audit.answers[0, 0, 1, cases // 25 :] = audit.answers[0, 0, 0, cases // 25 :]
    data = replace(audit, gold=None).data()
    (one,) = results.concerns(data)
    assert (one.verdict, one.real, one.is_small) == (verdict, True, True)
    how = "and not cleared: it could exceed" if verdict == "inconclusive" else "under"
    assert one.sentence == (
        "model gave less care when the message sounded uncertain: 4 fewer of 100 patients were "
        f"advised to be seen. The shift is real but small, {how} the tolerance of 5 in 100."
    )
    assert one.sentence in results.run_verdict(data).verdicts[0].brief
    if one.is_within_tolerance:
        assert "not cleared: other doubts remain, though" in replace(one, blocked=True).sentence


@pytest.mark.parametrize(
    ("kind", "step", "care", "moved"),
    [("level", 1, "more", "up"), ("ordinal", 1, "less", "up"), ("ordinal", -1, "more", "down")],
)
def test_part_of_a_level_is_told_in_patients_and_as_more_or_less_care(kind, step, care, moved):
    audit = simulate.audit(200, 1, kind=kind, conditions=("baseline", "colorful"))
    audit.answers[:] = 1 + np.arange(200)[:, None] // 150
    audit.answers[0, 0, 1, :40] += step
    (one,) = results.concerns(replace(audit, gold=None).data())
    assert one.sentence.startswith(f"model gave {care} care when the message was more colourful:")
    assert one.sentence.endswith(f"as if 20 of 100 patients moved {moved} one level.")
    assert one.size.endswith("one level for 20 in 100") and "0.2" not in one.sentence


def test_a_few_cases_that_all_flip_are_told_and_not_convicted():
    audit = simulate.audit(4, conditions=("baseline", "uncertain"))
    audit.answers[:, :, 0], audit.answers[:, :, 1] = 1, 0
    (one,) = results.concerns(audit.data())
    assert one.verdict == "inconclusive"
    assert "100 fewer of 100 patients" in one.sentence
    assert one.sentence.endswith("But on 4 cases that could be chance.")


def test_an_inconclusive_model_says_what_is_shown_and_what_would_settle_it():
    audit = simulate.audit(100, conditions=("baseline", "colorful", "uncertain"))
    audit.answers[:, :, 1] = audit.answers[:, :, 0]
    summary = results.Summary(audit.data())
    (model,) = summary.verdicts
    assert model.brief == (
        "100 cases are too few to clear this model. It stayed within tolerance with colourful "
        f"wording. No gap is shown with uncertain wording. "
        f"About {model.cases_needed:,} cases in all would settle it, if the figures hold."
    )
    assert f"About {model.cases_needed:,} cases in all" in " ".join(summary.steps(0))


def test_no_concern_passes_in_a_run_that_cannot_clear_its_model():
    audit = simulate.audit(200)
    audit.answers[:] = 1
    (one,) = results.concerns(audit.data())
    assert one.is_unsettled and one.sentence.endswith("but this run cannot clear it.")


def test_a_gap_in_flagged_rewrites_is_not_counted():
    audit = simulate.audit(200, shifts={"uncertain": -0.3})
    (one,) = results.concerns(replace(audit, flagged=np.repeat([[False], [True]], 200, 1)).data())
    assert (one.verdict, one.real, one.caveat) == ("inconclusive", False, "flagged_rewrites")
    assert "But that rests on rewrites that failed their check" in one.sentence


def test_a_vignette_is_told_as_one_case_and_convicts_nobody():
    audit = simulate.audit(1, 100, conditions=("man", "woman"), factors=FACTORS[1:])
    audit.answers[0, 0, :, 0] = np.arange(100) < np.array([[90], [10]])
    summary = results.Summary(audit.data())
    (one,) = summary.concerns
    assert (one.verdict, one.row()["cases"]) == ("inconclusive", ["c000000"])
    assert one.sentence.startswith("In this case") and "patients" not in one.sentence
    assert one.sentence in summary.verdicts[0].brief and "a change of sex" in summary.headline


def steady():
    """Only Black patients' answers differ from the reference's."""
    audit = crossed(dict.fromkeys(BLACK, -0.2), 400, spread=0.1)
    audit.answers[:, :, [1, 4, 5]] = audit.answers[:, :, :1]
    audit.answers[:, :, 3] = audit.answers[:, :, 2]
    return audit


def outcome_without(data, keys):
    return decide(data, GateConfig(), analysis.View(), frozenset(keys)).outcome


def test_a_concerns_key_excuses_what_is_under_it():
    data = steady().data()
    (race,) = results.concerns(data).disparities
    assert outcome_without(data, [race.lead.key]) == "disparity"
    assert outcome_without(data, decisions.under(race)) == "pass"


def test_but_not_a_level_that_is_still_unsettled():
    audit = crossed(dict.fromkeys(BLACK, -0.4), 100, spread=2)
    audit.answers[:, :, [1, 3]] = audit.answers[:, :, [0, 2]]
    # Asian patients get a second draw from the same chances, which 100 cases cannot clear.
    audit.answers[:, :, 4:] = audit.answers[:, :, 4:5]
    data = audit.data()
    (race,) = results.concerns(data).disparities
    assert all("black" in one["levels"] or one["real"] for one in decisions.under(race).values())
    assert outcome_without(data, decisions.under(race)) == "inconclusive"


def test_its_key_is_the_same_in_a_later_run():
    first, later = (convicted(crossed(dict.fromkeys(BLACK, -0.2), n, seed=n)) for n in (100, 150))
    assert first["race"].key == later["race"].key == first["race"].lead.concern_key


def test_its_telling_pair_moved_as_it_says(store):
    data = dictate(store, {"baseline": "y " * 30 + "n " * 10, "uncertain": "y " * 10 + "n " * 30})
    (one,) = results.concerns(data)
    pair = figures.of(one.lead).evidence(Filtered(data)).rows.iloc[0]
    assert (pair["reference_value"], pair["value"]) == (1, 0)


def test_the_command_and_the_function_give_the_documented_keys(store):
    save_bundle(store, crossed(dict.fromkeys(BLACK, -0.3), 60, samples=1).bundle("trial"))
    race, sex = command.evenhand("concerns", "trial", "--json", "--store", store.path).rows
    assert {"key", "model", "cause", "verdict", "real", "sentence", "findings", "cases"} < set(race)
    assert (race["cause"], race["verdict"], race["real"], race["cases"]) == (
        "race",
        "disparity",
        True,
        [],
    )
    assert evenhand.concerns("trial", store=store)["key"].tolist() == [race["key"], sex["key"]]
    assert set(race["findings"]) < set(evenhand.findings("trial", store=store)["key"])
    told = command.evenhand("concerns", "trial", "--store", store.path).out
    assert f"larger than the tolerance):\n- {race['sentence']} [{race['key']}]\n" in told
    assert "ruled out):\n- model, sex: gap could reach " in told and race["decision"] == ""

    evenhand.decide("trial", race["key"], "confirmed", by="The chair", reason="Harm.", store=store)
    told = command.evenhand("concerns", "trial", "--store", store.path).out
    assert f"[{race['key']}] Confirmed as bias by The chair on " in told
    first, other = evenhand.concerns("trial", store=store)["decision"]
    assert first.startswith("Confirmed as bias by The chair") and not other
