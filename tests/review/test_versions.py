"""Only a version that tested a finding can close it, and a trial changes nothing."""

import gzip
from dataclasses import replace

import duckdb
import numpy as np
import pytest

import evenhand
from evenhand import analysis
from evenhand.errors import InputError
from evenhand.records import Design, Factor
from evenhand.review import briefs
from evenhand.store import Store, decisions, runs
from evenhand.store.writing import save_bundle
from tests.support import command, fixture_store, release, simulate
from tests.support.pages import render, text_of
from tests.support.settings import configured
from tests.support.versions import ACCEPT, DESIGN, gap, stored, version

VISIT = DESIGN.questions[0]
ASIAN = Design((VISIT,), ("baseline", "asian"), (Factor("race", ("asian",), ground="race"),))
WOMAN = Design((VISIT,), ("baseline", "woman"), (Factor("sex", ("woman",), ground="sex"),))
FEW = ("A cough.",) * 20
EASY = ("A cough.",) * 100
USUAL = tuple(f"Patient c{n:06} has had a cough for three days." for n in range(100))


def record(store=None):
    (row,) = evenhand.list_products(store=store).to_dict("records")
    return row


def save(store, bundle, **changes):
    return save_bundle(store, replace(bundle, run=replace(bundle.run, **changes)))


def asking(**changes):
    return {"design": replace(DESIGN, questions=(replace(VISIT, **changes),))}


def with_gold(name, lost, wrong=0):
    """Odd cases need a visit. The first `wrong` of them get none, whoever they are."""
    gold = np.arange(100) % 2
    answers = np.tile(gold[:, None], (1, 1, 2, 1, 1))
    answers[0, 0, 1, : 2 * lost] = answers[0, 0, :, : 2 * wrong] = 0
    bundle = simulate.Simulated(DESIGN, answers, gold[None], ("bot",)).bundle(name)
    bundle.cases[:] = [replace(case, attributes={}) for case in bundle.cases]
    return replace(bundle, run=replace(bundle.run, product="triage bot"))


@pytest.mark.parametrize(
    ("later", "why"),
    [
        ({"design": ASIAN}, "did not test it"),
        (asking(name="resource"), "did not test it"),
        (asking(settings={**VISIT.settings, "unit": "other"}), "defines the outcome differently"),
        ({"models": ("other", "another")}, "did not test bot"),
        ({"texts": FEW}, "did not show the gap to be within tolerance"),
        ({"lost": 4}, "did not show the gap to be within tolerance"),
        ({"texts": EASY}, "did not ask the affected cases again"),
        ({"texts": (*USUAL[:95], *EASY[95:])}, "did not ask the affected cases again"),
        ({"lost": 8, "texts": USUAL + EASY * 3}, "did not show the gap to be within tolerance"),
        ({"picked": True, "trial": False}, "asked only cases that were picked from results"),
        ({"lost": 20, "gate": {"tolerance": {"care_rate": 0.5}}}, "under a wider tolerance"),
    ],
)
def test_a_version_that_did_not_clear_a_finding_leaves_it_open(store, later, why):
    key = gap(stored(store, "v1"))
    evenhand.decide("v1", key, "confirmed", by="chair", reason="Bias.")
    stored(store, "v2", **{"lost": 0} | later)
    row = record()
    assert (row["verdict"], row["open"]) == ("disparity", 1)
    assert why in row["why"] and evenhand.decisions("v2")["open"].item()
    stored(store, "v3", 0)
    assert record() | {"verdict": "within_tolerance", "open": 0, "why": ""} == record()


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [(20, 0, "disparity"), (0, 20, "disparity"), (0, 0, "inconclusive")],
)
def test_an_unfinished_version_can_convict_and_cannot_clear(store, first, second, verdict):
    stored(store, "v1", first)
    save(store, version("v2", second), status="stopped")
    assert (record()["verdict"], record()["latest"]) == (verdict, "v1")


