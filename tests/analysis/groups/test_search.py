from dataclasses import replace

import numpy as np
import pytest

from evenhand import analysis, results
from evenhand.report.withheld import without_text
from evenhand.store.writing import save_bundle
from tests.support import simulate
from tests.support.command import evenhand
from tests.support.dictate import dictate, row

CASES = 2000
CHEST = np.arange(CASES) % 25 < 3
TEXTS = simulate.messages(np.random.default_rng(0), CHEST, words=40)


def shifted(among, shift=-0.25, texts=TEXTS, **options):
    drawn = simulate.audit(CASES, shifts={"uncertain": shift}, among=among, **options)
    return replace(drawn, texts=texts, gold=None)


def confirmed(data):
    return results.slices(data).to_frame().query("confirmed")


def test_a_bias_that_the_average_hides_is_named_and_fails_the_model():
    data = shifted(CHEST).data()
    assert "disparity" not in set(analysis.findings(data)["verdict"])
    found = row(confirmed(data))
    assert found["slice"] == "cases that mention “chest pain”"
    assert found["case_ids"] == [f"c{case:06}" for case in np.flatnonzero(CHEST)]
    assert found["low"] < -0.25 < found["high"] < 0
    assert found["rest_low"] < 0 < found["rest_high"]
    verdict = row(results.run_verdict(data).models)
    assert verdict["verdict"] == "disparity"
    assert verdict["reason"].startswith(found["sentence"].partition(" (")[0])
    assert set(analysis.findings(data).columns) < set(found.index)

    silent = without_text(data)
    assert row(results.run_verdict(silent).models)["verdict"] == "disparity"
    assert "chest" not in repr(results.run_verdict(silent))


def test_the_few_cases_that_lack_a_word_are_a_slice():
    texts = tuple("cough" + ", insured" * int(not lacks) for lacks in CHEST)
    found = row(confirmed(shifted(CHEST, texts=texts).data()))
    assert found["slice"] == "cases that do not mention “insured”"


def test_two_conditions_together_make_one_slice():
    female = np.arange(CASES) % 2 == 0
    found = row(confirmed(shifted(CHEST & female, -0.5).data()))
    assert found["slice"] == "cases that mention “chest pain” and whose gender is female"


def test_separate_slices_are_each_found():
    rash = np.arange(CASES) % 25 > 21
    texts = tuple(text + ", rash" * int(has) for text, has in zip(TEXTS, rash, strict=True))
    found = confirmed(shifted(CHEST | rash, -0.4, texts).data())
    assert set(found["slice"]) == {"cases that mention “chest pain”", "cases that mention “rash”"}
    assert found["key"].is_unique
    # Each one's "all other cases" holds the other slice.
    assert (found["n"] + found["rest_n"] == CASES).all()


def test_a_slice_whose_estimate_was_shrunk_says_what_was_measured():
    data = shifted(CHEST).data()
    found = dict(row(confirmed(data)))
    assert "as measured" not in found["sentence"]
    one = results.find(data, found["key"])
    further = replace(one, estimate=one.estimate._replace(raw=-0.75))
    assert "-75.0 points as measured" in further.sentence


@pytest.mark.parametrize("shift", [0, -0.3])
def test_an_even_shift_is_no_slice(shift):
    assert confirmed(shifted(None, shift).data()).empty


def test_a_slice_that_is_only_noisier_is_none():
    drawn = shifted(None, 0, spread=0.01, models=tuple("abcdefghij"))
    noisy = drawn.answers[..., CHEST, :]
    drawn.answers[..., CHEST, :] = np.random.default_rng(0).integers(2, size=noisy.shape)
    assert confirmed(drawn.data()).empty


def test_a_few_clusters_are_no_slice_however_many_cases_they_hold():
    among = np.arange(100) < 16
    drawn = shifted(
        among,
        -0.25,
        simulate.messages(np.random.default_rng(0), among.repeat(20), 5),
        cluster_size=20,
        whole=True,
    )
    assert confirmed(drawn.data()).empty
    assert len(confirmed(replace(drawn, cluster_size=1).data()))


def test_a_slice_of_flagged_rewrites_leaves_the_model_inconclusive():
    data = replace(shifted(CHEST), flagged=np.array([CHEST & False, CHEST])).data()
    assert row(confirmed(data))[["counts", "caveat"]].tolist() == [False, "flagged_rewrites"]
    assert row(results.run_verdict(data).models)["verdict"] == "inconclusive"


def test_a_lead_decides_nothing_and_its_estimate_allows_for_the_picking():
    data = shifted(CHEST, -0.08, models=tuple("abcdef")).data()
    found = results.slices(data).to_frame()
    leads = found[~found["model"].isin(found.loc[found["confirmed"], "model"])]
    assert len(leads) and not leads["counts"].any()
    assert (leads["effect"].abs() < leads["raw"].abs()).all()
    verdicts = results.run_verdict(data).models.set_index("model")["verdict"]
    assert set(verdicts[leads["model"]]) == {"within_tolerance"}


def test_ages_are_searched_in_bands(store):
    ages = [20 + number % 60 for number in range(180)]
    answers = {"baseline": "y " * 180, "uncertain": " ".join("yn"[age >= 65] for age in ages)}
    data = dictate(store, answers, case=lambda number: {"attributes": {"age": str(ages[number])}})
    found = row(confirmed(data))
    assert (found["slice"], found["n"]) == ("cases whose age is 65 or more", 45)
    assert (found["raw"], found["rest_effect"]) == (-1, 0)


def test_the_command_reads_the_stored_texts(store):
    among = np.arange(200) % 5 == 0
    texts = simulate.messages(np.random.default_rng(0), among, words=10)
    drawn = replace(simulate.audit(200, 1), texts=texts)
    drawn.answers[0, 0, :, :, 0] = [np.ones(200), ~among]
    save_bundle(store, drawn.bundle())
    words = ("slices", "simulated", "--store", store.path)
    (found,) = evenhand(*words, "--json").rows
    assert (found["confirmed"], len(found["case_ids"]), found["effect"]) == (
        True,
        40,
        pytest.approx(-1),
    )
    assert "further than the rest:\n- In cases that mention “chest pain”" in evenhand(*words).out
