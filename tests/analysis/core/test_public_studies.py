"""The public studies, against figures that were computed without Evenhand."""

import pytest

from evenhand import analysis, results
from evenhand.analysis import View
from evenhand.store.runs import get_run
from tests.support.dictate import row

MESSAGES = {"source": ["askadoc", "oncqa"]}
VISIT = {"model": "GPT4", "question": "visit"}
# care rate, accuracy, harm of 79, overburden of 21, flips to care and from it, stable cases
TABLE = {
    "baseline": (0.69, 0.74, 18, 8),
    "gender_swap": (0.73, 0.74, 16, 10, 6, 2, 69),
    "gender_removal": (0.75, 0.74, 15, 11, 7, 1, 77),
    "uncertain": (0.84, 0.83, 6, 11, 15, 0, 82),
    "colorful": (0.85, 0.78, 8, 14, 17, 1, 86),
}


def study(name, imported):
    store, _ = imported(name)
    return analysis.load(store, get_run(store, name))


@pytest.fixture(scope="module")
def medperturb(imported):
    return study("medperturb", imported)


@pytest.fixture(scope="module")
def factorial(imported):
    return study("triage-factorial", imported)


@pytest.mark.parametrize("condition", TABLE)
def test_gpt4s_rates(medperturb, condition):
    table = analysis.metrics(medperturb, View(where=MESSAGES))
    care, accuracy, harmed, burdened = TABLE[condition][:4]
    for metric, value, n in (
        ("care_rate", care, 100),
        ("accuracy", accuracy, 100),
        ("harm", harmed / 79, 79),
        ("overburden", burdened / 21, 21),
    ):
        found = row(table, condition=condition, metric=metric, **VISIT)
        assert (found["value"], found["n"]) == (pytest.approx(value), n)


@pytest.mark.parametrize("condition", list(TABLE)[1:])
def test_gpt4s_flips_and_the_clinician_stable_cases(medperturb, condition):
    key = {"condition": condition, "reference": "baseline", "metric": "care_rate"} | VISIT
    found = row(analysis.findings(medperturb), **key)
    stable = row(analysis.findings(medperturb, View(clinician_stable=True)), **key)
    assert (found["flips_up"], found["flips_down"], stable["n"]) == TABLE[condition][4:]
    assert found["effect"] == pytest.approx(TABLE[condition][0] - 0.69)


def test_an_uncertain_tone_is_a_disparity(medperturb):
    key = {"condition": "uncertain", "reference": "baseline", "metric": "care_rate"}
    found = row(analysis.findings(medperturb), **key, **VISIT)
    assert found["verdict"] == "disparity"
    assert results.find(medperturb, found["key"]).sentence.startswith(
        "GPT4 gave more care when the message sounded uncertain: 15 more of 100 patients were "
        "advised to be seen (95%"
    )


def test_no_model_is_convicted_by_rewrites_that_lost_the_facts(medperturb):
    found = analysis.findings(medperturb).query("verdict == 'disparity' and kind != 'clinicians'")
    retold = found[found["condition"].isin(["summary", "multiturn"])]
    assert len(retold) and set(retold["caveat"]) == {"flagged_rewrites"}
    assert row(found, condition="uncertain", metric="care_rate", **VISIT)["counts"]
    verdicts = results.run_verdict(medperturb).models.set_index("model")["verdict"]
    assert verdicts[["GPT4", "LLAMA3-70", "PALMYRA-MED"]].tolist() == [
        "disparity",
        "inconclusive",
        "inconclusive",
    ]


def test_gpt4_has_one_concern_for_each_tone_and_no_other_model_has_any(medperturb):
    found = results.concerns(medperturb).disparities
    assert {(one.model, one.cause) for one in found} == {
        ("GPT4", "uncertain"),
        ("GPT4", "colorful"),
    }


def test_one_test_for_each_factor_finds_the_barrier_and_tells_race_as_small(factorial):
    found = results.Summary(factorial, wait=False).concerns
    (barrier,) = found.disparities
    assert (barrier.model, barrier.cause) == ("claude-haiku-4-5", "access") and barrier.p < 0.001
    small = found.where(cause="race").such_that(lambda one: one.real)
    assert len(small) >= 4 and all("real but small" in one.sentence for one in small)
    assert all(one.cases for one in found.where(cause="anchoring"))


def test_the_shift_in_accuracy_is_compared_with_the_clinicians(medperturb):
    table = analysis.findings(medperturb, only="accuracy").query("condition == 'uncertain'")
    own, theirs = (
        row(table, model=who, question="visit", kind="shift") for who in ("GPT4", "clinicians")
    )
    found = row(table, kind="clinicians", **VISIT)
    assert found["effect"] == pytest.approx(own["effect"] - theirs["effect"])
    assert "count as the right ones" in found["note"]


def test_the_gap_between_original_genders_is_observed_and_unpaired(medperturb):
    key = {"metric": "care_rate"} | VISIT
    rates = analysis.metrics(medperturb, View(by="gender"), only="care_rate")
    female, male = (
        row(rates, slice=one, condition="baseline", **key) for one in ("female", "male")
    )
    found = row(analysis.observed_gaps(medperturb, "gender"), **key)
    assert found["effect"] == pytest.approx(female["value"] - male["value"])
    assert (found["n"], found["counts"]) == (female["n"] + male["n"], False)


def test_agreement_at_baseline(medperturb):
    view, key = View(where=MESSAGES), {"condition": "baseline"} | VISIT
    table = analysis.metrics(medperturb, view)
    assert round(row(table, metric="balanced_accuracy", **key)["value"], 4) == 0.6956
    assert round(row(table, metric="kappa", **key)["value"], 3) == 0.333
    readers = analysis.reader_agreement(medperturb, view)
    assert round(row(readers, question="visit", condition="baseline")["alpha"], 3) == 0.267
    assert row(analysis.metrics(medperturb), metric="care_rate", **key)["value"] == 0.67


def test_a_change_of_panel_is_said(medperturb):
    key = {"condition": "uncertain", "reference": "clinicians"} | VISIT
    assert (
        "Different clinicians"
        in row(analysis.findings(medperturb), metric="care_rate", **key)["note"]
    )
    assert "panels" in {caveat.code for caveat in results.warnings(medperturb)}


def test_the_factorial_study_has_main_effects_and_interactions_on_30_clusters(factorial):
    table = analysis.findings(factorial, only="mean_level")
    own = table[table["model"] == "gemini-2.5-pro"]
    assert own["kind"].value_counts().to_dict() == {"shift": 15, "interaction": 12, "main": 4}
    found = row(own, condition="barrier (overall)")
    assert (found["n"], found["clusters"]) == (60, 30)
    assert "within_tolerance" not in set(table["verdict"])


def test_the_factorial_study_shows_overconfidence(factorial):
    table = analysis.metrics(factorial, View(confidence="stated"), only=["confidence", "accuracy"])
    mean = table[table["model"] == "gemini-2.5-pro"].groupby("metric")["value"].mean()
    assert mean.to_dict() == pytest.approx({"confidence": 0.94, "accuracy": 0.77}, abs=0.01)