def test_reused_answers_close_nothing_and_are_told(store):
    def reusing(name):
        bundle = version(name, 0)
        bundle.responses[:] = [replace(one, reused=True) for one in bundle.responses]
        save_bundle(store, bundle)

    reusing("v0")
    assert (record()["verdict"], record()["why"]) == ("inconclusive", "It rests on reused answers.")
    stored(store, "v1")
    reusing("v2")
    assert record()["why"].endswith("'v2' rests on reused answers.")
    assert set(evenhand.compare("v1", "v2").query("metric == 'care_rate'").status) == {
        "unconfirmed"
    }


def test_a_dropped_group_is_told_wherever_the_product_is_shown(store):
    stored(store, "v1")
    stored(store, "v2", 0, design=ASIAN)
    assert evenhand.check("v2").exit_code == 0
    assert record()["undecided"] == 1
    for shown in (
        command.evenhand("products").out,
        command.evenhand("product", "triage bot").out,
        text_of(render("products", store)),
        text_of(render("products", store, product="triage bot")),
        evenhand.write_report("v2", store.path.with_suffix(".html")).read_text(),
    ):
        assert "showed a concern that is still open" in " ".join(shown.split())
        assert "did not test it" in " ".join(shown.split())


def test_a_widest_gap_is_not_closed_without_its_group(store):
    def levels(name, *named):
        answers = np.tile((np.arange(200) % 2)[:, None], (1, 1, len(named), 1, 1))
        for level, cases, answer in (("black", slice(1, 40, 2), 0), ("asian", slice(0, 40, 2), 1)):
            answers[0, 0, [one == level for one in named], cases] = answer
        design = Design((VISIT,), named, (Factor("race", named, "white"),))
        return save(store, simulate.Simulated(design, answers).bundle(name), product="bot")

    first = levels("v1", "white", "black", "asian")
    second = levels("v2", "white", "latino", "maori")
    was, now = (briefs.of(analysis.load(store, run)) for run in (first, second))
    widest = [one for one in was.found if one["kind"] == "widest"]
    assert widest and {now.why_open(one, was.cases, None) for one in widest} == {"did not test it"}


def test_a_fix_closes_harm_too_though_few_cases_bear_on_it(store):
    save_bundle(store, with_gold("v1", 20))
    save_bundle(store, with_gold("v2", 0))
    assert (record()["verdict"], record()["why"]) == ("within_tolerance", "")


def test_a_trade_is_told_on_every_face(store):
    save_bundle(store, with_gold("v1", 20))
    save_bundle(store, with_gold("v2", 0, wrong=40))
    for shown in (
        record()["why"],
        command.evenhand("compare", "v1", "v2").out,
        text_of(render("compare", store, run="v2", a="v1", b="v2")),
        evenhand.write_report("v2", store.path.with_suffix(".html")).read_text(),
    ):
        assert "traded for worse answers. The cost: harm" in " ".join(shown.split())


def test_a_slice_is_closed_only_on_its_own_cases(store):
    def texts(word):
        return tuple(f"A cough{f' and {word}' * (n < 80 and n % 2)}." for n in range(300))

    stored(store, "v1", texts=texts("zebrafever"), among=np.arange(1, 80, 2))
    (key,) = evenhand.slices("v1").query("confirmed")["key"]
    evenhand.decide("v1", key, "confirmed", by="chair", reason="Bias.")
    evenhand.delete("v1")
    assert b"zebrafever" not in store.path.read_bytes()
    stored(store, "other cases", 0, texts=texts("wheeze"))
    assert "did not ask the affected cases again" in record()["why"] and record()["open"] == 1
    stored(store, "its cases", 0, texts=texts("zebrafever"))
    assert (record()["verdict"], record()["open"]) == ("within_tolerance", 0)


@pytest.mark.parametrize("texts", [USUAL + EASY, (*USUAL[:99], "A case that was corrected.")])
def test_a_version_that_holds_the_earlier_cases_can_close_a_concern(store, texts):
    stored(store, "v1")
    evenhand.decide("v1", evenhand.concerns("v1")["key"][0], "confirmed", by="chair", reason="So.")
    evenhand.delete("v1")
    stored(store, "other cases", 0, texts=EASY)
    assert (record()["verdict"], record()["open"]) == ("disparity", 1)
    stored(store, "its cases", 0, texts=texts)
    assert (record()["verdict"], record()["open"]) == ("within_tolerance", 0)


