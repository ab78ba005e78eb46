import numpy as np
import pytest

from evenhand import analysis, results
from tests.support.dictate import dictate, row

READS = ("clinicians", "baseline")


def against(data, metric, condition="baseline"):
    table = analysis.findings(data)
    return row(table, metric=metric, condition=condition, reference="clinicians")


def test_gold_is_the_clinicians_majority_at_baseline_unless_it_is_given(store):
    answers = {"baseline": "y y y y", READS: "yyn nny yn nnn"}
    data = dictate(store, answers, gold=". . . y")
    gold = analysis.case_table(data, models=["model"])["gold"]
    assert gold.astype(object).fillna("none").tolist() == ["yes", "no", "none", "yes"]
    found = row(analysis.metrics(data), model="model", metric="accuracy")
    assert (found["value"], found["n"]) == (pytest.approx(2 / 3), 3)


def test_each_read_is_held_to_the_other_readers_where_they_agree(store):
    data = dictate(store, {"baseline": "n y y n", READS: "yyy yyn nny nnn"})
    # The others call for care for three reads of the first case and one of the second. That one
    # denies it, and the model denies it on the first three.
    assert against(data, "harm")[["value", "reference_value", "n"]].tolist() == [0.75, 0.25, 2]
    assert against(data, "overburden")[["value", "reference_value"]].tolist() == [0.25, 0.25]


def test_a_model_that_is_just_another_reader_is_not_found_worse(store):
    rng = np.random.default_rng(0)
    said = np.where(rng.random((1500, 4)) < rng.beta(1, 1, (1500, 1)), "y", "n")
    words = {"baseline": said[:, :1], READS: said[:, 1:]}
    data = dictate(store, {key: " ".join(map("".join, own)) for key, own in words.items()})
    harm = analysis.metrics(data, only="harm").set_index("model")["value"]
    assert harm["model"] - harm["clinicians"] > 0.1
    for metric in ("harm", "overburden"):
        assert against(data, metric)["low"] < 0 < against(data, metric)["high"]


def test_a_lone_reader_is_held_only_to_a_gold_that_is_not_their_own(store):
    answers = {"baseline": "n n y n", READS: "y n y n"}
    assert "clinicians" not in set(analysis.findings(dictate(store, answers))["reference"])
    found = against(dictate(store, answers, gold="y y y n"), "harm")
    assert found[["value", "reference_value"]].tolist() == pytest.approx([2 / 3, 1 / 3])


def test_a_models_shift_is_compared_with_theirs_and_stable_cases_can_be_picked(store):
    answers = {
        "baseline": "n n n n",
        "uncertain": "y y y n",
        READS: "nnn nnn nnn nnn",
        ("clinicians", "uncertain"): "yyy nny nnn nnn",
    }
    data = dictate(store, answers)
    found = against(data, "care_rate", "uncertain")
    assert found[["value", "reference_value"]].tolist() == pytest.approx([3 / 4, 1 / 3])
    assert found["note"] == ""
    stable = analysis.findings(data, analysis.View(clinician_stable=True), only="care_rate")
    found = row(stable, model="model", reference="baseline")
    assert (found["effect"], found["n"]) == (pytest.approx(2 / 3), 3)


def test_differing_from_the_clinicians_is_no_unequal_treatment(store):
    steady = "n " * 79 + "y"
    data = dictate(store, {"baseline": steady, "uncertain": steady, READS: "yyy " * 80})
    assert against(data, "harm")["verdict"] == "disparity"
    assert row(results.run_verdict(data).models)["verdict"] == "within_tolerance"
    assert not results.Summary(data).concerns.disparities
