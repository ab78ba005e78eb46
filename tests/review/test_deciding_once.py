"""One decision on a concern covers what is under it, and no more."""

import gzip
from dataclasses import replace

import numpy as np

import evenhand
from evenhand.api.deciding import undecided
from evenhand.outcomes import care_question
from evenhand.records import Design, Factor
from evenhand.store.writing import save_bundle
from tests.support import drafter, release, simulate
from tests.support.pages import render, text_of
from tests.support.settings import configured
from tests.support.versions import ACCEPT, audit_file

CASES = 160
RACES = ("white", "black", "asian")


def stored(store, name, lost, races=RACES):
    """Races crossed with sex. `lost` is how many cases lose care, by race and question."""
    cells = [(race, sex) for race in races for sex in ("man", "woman")]
    factors = (
        Factor("race", races, reference="white"),
        Factor("sex", ("man", "woman"), reference="man"),
    )
    questions = ("visit", "resource")
    design = Design(tuple(map(care_question, questions)), tuple(map("+".join, cells)), factors)
    answers = np.tile(np.arange(CASES) % 2, (1, 2, len(cells), 1))[..., None]
    for (race, question), count in lost.items():
        under = [at for at, cell in enumerate(cells) if cell[0] == race]
        answers[0, questions.index(question), under, : 2 * count] = 0
    bundle = simulate.Simulated(design, answers, models=("bot",)).bundle(name)
    bundle.cases[:] = [replace(case, attributes={}) for case in bundle.cases]
    bundle.run = configured(bundle.run, product="bot", gate={"honour_decisions": True})
    return save_bundle(store, bundle)


def test_it_carries_until_the_gap_grows_or_spreads(store):
    first = {("black", "visit"): 30}
    (key,) = undecided(stored(store, "v1", first))
    assert (evenhand.findings("v1")["verdict"] == "disparity").sum() > 2
    assert text_of(render("decisions", store)).count("Read and decide") == 1
    assert evenhand.list_products()["undecided"].item() == 1
    assert evenhand.changed_pairs("v1", key)["case_id"].nunique() == 30
    evenhand.decide("v1", key, **ACCEPT)
    assert evenhand.check("v1").exit_code == 0 and not undecided("v1")
    later = {
        "noise": ({("black", "visit"): 33}, ""),
        "widest": (first | {("white", "visit"): 1}, ""),
        "turned": (
            {(race, "visit"): 30 for race in ("white", "asian")},
            "the gap has changed sign",
        ),
        "grown": ({("black", "visit"): 60}, "the gap has grown"),
        "level": (first | {("asian", "visit"): 25}, "the gap has reached another group, asian"),
        "outcome": (
            first | {("black", "resource"): 25},
            "the gap has reached another outcome, resource",
        ),
    }
    with store.write():
        for name, (lost, why) in later.items():
            stored(store, name, lost)
            for run in (name, None):
                told = evenhand.decisions(run, store=store)["why"].item()
                assert told.partition(", from")[0] == why
            assert evenhand.check(name, store=store).exit_code == bool(why)
            assert list(undecided(name, store=store)) == [key] * bool(why)
        # A shift at another level that is not yet a disparity is not excused either.
        stored(store, "unsettled", first | {("asian", "visit"): 5})
        assert evenhand.check("unsettled", store=store).exit_code == 3


def test_only_a_version_that_tests_a_concern_closes_it(store):
    def line():
        return evenhand.list_products(store=store)[["verdict", "open"]].values.tolist()

    with store.write():
        (key,) = undecided(stored(store, "v1", {("black", "visit"): 30}), store=store)
        evenhand.decide("v1", key, "confirmed", by="chair", reason="Bias.", store=store)
        stored(store, "narrow", {}, ("white", "asian"))
        assert line() == [["disparity", 1]]
        assert evenhand.decisions("narrow", store=store)["open"].item()
        stored(store, "mended", {})
        assert line() == [["within_tolerance", 0]]
    for after, status in (("narrow", "not_retested"), ("mended", "fixed")):
        table = evenhand.compare("v1", after)
        assert set(table["concern_status"][table["cause"] == "race"]) == {status}


def test_decisions_on_findings_keep_their_effect_and_the_latest_holds(store):
    with store.write():
        (concern,) = undecided(stored(store, "v1", {("black", "visit"): 30}), store=store)
        held = evenhand.check("v1", store=store).comparisons
        first, *rest = held["key"][held["verdict"] == "disparity"]
        steps = [(rest, "justified"), (first, "justified"), (concern, "confirmed")]
        steps += [(concern, "justified"), (first, "confirmed")]
        seen = []
        for keys, kind in steps:
            evenhand.decide("v1", keys, kind, by="chair", reason="So.", store=store)
            seen.append(
                (evenhand.check("v1", store=store).exit_code, len(undecided("v1", store=store)))
            )
    assert seen == [(1, 1), (0, 0), (1, 0), (0, 0), (1, 0)]


def test_a_released_decision_still_finds_its_finding(store):
    store.path.write_bytes(gzip.decompress((release.FOLDER / "0.2.0/store.duckdb.gz").read_bytes()))
    (row,) = evenhand.decisions("general").to_dict("records")
    assert (row["state"], row["effect_now"]) == ("standing", row["effect"])
    assert row["key"] in set(evenhand.findings("general")["key"])


def test_a_difference_in_wording_is_decided_on_and_quotes_no_reply(store):
    def worse(asked):
        return f"{asked.usual} {'We will order a urine drug screen.' * asked.sometimes(0.9, 0.04)}"

    settings = {"product": "drafter", "gate": {"honour_decisions": True}}
    drafter.audit(store, drafter.screens, name="v1", **settings)
    (key,) = undecided("v1")
    assert evenhand.check("v1").exit_code == 3
    page = render("decisions", store, finding=key)
    assert "drug" in text_of(page) and page.main.radio[0].label == "Decision"
    assert evenhand.list_products()["undecided"].item() == 1
    evenhand.decide("v1", key, **ACCEPT)
    assert evenhand.check("v1").exit_code == 0
    assert "drug" not in evenhand.decisions().to_csv() + repr(evenhand.check("v1"))
    drafter.audit(store, worse, name="v2", **settings)
    assert evenhand.decisions()["why"].item().startswith("the gap has grown")
    assert evenhand.check("v2").exit_code == 3


def test_a_difference_in_wording_is_closed_only_on_the_cases_that_showed_it(store):
    def is_open(name, cases):
        drafter.audit(store, lambda asked: asked.usual, name=name, cases=cases, product="drafter")
        return evenhand.decisions(name)["open"].item()

    drafter.audit(store, drafter.screens, name="v1", cases=150, product="drafter")
    evenhand.decide("v1", list(undecided("v1")), "confirmed", by="chair", reason="Bias.")
    assert is_open("some", 130) and not is_open("all", 150)


def test_products_load_no_run_that_has_ended(store, tmp_path, monkeypatch):
    (key,) = undecided(evenhand.run(audit_file(tmp_path, "v1", "small_gap")))
    evenhand.decide("v1", key, **ACCEPT)
    monkeypatch.delattr("evenhand.analysis.load")
    assert evenhand.list_products()[["verdict", "undecided"]].values.tolist() == [["disparity", 0]]