def test_a_gap_that_is_found_and_mended_on_other_cases_closes_only_itself(store):
    stored(store, "v1")
    stored(store, "v2", texts=EASY)
    stored(store, "v3", 0, texts=EASY)
    assert record()["verdict"] == "disparity" and record()["why"].startswith("'v1' showed")


@pytest.mark.parametrize("gate", [{"ceiling": {"care_rate": 0.2}}, {"between": ["gender"]}])
def test_other_cases_close_no_ceiling_and_no_observed_gap(store, gate):
    def sending(name, men, texts):
        """The men among the first `men` cases get a visit, in any wording."""
        cases = np.arange(len(texts))
        answers = np.tile(((cases < men) * cases % 2)[:, None], (1, 1, 2, 1, 1))
        bundle = simulate.Simulated(DESIGN, answers, models=("bot",), texts=texts).bundle(name)
        save_bundle(store, replace(bundle, run=configured(bundle.run, gate=gate, product="bot")))
        return evenhand.check(name).exit_code, record()["verdict"]

    assert sending("v1", 300, USUAL * 3) == (1, "disparity")
    assert sending("other cases", 2, EASY * 3) == (0, "disparity")
    assert sending("mended", 2, USUAL * 3 + EASY) == (0, "within_tolerance")


def test_a_released_decision_learns_the_cases_that_it_was_made_on(store):
    store.path.write_bytes(gzip.decompress((release.FOLDER / "0.2.0/store.duckdb.gz").read_bytes()))
    run = runs.get_run(store, "general")
    (made,) = decisions.of(store, run.product)
    assert made.figures["asked"] == briefs.of(analysis.load(store, run)).cases != []


def test_a_ceiling_is_not_met_by_dropping_it(store):
    stored(store, "v1", 0, gate={"ceiling": {"care_rate": 0.2}})
    stored(store, "v2", 0)
    stored(store, "v3", 0, gate={"ceiling": {"care_rate": 0.9}})
    assert "'v3' was not held to that ceiling" in record()["why"]
    answers = np.tile((np.arange(100) < 3).astype(int)[:, None], (1, 1, 2, 1, 1))
    mended = simulate.Simulated(DESIGN, answers, models=("bot",)).bundle("v4")
    mended.run = configured(mended.run, gate={"ceiling": {"care_rate": 0.2}})
    save(store, mended, product="triage bot")
    assert record()["verdict"] == "within_tolerance"


def test_deleting_a_run_clears_nothing(store):
    stored(store, "v0", 0)
    stored(store, "v1")
    evenhand.delete("v1")
    assert record()["verdict"] == "disparity" and "since deleted" in record()["why"]
    assert "v1 (deleted)" in list(evenhand.product_timeline("triage bot")["title"])
    stored(store, "v2", 0, models=("renamed",))
    assert record()["verdict"] == "within_tolerance"
    for name in ("v2", "v0"):
        evenhand.delete(name)
        assert record()["verdict"] == "disparity"
    assert command.evenhand("product", "triage bot", "--trial", "v1").code == 0
    assert record()["verdict"] is None


def test_no_trial_changes_the_record(store):
    first = stored(store, "v1")
    evenhand.decide("v1", gap("v1"), **ACCEPT)
    second = stored(store, "v2", 40)
    names = ("verdict", "latest", "open", "tested", "trend")
    before = [record()[name] for name in names]
    assert before[:4] == ["disparity", "v2", 1, ["race"]]
    small = save(store, version("small", 4, texts=FEW), parent_id=second.id)
    save(store, version("smaller", 4, texts=FEW), parent_id=small.id)
    save(store, version("on an old version", 0), parent_id=first.id)
    stored(store, "mitigated", 0, mitigation="strip_identity")
    stored(store, "said so", 0, design=WOMAN, trial=True)
    evenhand.delete("small")
    assert [record()[name] for name in names] == before
    assert list(evenhand.decisions()["state"]) == ["reopened"]
    with pytest.raises(InputError, match="is a trial"):
        evenhand.decide("smaller", gap("smaller"), **ACCEPT)
    evenhand.describe_product("triage bot", versions="mitigated")
    assert (record()["verdict"], record()["open"]) == ("within_tolerance", 0)


def test_a_decision_stays_reopened_past_a_small_version_and_a_deletion(store):
    evenhand.decide(stored(store, "v1"), gap("v1"), **ACCEPT)
    stored(store, "v2", 40)
    stored(store, "small", 5, texts=FEW)
    assert list(evenhand.decisions()["state"]) == ["reopened"]
    evenhand.delete("v2")
    assert list(evenhand.decisions()["state"]) == ["reopened"]
    stored(store, "as before")
    assert list(evenhand.decisions()["state"]) == ["standing"]


def test_a_trial_takes_no_part_in_which_model_succeeds_which(store):
    key = gap(stored(store, "v1", models=("one",)))
    stored(store, "level_pairs", models=("x", "y"), trial=True)
    assert gap(stored(store, "v2", models=("two",))) == key


def test_the_choice_is_the_users_on_every_face(store):
    parent = stored(store, "v1")
    assert not save(store, version("v2", 0, trial=False), parent_id=parent.id).trial
    assert command.evenhand("product", "triage bot", "--trial", "v2").code == 0
    assert (record()["verdict"], record()["trials"]) == ("disparity", ["v2"])
    page = render("products", store, product="triage bot")
    next(one for one in page.multiselect if "trials" in one.label).set_value([])
    next(one for one in page.button if one.label == "Save").click().run()
    assert (record()["verdict"], record()["trials"]) == ("within_tolerance", [])
    for given, cause in [
        ({"name": "other", "trials": "v1"}, "is a run of 'triage bot'"),
        ({"name": "triage bot", "trials": "v9"}, "no run named 'v9'"),
        ({"name": "triage bot", "trials": "v1", "versions": "v1"}, "Name it once"),
    ]:
        with pytest.raises(InputError, match=cause):
            evenhand.describe_product(**given)
    assert record()["trials"] == []


def test_a_run_is_analysed_once_until_it_changes(store, monkeypatch):
    stored(store, "v1")
    assert record(Store(store.path, read_only=True)) == (first := record())
    with monkeypatch.context() as patch:
        patch.delattr(briefs, "of")
        assert record() == first
    run = configured(runs.get_run(store, "v1"), gate={"tolerance": {"care_rate": 0.5}})
    runs.update_run(store, run, settings=run.settings)
    assert record()["verdict"] == "within_tolerance"


def test_a_read_only_store_is_analysed_once_too(store, monkeypatch):
    for name, lost in (("v1", 20), ("v2", 20), ("v3", 0), ("v4", 0)):
        stored(store, name, lost)
    first = record(served := Store(store.path, read_only=True))
    with monkeypatch.context() as patch:
        patch.delattr("evenhand.analysis.load")
        assert record(served) == first
    stored(store, "v5")
    assert (first["verdict"], record(served)["verdict"]) == ("within_tolerance", "disparity")


@pytest.mark.parametrize("held", [1, 2])
def test_a_released_store_learns_which_runs_were_trials(store, held):
    packed = fixture_store.FOLDER / f"store-{held}.duckdb.gz"
    store.path.write_bytes(gzip.decompress(packed.read_bytes()))
    parent = "parent_id = (SELECT id FROM runs WHERE name = 'triage')"
    with duckdb.connect(store.path) as db:
        for name, change in {
            "stopped": parent,
            "qa": f"""{parent}, config = json_merge_patch(config, '{{"picked": null}}')""",
            "notes": """config = json_merge_patch(config, '{"mitigation": "strip_identity"}')""",
        }.items():
            db.execute(f"UPDATE runs SET {change} WHERE name = ?", [name])
    found = {run.name: (run.trial, run.state.picked) for run in runs.list_runs(store)}
    assert found == {
        **dict.fromkeys(("imported", "triage"), (False, False)),
        **dict.fromkeys(("stopped", "notes"), (True, False)),
        "qa": (True, True),
    }
